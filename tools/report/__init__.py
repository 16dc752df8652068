"""What `check`, `audit` and `placement` print."""
