"""The HTTPS routes and their limits."""
