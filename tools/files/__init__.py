"""Finds, reads, writes and edits the files that a command is given."""
