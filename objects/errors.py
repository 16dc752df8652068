"""The error that a command shows instead of a traceback."""


class UserError(Exception):
    """Something that the user can mend. The message names the cause."""
