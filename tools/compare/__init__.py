"""Says whether two sets of manifests are the same objects, whatever their versions."""
