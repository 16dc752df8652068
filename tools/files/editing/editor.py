"""Edits a text until it reads as other values, and leaves the rest of it as it is."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import yaml

from keelhook.objects.documents.document import Document, FieldPath
from keelhook.objects.documents.reader import ReadError, Source, parse, read_source
from keelhook.objects.paths import ABSENT, same, value_at
from keelhook.tools.files.editing.block import BlockWriter
from keelhook.tools.files.editing.flow import FlowWriter
from keelhook.tools.files.editing.layout import Layout
from keelhook.tools.files.editing.spelling import Speller
from keelhook.tools.files.editing.syntax import Entry, Node, build


class Change(NamedTuple):
    document: Document
    wanted: Any
    #: Where each renamed or moved field goes, so that it keeps its place or its comments.
    moves: Mapping[FieldPath, FieldPath]


class CannotEdit(Exception):
    """The edited text did not read back as the wanted value."""

    def __init__(self, document: Document) -> None:
        super().__init__(document.line)
        self.document = document


def edit(source: Source, changes: Sequence[Change]) -> str:
    """Takes a change for every document of the source. Raises CannotEdit."""
    real = {
        change.document.start: change
        for change in changes
        if not same(change.document.value, change.wanted)
    }
    if not real:
        return source.text
    layout = Layout(source)
    text, _ = parse(source, lambda events: "".join(_pieces(layout, events, real)))
    if layout.text != source.text:
        text = text.removesuffix(layout.newline)
    try:
        values = [document.value for document in read_source(Source(text))]
    except ReadError as error:
        before = [change.document for change in real.values() if change.document.line <= error.line]
        raise CannotEdit(before[-1] if before else changes[0].document) from None
    for change, value in zip_longest(changes, values):
        if change is None or not same(change.wanted, value):
            raise CannotEdit((change or changes[-1]).document)
    return text


def _pieces(layout: Layout, events: Iterator[Any], changes: dict[int, Change]) -> Iterator[str]:
    done = 0
    for event in events:
        if not isinstance(event, yaml.DocumentStartEvent):
            continue
        first = next(events)
        if change := changes.get(first.start_mark.index):
            start, end, text = _rewrite(layout, build(first, events, {}), change)
            yield layout.text[done:start] + text
            done = end
    yield layout.text[done:]


def _rewrite(layout: Layout, root: Node, change: Change) -> tuple[int, int, str]:
    travelling: dict[FieldPath, Entry] = {}
    if change.moves:
        _mark(root, (), (), change, travelling)
    if not (root.is_block and root.entries):
        text = FlowWriter(layout, Speller(layout, root)).write(root, change.wanted, ())
        return root.start, root.end, text
    layout.measure(root, None)
    if change.wanted == []:
        return root.entries[0].start, root.entries[-1].end, f"[]{layout.newline}"
    while True:
        writer = BlockWriter(layout, root, travelling)
        text = writer.write(root, change.wanted, ())
        if len(writer.arrived) == len(travelling):
            return root.entries[0].lead, root.entries[-1].end, text
        # Comments cannot follow a field into brackets or onto an existing entry, so they stay.
        travelling = writer.arrived


def _mark(
    node: Node, at: FieldPath, now: FieldPath, change: Change, travelling: dict[FieldPath, Entry]
) -> None:
    """Tell each entry where it goes. The node was `at`, and will be at `now`."""
    for index, entry in enumerate(node.entries or ()):
        if entry.is_merge:
            _mark(entry.node, at, now, change, travelling)
            continue
        name = entry.name if entry.key else index
        destination = change.moves.get((*at, name))
        if destination and value_at(change.wanted, destination) is not ABSENT:
            entry.destination = destination
            if node.is_block and destination[:-1] != now:
                travelling[destination] = entry
        if entry.node.entries:
            _mark(entry.node, (*at, name), destination or (*now, name), change, travelling)
