"""The server: its routes, its certificate, and what it reads from and writes to a cluster."""
