"""Kubernetes objects as plain JSON: their fields, kinds and names, and the YAML they come in."""
