"""Edits to the text of an expression, which never touch its strings or comments."""

import re
from collections.abc import Callable

_TEXT = re.compile(
    r"""//[^\n]*"""
    r"""|\b(?:[rR][bB]?|[bB][rR])('{3}|"{3}|'|").*?\1"""
    r"""|('{3}|"{3}|'|")(?:\\.|[^\\])*?\2""",
    re.DOTALL,
)


def code_of(source: str) -> str:
    """Text of the same length, in which strings are blank and comments are gone."""
    return _TEXT.sub(lambda found: (" " if found[0][0] == "/" else '"') * len(found[0]), source)


def substitute(source: str, pattern: str, replacement: Callable[[re.Match[str]], str]) -> str:
    """Like `re.sub`. An empty replacement leaves the match as it is."""
    for found in reversed([*re.finditer(pattern, code_of(source))]):
        if new := replacement(found):
            source = source[: found.start()] + new + source[found.end() :]
    return source


def append_to_calls(source: str, function: str, suffix: str) -> str:
    """Put `suffix` after the closing bracket of each call whose name matches `function`."""
    code = code_of(source)
    wanted = {found.end() - 1 for found in re.finditer(rf"(?:{function})\s*\(", code)}
    opened, ends = [], []
    for bracket in re.finditer(r"[()]", code):
        if bracket[0] == "(":
            opened.append(bracket.start())
        elif opened and opened.pop() in wanted:
            ends.append(bracket.end())
    for end in reversed(ends):
        source = source[:end] + suffix + source[end:]
    return source
