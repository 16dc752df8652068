"""How a new or changed value is written, in the manner of the document around it."""

import json
import re
from functools import cached_property
from typing import Any

from keelhook.objects.documents.scalars import needs_quotes
from keelhook.objects.variables import VARIABLE, holds_variable
from keelhook.tools.files.editing.layout import Layout
from keelhook.tools.files.editing.syntax import Node

_SAFE_UNQUOTED = re.compile(r"[\w/][-\w./]*(?::[-\w./]+)*", re.A)
_WORD = re.compile(r"(\w+)")


class Speller:
    def __init__(self, layout: Layout, root: Node) -> None:
        self._layout, self._root = layout, root
        self.is_json = root.flow and next(root.scalars(), root).style == '"'

    def scalar(self, value: Any) -> str:
        if isinstance(value, str):
            if holds_variable(value) and value in self._variables:
                return self._variables[value]
            if VARIABLE.fullmatch(value):
                return value
            if not self.is_json and _SAFE_UNQUOTED.fullmatch(value) and not needs_quotes(value):
                return value
            return json.dumps(value, ensure_ascii=not value.isprintable())
        return json.dumps(value)

    def flow(self, value: Any, indentation: str | None = None) -> str:
        """On one line, or on several if JSON's line has this `indentation`."""
        if not value or not isinstance(value, dict | list):
            return self.scalar(value)
        inner = None if indentation is None else indentation + self._json_step
        if isinstance(value, dict):
            opening, closing = "{}"
            parts = [f"{self.scalar(key)}: {self.flow(item, inner)}" for key, item in value.items()]
        else:
            opening, closing = "[]"
            parts = [self.flow(item, inner) for item in value]
        if inner is None:
            return f"{opening}{', '.join(parts)}{closing}"
        newline = self._layout.newline
        body = ",".join(f"{newline}{inner}{part}" for part in parts)
        return f"{opening}{body}{newline}{indentation}{closing}"

    def json_indentation(self, offset: int) -> str | None:
        """For `flow`, at this place."""
        return self._layout.indentation(offset) if self.is_json and self._json_step else None

    def changed(self, node: Node, value: Any) -> str | None:
        """A scalar's text with another string in it, or None where its style cannot be kept."""
        if node.alias or not (isinstance(node.value, str) and isinstance(value, str)):
            return None
        if not node.style and needs_quotes(value):
            return None
        layout = self._layout
        start = layout.content_start(node)
        if node.style in ("|", ">"):
            start = layout.line_end(start + 1)
        elif VARIABLE.fullmatch(value):
            # What becomes of "${SECONDS}s" stands for a number, which quotes would make text.
            return layout.text[node.start : start] + value
        written = layout.text[start : node.end]
        body = _with_other_words(written, node.value, value)
        if body is None and node.style == "|":
            body = self._literal(written, node.value, value)
        elif body is None and node.style == "'" and value.isprintable():
            body = "'" + value.replace("'", "''") + "'"
        elif body is None and node.style == '"':
            body = json.dumps(value, ensure_ascii=not value.isprintable())
        return None if body is None else layout.text[node.start : start] + body

    def _literal(self, written: str, old: str, new: str) -> str:
        margin = _margin(written) - _margin(old)
        lines = (" " * margin + line if line else "" for line in new.rstrip("\n").split("\n"))
        return self._layout.newline.join(lines) + written[len(written.rstrip("\r\n")) :]

    @cached_property
    def _variables(self) -> dict[str, str]:
        """Quotes decide whether a variable becomes a string, so its spelling is reused."""
        layout = self._layout
        written = (
            (node.value, layout.text[layout.content_start(node) : node.end])
            for node in self._root.scalars()
            if holds_variable(node.value) and not node.alias
        )
        return {value: text for value, text in written if text.isprintable()}

    @cached_property
    def _json_step(self) -> str:
        if not self._root.entries:
            return ""
        first = self._root.entries[0]
        inner = self._layout.indentation((first.key or first.node).start)
        return inner.removeprefix(self._layout.indentation(self._root.start))


def _margin(text: str) -> int:
    first = next((line for line in text.splitlines() if line.strip()), "")
    return len(first) - len(first.lstrip(" "))


def _with_other_words(written: str, old: str, new: str) -> str | None:
    """If only some words differ, swap them where they stand: escapes and folds then survive."""
    before, after = _WORD.split(old), _WORD.split(new)
    if len(before) != len(after) or before[::2] != after[::2]:
        return None
    swaps = []
    offset = 0
    for word, replacement in zip(before, after, strict=True):
        if word != replacement:
            places = [found.start() for found in re.finditer(re.escape(word), written)]
            if len(places) != old.count(word):
                return None
            swaps.append((places[old.count(word, 0, offset)], word, replacement))
        offset += len(word)
    for place, word, replacement in reversed(swaps):
        written = written[:place] + replacement + written[place + len(word) :]
    return written
