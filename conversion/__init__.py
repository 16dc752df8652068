"""Object in one version to object in the other."""
