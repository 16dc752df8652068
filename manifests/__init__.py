"""Settings to Kubernetes objects."""
