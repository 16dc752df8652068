"""Rewrites YAML's indented collections, as whole lines."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from keelhook.objects.documents.document import FieldPath
from keelhook.objects.paths import ABSENT, same
from keelhook.tools.files.editing.flow import FlowWriter
from keelhook.tools.files.editing.layout import Layout, outdent, shift
from keelhook.tools.files.editing.matching import match_entries
from keelhook.tools.files.editing.spelling import Speller
from keelhook.tools.files.editing.syntax import Entry, Node

_VARIABLE_LINE = re.compile(r"(?<![^\r\n])[ \t]*+\$\{[^\r\n]*+(?:\r\n?|\n)")


class BlockWriter:
    """For one document, whose entries have been measured."""

    def __init__(self, layout: Layout, root: Node, travelling: Mapping[FieldPath, Entry]) -> None:
        """`travelling` holds the entries that move to another mapping, by destination."""
        self._layout, self._text, self._newline = layout, layout.text, layout.newline
        self._speller = Speller(layout, root)
        self._flow = FlowWriter(layout, self._speller)
        self._travelling = travelling
        self._step = self._indentation(root, dict) or 2
        #: How far a list's dashes stand from its key, or None if the document has no such list.
        self._list_step = self._indentation(root, list)
        #: The travelling entries that have been written in their new place.
        self.arrived: dict[FieldPath, Entry] = {}

    def write(self, node: Node, wanted: Any, at: FieldPath) -> str:
        """The text to put in place of all the entries, from the first one's lead on."""
        first = _entries(node)[0]
        lines = self._lines(node, wanted, at)
        self._flow.define(node, wanted)
        return lines.lstrip() if self._layout.is_compact(first) else lines

    def _lines(self, node: Node, wanted: Any, at: FieldPath) -> str:
        column = self._layout.column(_entries(node)[0].start)
        lines = []
        for entry, name, value in match_entries(node, wanted, at, self._flow.anchors):
            if entry is None:
                lines.append(self._new(name, value, at, column))
            elif value is not ABSENT:
                lines.append(self._entry(entry, name, value, at))
            elif not self._travels(entry):
                lines.append(self._lead(entry) + self._orphans(entry, column))
            else:
                lines.append(self._text[entry.lead : self._own_start(entry)])
        return "".join(lines)

    def _entry(self, entry: Entry, name: str | int | None, wanted: Any, at: FieldPath) -> str:
        node, text = entry.node, self._text
        here = at if name is None else (*at, name)
        column = self._layout.column(entry.start)
        lead = self._lead(entry)
        head, cursor = " " * column, entry.start
        if entry.key:
            head += text[cursor : entry.key.start] + self._flow.key(entry, name)
            cursor = entry.key.end
        if self._flow.is_intact(node, wanted):
            return lead + head + text[cursor : entry.end]
        if node.is_block and _is_filled(wanted):
            head += text[cursor : _entries(node)[0].lead]
            if type(wanted) is type(node.value):
                return lead + head + self.write(node, wanted, here)
            if entry.key and (lines := self._reshaped(node, wanted, here, column)):
                self._flow.define(node, wanted)
                return lead + head + lines
        elif (node.flow and node.entries) or not (node.is_block or _is_filled(wanted)):
            value = self._flow.write(node, wanted, here)
            return lead + head + text[cursor : node.start] + value + text[node.end : entry.end]
        name = "<<" if name is None else name
        return lead + self._orphans(entry, column) + self._spelled(name, wanted, at, column)

    def _new(self, name: str | int | None, wanted: Any, at: FieldPath, column: int) -> str:
        """An entry that this collection did not have. It may come from another."""
        here = at if name is None else (*at, name)
        if not (entry := self._travelling.get(here)):
            return self._spelled(name, wanted, at, column)
        self.arrived[here] = entry
        old = self._layout.column(entry.start)
        lead = self._text[self._own_start(entry) : self._layout.line_start(entry.start)]
        lines = self._entry(entry, name, wanted, at).removeprefix(self._lead(entry))
        return outdent(shift(lead, old, column), column) + shift(lines, old, column)

    def _spelled(self, name: str | int | None, wanted: Any, at: FieldPath, column: int) -> str:
        here = at if name is None else (*at, name)
        head = " " * column + (f"{self._speller.scalar(name)}:" if isinstance(name, str) else "-")
        if isinstance(wanted, str) and _fits_literal(wanted):
            margin = " " * (column + (self._step if isinstance(name, str) else 2))
            body = (f"{margin}{line}" if line else "" for line in wanted.splitlines())
            return self._newline.join((f"{head} |", *body, ""))
        if not _is_filled(wanted):
            return f"{head} {self._speller.scalar(wanted)}{self._newline}"
        step = (
            self._step if isinstance(wanted, dict) or self._list_step is None else self._list_step
        )
        inner = column + (step if isinstance(name, str) else 2)
        children = wanted.items() if isinstance(wanted, dict) else enumerate(wanted)
        lines = "".join(self._new(key, value, here, inner) for key, value in children)
        return head + self._newline + lines if isinstance(name, str) else f"{head} {lines.lstrip()}"

    def _reshaped(self, node: Node, wanted: Any, at: FieldPath, outer: int) -> str | None:
        """A map as a list of named items, or the reverse. Each takes its comments along."""
        entries = _entries(node)
        column = self._layout.column(entries[0].start)
        if isinstance(wanted, list):
            lines = self._as_items(entries, wanted, at, column)
            if lines and self._list_step == 0:
                return shift(lines, column, outer)
            return lines
        names = [_name_of(entry.node.value) for entry in entries]
        if len(names) != len(wanted) or set(names) != set(wanted):
            return None
        # A list may stand at its key's own column; a map may not.
        column = column if column > outer else outer + self._step
        return "".join(self._as_field(entry, wanted, at, column) for entry in entries)

    def _as_items(
        self, entries: list[Entry], wanted: list[Any], at: FieldPath, column: int
    ) -> str | None:
        names = {_name_of(item) for item in wanted}
        if None in names or len(names) != len(wanted):
            return None
        by_name = {entry.name: entry for entry in entries if entry.name in names}
        gone = (entry for entry in entries if by_name.get(entry.name) is not entry)
        lines = [self._lead(entry) + self._orphans(entry, column) for entry in gone]
        for index, item in enumerate(wanted):
            if entry := by_name.get(item["name"]):
                lines.append(self._as_item(entry, item, (*at, index), column))
            else:
                lines.append(self._spelled(index, item, at, column))
        return "".join(lines)

    def _as_item(self, entry: Entry, item: dict[str, Any], at: FieldPath, column: int) -> str:
        node, key = entry.node, entry.key or entry.node
        rest = {field: value for field, value in item.items() if field != "name"}
        name = self._speller.scalar(item["name"])
        if key.style:
            name = self._text[self._layout.content_start(key) : key.end]
        head = f"{outdent(self._lead(entry), column)}{' ' * column}- name: {name}"
        if node.is_block and same(node.value, rest):
            first = _entries(node)[0]
            lines = shift(self._lines(node, rest, at), self._layout.column(first.start), column + 2)
            return head + self._trailing(key.end, first.lead) + lines
        if len(rest) == 1 and same(node.value, value := next(iter(rest.values()))):
            lines = self._entry(entry, next(iter(rest)), value, at)
            lines = lines.removeprefix(self._lead(entry))
            return head + self._newline + shift(lines, column, column + 2)
        fields = "".join(self._new(field, value, at, column + 2) for field, value in rest.items())
        return head + self._trailing(entry.start, entry.end, key, node) + fields

    def _as_field(self, entry: Entry, wanted: dict[str, Any], at: FieldPath, column: int) -> str:
        node, name = entry.node, entry.node.value["name"]
        value = wanted[name]
        lead = shift(self._lead(entry), self._layout.column(entry.start), column)
        rest = {field: inner for field, inner in node.value.items() if field != "name"}
        held = [inner for inner in _entries(node) if inner.name != "name"]
        if node.is_block and len(held) == 1 and same(held[0].node.value, value):
            # `value: x` becomes the field. The comments of the item's other lines go above it.
            [field] = held
            above = (
                self._remarks(entry.start, field.start, column, entry),
                self._remarks(field.end, entry.end, column, entry),
            )
            lines = self._entry(field, name, value, at).removeprefix(self._lead(field))
            return lead + "".join(above) + shift(lines, self._layout.column(field.start), column)
        if not (node.is_block and rest and same(rest, value)):
            return lead + self._orphans(entry, column) + self._new(name, value, at, column)
        first = _entries(node)[0]
        head = f"{lead}{' ' * column}{self._speller.scalar(name)}:"
        inner = self._layout.column(first.start)
        lines = self._lines(node, rest, (*at, name))
        if first.name == "name" and self._layout.is_compact(first):
            # The comment after `- name: a` stays beside the name.
            lines = lines.removeprefix(self._lead(first) + self._orphans(first, inner))
            head += self._trailing(first.start, first.end, first.node)
        else:
            head += self._trailing(entry.start, first.lead)
        return head + shift(lines, inner, column + self._step)

    def _own_start(self, entry: Entry) -> int:
        """Where a travelling entry starts. A line of ${VARIABLES} above it is not its to take."""
        lines = _VARIABLE_LINE.finditer(self._text, entry.lead, entry.start)
        return max((line.end() for line in lines), default=entry.lead)

    def _lead(self, entry: Entry) -> str:
        """The comments and empty lines above an entry."""
        return self._text[entry.lead : self._layout.line_start(entry.start)]

    def _trailing(self, start: int, end: int, *nodes: Node) -> str:
        """The end of a line, with the comments of a stretch that is not copied."""
        remarks = (f"  {remark[0]}" for remark in self._layout.remarks(start, end, *nodes))
        return self._newline.join(remarks) + self._newline

    def _orphans(self, entry: Entry, column: int) -> str:
        """The comments within an entry that goes, on lines of their own."""
        return self._remarks(entry.start, entry.end, column, entry)

    def _remarks(self, start: int, end: int, column: int, entry: Entry) -> str:
        """Those of an entry's comments that are in this stretch and do not travel."""
        travellers = filter(self._travels, _within(entry))
        leaving = [(self._own_start(inner), inner.end) for inner in travellers]
        return "".join(
            " " * (column if remark[0][0] == "#" else self._layout.column(remark.start()))
            + remark[0]
            + self._newline
            for remark in self._layout.remarks(entry.start, entry.end, entry.key, entry.node)
            if start <= remark.start() < end
            and not any(first <= remark.start() < last for first, last in leaving)
        )

    def _travels(self, entry: Entry) -> bool:
        return self._travelling.get(entry.destination or ()) is entry

    def _indentation(self, root: Node, form: type) -> int | None:
        """How far the document's first nested map, or list, is indented from its key."""
        nested = (
            self._layout.column(_entries(entry.node)[0].start) - self._layout.column(entry.start)
            for entry in _within(Entry(None, root))
            if entry.key and entry.node.is_block and isinstance(entry.node.value, form)
        )
        return next(nested, None)


def _entries(node: Node) -> list[Entry]:
    return node.entries or []


def _within(entry: Entry) -> Iterator[Entry]:
    for inner in _entries(entry.node) if entry.node.is_block else ():
        yield inner
        yield from _within(inner)


def _fits_literal(text: str) -> bool:
    """Whether a plain `|` block reads back as this text."""
    is_trimmed = text == text.strip() + "\n" and text != "\n"
    return is_trimmed and text.replace("\n", "").isprintable()


def _is_filled(value: Any) -> bool:
    return isinstance(value, dict | list) and bool(value)


def _name_of(item: Any) -> str | None:
    name = item.get("name") if isinstance(item, dict) else None
    return name if isinstance(name, str) else None
