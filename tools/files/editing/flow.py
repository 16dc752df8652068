"""Rewrites what YAML writes inline: scalars, aliases, and collections in brackets, JSON's too."""

import re
from typing import Any

from keelhook.objects.documents.document import FieldPath
from keelhook.objects.paths import ABSENT, same
from keelhook.tools.files.editing.layout import Layout
from keelhook.tools.files.editing.matching import Match, match_entries
from keelhook.tools.files.editing.spelling import Speller
from keelhook.tools.files.editing.syntax import Entry, Node

_COMMA = re.compile(r"\A((?:\s++|#[^\r\n]*+)*+),")
_BREAK = re.compile(r"(?:\r\n?|\n)[ \t]*+\Z")


class FlowWriter:
    """For one document. Nodes must be given in the order of the output."""

    def __init__(self, layout: Layout, speller: Speller) -> None:
        self._layout, self._speller, self._text = layout, speller, layout.text
        #: What each anchor written so far stands for now.
        self.anchors: dict[str, Any] = {}

    def is_intact(self, node: Node, wanted: Any) -> bool:
        """Whether its text can be copied."""
        if node.alias:
            return same(self.anchors.get(node.alias, ABSENT), wanted)
        return not node.linked and same(node.value, wanted)

    def define(self, node: Node, value: Any) -> None:
        if node.anchor:
            self.anchors[node.anchor] = value

    def write(self, node: Node, wanted: Any, at: FieldPath) -> str:
        """The text to put in the node's place."""
        if self.is_intact(node, wanted):
            return self._text[node.start : node.end]
        if node.entries and wanted and type(wanted) is type(node.value):
            text = self._collection(node, wanted, at)
        elif not node.alias and same(node.value, wanted):
            text = self._text[node.start : node.end]
        else:
            text = self._speller.changed(node, wanted) or self._replacement(node, wanted)
        self.define(node, wanted)
        return text

    def key(self, entry: Entry, name: str | int | None) -> str:
        if entry.key is None:
            return ""
        return self.write(entry.key, entry.key.value if name in (None, entry.name) else name, ())

    def _replacement(self, node: Node, wanted: Any) -> str:
        layout = self._layout
        text = self._speller.flow(wanted, self._speller.json_indentation(node.start))
        if remarks := self._remarks(node.start, node.end, node):
            is_bracket = text[0] in "[{"
            text = text[0] + remarks + text[1:] if is_bracket else remarks.lstrip() + text
        if node.style in ("|", ">"):
            text += layout.newline
        elif node.start == node.end:
            text = f" {text}"
        return f"&{node.anchor} {text}" if node.anchor else text

    def _remarks(self, start: int, end: int, *nodes: Node | None) -> str:
        """Comments that would go with this stretch, each followed by a new line."""
        layout = self._layout
        return "".join(
            f" {remark[0]}{layout.newline}{layout.indentation(start)}  "
            for remark in layout.remarks(start, end, *nodes)
        )

    def _collection(self, node: Node, wanted: Any, at: FieldPath) -> str:
        text, entries = self._text, node.entries or []
        cursor = self._layout.content_start(node) + 1
        if text[cursor - 1] not in "[{":  # `[a: 1]` holds a mapping that has no braces.
            return self._replacement(node, wanted)
        first = _start(entries[0])
        opening = text[cursor:first]
        pieces = [text[node.start : cursor]]
        own_line = _BREAK.search(opening)
        orphans = ""
        for match in match_entries(node, wanted, at, self.anchors):
            entry = match.entry
            gap = own_line[0] if own_line else " "
            if entry:
                gap, cursor = text[cursor : _start(entry)], entry.node.end
            if entry and match.wanted is ABSENT:
                orphans = _join(orphans, _COMMA.sub(r"\1", gap)) if "#" in gap else orphans
                orphans += self._remarks(_start(entry), cursor, entry.key, entry.node)
                continue
            bare = _COMMA.sub(r"\1", gap)
            if len(pieces) == 1:
                gap = _join(orphans, bare) if orphans or "#" in gap else opening
            elif orphans or bare == gap:
                gap = "," + _join(orphans, bare)
            pieces.append(gap + self._entry(match, at, first))
            orphans = ""
        closing = text[cursor : node.end]
        if orphans and (bare := _COMMA.sub(r"\1", closing)) != closing:
            return "".join(pieces) + "," + _join(orphans, bare)
        return "".join(pieces) + _join(orphans, closing)

    def _entry(self, match: Match, at: FieldPath, sibling: int) -> str:
        entry, name, wanted = match
        if entry is None:
            value = self._speller.flow(wanted, self._speller.json_indentation(sibling))
            return f"{self._speller.scalar(name)}: {value}" if isinstance(name, str) else value
        key = self.key(entry, name)
        colon = self._text[entry.key.end : entry.node.start] if entry.key else ""
        return key + colon + self.write(entry.node, wanted, at if name is None else (*at, name))


def _start(entry: Entry) -> int:
    return (entry.key or entry.node).start


def _join(comments: str, gap: str) -> str:
    """Comments whose entry has gone, then white space, with no empty line between them."""
    return comments.rstrip() + gap if comments and gap.startswith(("\r", "\n")) else comments + gap
