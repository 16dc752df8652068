"""The engine outside admission: `check` for files, and `audit` for what a cluster holds."""
