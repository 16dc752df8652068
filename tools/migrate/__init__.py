"""`keelhook convert`: moves the manifests in files to another version."""
