"""Finds the first ${...} that clusterctl cannot parse, and so refuses a whole template for."""

import re

_OPENING = re.compile(r"\$\$|\$\{")
_WITHOUT_ARGUMENTS = re.compile(r"\s*+\w++\s*+\}|#\w++\}|\w++[,^]{1,2}\}")
_OPERATOR = re.compile(r"\w++(=|:[-=?+]?|##?|%%?|/[/#%]?)")
# Plain text in an argument ends where a nested variable begins.
_UP_TO_BRACE = re.compile(r"(?:(?!\$\{)[^}])++")
_UP_TO_COLON = re.compile(r"(?:(?!\$\{)[^:}])++")
_UP_TO_SLASH = re.compile(r"(?:\\[\\/]|(?!\$\{)[^/])++")
_BRACE, _COLONS, _SLASHES = re.compile(r"\}"), re.compile(r":++"), re.compile(r"/++")
_DEEPEST = 100


class _Unparsable(Exception):
    pass


def first_unparsable(text: str) -> int | None:
    """The offset of its `$`. As in clusterctl, comments count and `$$` is a plain `$`."""
    at = 0
    while found := _OPENING.search(text, at):
        try:
            at = found.end() if found[0] == "$$" else _after_variable(text, found.end(), 1)
        except _Unparsable:
            return found.start()
    return None


def _after_variable(text: str, at: int, depth: int) -> int:
    """`at` is just past the opening `${`."""

    def take(pattern: re.Pattern[str]) -> re.Match[str]:
        nonlocal at
        found = pattern.match(text, at)
        if found is None or depth > _DEEPEST:
            raise _Unparsable
        at = found.end()
        return found

    def take_argument(plain_text: re.Pattern[str]) -> None:
        nonlocal at
        if text.startswith("${", at):
            at = _after_variable(text, at + 2, depth + 1)
        else:
            take(plain_text)

    if whole := _WITHOUT_ARGUMENTS.match(text, at):
        return whole.end()
    operator = take(_OPERATOR)[1]
    if operator == ":":
        take_argument(_UP_TO_COLON)
        if not text.startswith("}", at):
            take(_COLONS)
            take_argument(_UP_TO_BRACE)
    elif operator[0] == "/":
        take_argument(_UP_TO_SLASH)
        take(_SLASHES)
        if not text.startswith("}", at):
            take_argument(_UP_TO_BRACE)
    elif operator[0] in "#%":
        take_argument(_UP_TO_BRACE)
    else:
        # Only a default may mix text and variables.
        while not text.startswith("}", at):
            take_argument(_UP_TO_BRACE)
    return take(_BRACE).end()
