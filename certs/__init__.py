"""Issue, renew and load certificates."""
