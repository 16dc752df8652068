"""Text from a file or a cluster, made harmless to print."""

import re

# CI runners act on these when they find them in a log.
_RUNNER_COMMAND = re.compile(r"(?<=##)\[|(?<=##vso)\[|(?<![^ ]):(?=:[a-z][-a-z]*+(?: |::))", re.I)


def printable(text: str) -> str:
    """One line in which controls, direction marks and undecodable bytes are spelled out."""
    if not text.isprintable():
        text = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
    return _RUNNER_COMMAND.sub(lambda found: f"\\x{ord(found[0]):02x}", text)
