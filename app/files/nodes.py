"""YAML nodes with their marks, for edits that leave the rest of a file as it is."""

from collections.abc import Iterator
from typing import Any

import yaml

from keelhook.app.files.document import Document
from keelhook.app.files.reader import parse, read_source
from keelhook.app.files.text import Source


def compose(source: Source) -> list[tuple[Document, yaml.Node]]:
    """Each document that is not empty, with its root node. Raises ReadError.

    `mark.index` is an offset into `source.text`; use `source.position` for lines and columns.
    A scalar node holds its text, and `tag` is "" unless one was written. An alias is its anchor's
    very node, and `<<` is a key like any other. JSON gives flow-style nodes.
    """
    # Reading comes first, since it enforces the limits.
    documents = {document.start: document for document in read_source(source)}
    roots, _ = parse(source, lambda events: list(_roots(events)))
    return [
        (documents[root.start_mark.index], root)
        for root in roots
        if root.start_mark.index in documents
    ]


def _roots(events: Iterator[Any]) -> Iterator[yaml.Node]:
    for event in events:
        if isinstance(event, yaml.DocumentStartEvent):
            yield _node(next(events), events, {})


def _node(event: Any, events: Iterator[Any], anchors: dict[str, yaml.Node]) -> yaml.Node:
    start: Any = event.start_mark
    end: Any = event.end_mark
    if type(event) is yaml.AliasEvent:
        return anchors[str(event.anchor)]
    tag = event.tag or ""
    node: yaml.Node
    if type(event) is yaml.ScalarEvent:
        node = yaml.ScalarNode(tag, event.value, start, end, event.style or None)
    else:
        children = []
        while not isinstance(last := next(events), yaml.CollectionEndEvent):
            children.append(_node(last, events, anchors))
        end = last.end_mark
        if type(event) is yaml.MappingStartEvent:
            pairs = list(zip(children[::2], children[1::2], strict=False))
            node = yaml.MappingNode(tag, pairs, start, end, event.flow_style)
        else:
            node = yaml.SequenceNode(tag, children, start, end, event.flow_style)
    if event.anchor:
        anchors[event.anchor] = node
    return node
