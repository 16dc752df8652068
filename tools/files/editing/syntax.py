"""A document as it was written: like YAML's nodes, but an alias keeps its own place."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from keelhook.objects.documents.document import FieldPath
from keelhook.objects.documents.scalars import read_plain, read_tagged


@dataclass(slots=True)
class Node:
    #: With its anchor and tag.
    start: int
    #: Where its last scalar or bracket ends.
    end: int
    value: Any
    anchor: str | None = None
    alias: str | None = None
    #: A scalar's quote, `|` or `>`.
    style: str | None = None
    #: None for a scalar or an alias.
    entries: list[Entry] | None = None
    flow: bool = False
    #: It is or holds an anchor or an alias, so an edit elsewhere may change its meaning.
    linked: bool = False

    @property
    def is_block(self) -> bool:
        return self.entries is not None and not self.flow

    def scalars(self) -> Iterator[Node]:
        """Aliases count as scalars."""
        if self.entries is None:
            yield self
        for entry in self.entries or ():
            if entry.key:
                yield from entry.key.scalars()
            yield from entry.node.scalars()


@dataclass(slots=True)
class Entry:
    """A key with its value, or an item of a list."""

    key: Node | None
    node: Node
    #: Where the field goes, if conversion renames or moves it.
    destination: FieldPath | None = None
    #: In block style: the start of the comments above it, its key or dash, and its last line's end.
    lead: int = field(default=0, init=False)
    start: int = field(default=0, init=False)
    end: int = field(default=0, init=False)

    @property
    def name(self) -> str:
        value = self.key.value if self.key else ""
        return value if isinstance(value, str) else json.dumps(value)

    @property
    def is_merge(self) -> bool:
        key = self.key
        return key is not None and key.value == "<<" and not (key.style or key.alias)


def merged(value: Any) -> dict[str, Any]:
    """The fields that `<<: value` brings in."""
    others = value if isinstance(value, list) else [value]
    return {key: inner for other in reversed(others) for key, inner in other.items()}


def build(event: Any, events: Iterator[Any], anchors: dict[str, Any]) -> Node:
    """The node that starts with this event. The reader must have accepted the text before."""
    node = Node(event.start_mark.index, event.end_mark.index, None, linked=bool(event.anchor))
    if isinstance(event, yaml.AliasEvent):
        node.alias, node.value = event.anchor, anchors[str(event.anchor)]
        return node
    if not isinstance(event, yaml.ScalarEvent):
        _fill(node, event, events, anchors)
    elif event.tag:
        node.style, node.value = event.style, read_tagged(event.value, event.tag)
    else:
        node.style = event.style
        node.value = event.value if event.style else read_plain(event.value)
    if event.anchor:
        node.anchor, anchors[event.anchor] = event.anchor, node.value
    return node


def _fill(node: Node, start: Any, events: Iterator[Any], anchors: dict[str, Any]) -> None:
    is_mapping = isinstance(start, yaml.MappingStartEvent)
    node.entries, node.flow, node.value = [], bool(start.flow_style), {} if is_mapping else []
    event: Any = next(events)
    while not isinstance(event, yaml.CollectionEndEvent):
        first = build(event, events, anchors)
        if not is_mapping:
            entry = Entry(None, first)
            node.value.append(first.value)
        elif (entry := Entry(first, build(next(events), events, anchors))).is_merge:
            node.value.update(merged(entry.node.value))
        else:
            node.value[entry.name] = entry.node.value
        node.entries.append(entry)
        node.linked = node.linked or first.linked or entry.node.linked
        event = next(events)
    closing: Any = event
    node.end = closing.end_mark.index if node.flow else node.entries[-1].node.end
