"""Putting Keelhook into a cluster, checking on it, and taking it out."""
