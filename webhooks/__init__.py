"""Request to verdict or patch. Nothing here does I/O."""
