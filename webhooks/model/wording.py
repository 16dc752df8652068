"""Pieces that messages share."""

import difflib
import json
from collections.abc import Iterable
from typing import Any

from keelhook.objects.confidential import without_passwords

_LONGEST_QUOTE = 80
_LONGEST_URL = 4096


def quote(value: Any) -> str:
    """A value as one short line that is safe on a terminal and in a warning header."""
    if isinstance(value, dict):
        return "a mapping"
    if isinstance(value, list):
        return "a list"
    if not isinstance(value, str):
        return json.dumps(value)[:_LONGEST_QUOTE]
    value = without_passwords(value[:_LONGEST_URL])
    if len(value) > _LONGEST_QUOTE:
        value = value[: _LONGEST_QUOTE - 3] + "..."
    return json.dumps(value, ensure_ascii=not value.isprintable())


def either(choices: Iterable[str]) -> str:
    """`"a", "b" or "c"`."""
    *most, last = map(quote, choices)
    return f"{', '.join(most)} or {last}" if most else last


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` most likely misspells, whatever its case."""
    by_folded = {choice.casefold(): choice for choice in sorted(choices)}
    matches = difflib.get_close_matches(word[:256].casefold(), by_folded, n=1)
    return by_folded[matches[0]] if matches else None
