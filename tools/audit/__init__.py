"""`keelhook audit`: judges what a cluster already holds."""
