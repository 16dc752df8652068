"""The API server's own verdict on an object, by the schema of its CRD."""
