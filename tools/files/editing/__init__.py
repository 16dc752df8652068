"""Changes the values in a YAML or JSON text, and keeps its comments and layout."""
