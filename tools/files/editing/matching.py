"""Which written entry becomes which part of the wanted value, in either style of YAML."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from keelhook.objects.documents.document import FieldPath
from keelhook.objects.paths import ABSENT, same
from keelhook.tools.files.editing.syntax import Entry, Node, merged


class Match(NamedTuple):
    #: None for something new.
    entry: Entry | None
    #: The key or index that it gets. None for `<<`.
    name: str | int | None
    #: ABSENT for an entry that goes.
    wanted: Any


def match_entries(
    node: Node, wanted: Any, at: FieldPath, anchors: dict[str, Any]
) -> Iterator[Match]:
    """In the order of the output. Lazy, since writing one entry may define the next's anchor."""
    if isinstance(wanted, dict):
        return _match_fields(node.entries or [], wanted, at, anchors)
    if any(_new_index(entry, at) is not None for entry in node.entries or ()):
        return _match_placed_items(node.entries or [], wanted, at)
    return _match_items(node.entries or [], wanted)


def _match_placed_items(entries: list[Entry], wanted: list[Any], at: FieldPath) -> Iterator[Match]:
    """The moves give the index of each item that stays. The items between them are new."""
    index = 0
    for entry in entries:
        place = _new_index(entry, at)
        if place is None or place < index:
            yield Match(entry, index, ABSENT)
            continue
        yield from (Match(None, new, wanted[new]) for new in range(index, place))
        yield Match(entry, place, wanted[place])
        index = place + 1
    yield from (Match(None, later, wanted[later]) for later in range(index, len(wanted)))


def _new_index(entry: Entry, at: FieldPath) -> int | None:
    place = entry.destination
    return place[-1] if place and place[:-1] == at and isinstance(place[-1], int) else None


def _match_items(entries: list[Entry], wanted: list[Any]) -> Iterator[Match]:
    index, spare = 0, len(entries) - len(wanted)
    for entry in entries:
        if spare > 0 and (index == len(wanted) or not same(entry.node.value, wanted[index])):
            spare -= 1
            yield Match(entry, index, ABSENT)
        else:
            yield Match(entry, index, wanted[index])
            index += 1
    yield from (Match(None, later, wanted[later]) for later in range(index, len(wanted)))


def _match_fields(
    entries: list[Entry], wanted: dict[str, Any], at: FieldPath, anchors: dict[str, Any]
) -> Iterator[Match]:
    last = {_name_in(entry, at): entry for entry in entries}
    written: dict[str, Any] = {}
    for entry in entries:
        name = _name_in(entry, at)
        if entry.is_merge:
            value = _merge_value(entry.node, wanted, at, anchors, last)
            value = ABSENT if entry.node.value and not value else value
            written.update({} if value is ABSENT else merged(value))
            yield Match(entry, None, value)
        elif name is not None and name in wanted:
            # A key that is given again further down has no effect, and keeps its value.
            written[name] = wanted[name] if last[name] is entry else entry.node.value
            yield Match(entry, name, written[name])
        else:
            yield Match(entry, name, ABSENT)
            # What goes leaves its place to the fields that take in its contents.
            for key in _heirs(entry, at):
                if key in wanted and key not in written and key not in last:
                    written[key] = wanted[key]
                    yield Match(None, key, written[key])
    for key, value in wanted.items():
        if not same(written.get(key, ABSENT), value):
            yield Match(None, key, value)


def _heirs(entry: Entry, at: FieldPath) -> Iterator[str]:
    """The keys of the mapping `at` under which this entry and those in it end up."""
    if entry.destination and entry.destination[: len(at)] == at:
        yield from map(str, entry.destination[len(at) : len(at) + 1])
    for inner in entry.node.entries or ():
        yield from _heirs(inner, at)


def _name_in(entry: Entry, at: FieldPath) -> str | None:
    """Its key from now on, or None if it leaves this mapping."""
    if entry.destination is None:
        return entry.name
    return str(entry.destination[-1]) if entry.destination[:-1] == at else None


def _merge_value(
    node: Node,
    wanted: dict[str, Any],
    at: FieldPath,
    anchors: dict[str, Any],
    explicit: dict[str | None, Entry],
) -> Any:
    """What `<<` will bring in, or ABSENT if that would be a field too many."""
    if node.alias:
        value = anchors.get(node.alias)
        return value if isinstance(value, dict) and value.keys() <= wanted.keys() else ABSENT
    if isinstance(node.value, list):
        items = (item.node for item in node.entries or ())
        values = [_merge_value(item, wanted, at, anchors, explicit) for item in items]
        return ABSENT if any(value is ABSENT for value in values) else values
    names = {entry.name: _name_in(entry, at) for entry in node.entries or ()}
    return {
        name: value if name in explicit else wanted[name]
        for key, value in node.value.items()
        if (name := names.get(key, key)) is not None and name in wanted
    }
