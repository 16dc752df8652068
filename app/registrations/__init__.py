"""The replicas fill in their own webhook configurations, and keep them true."""
