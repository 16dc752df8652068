"""Builds Kustomize trees with the user's own `kustomize` or `kubectl`."""
