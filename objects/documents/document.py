"""One document of a file: its value, and where each part of it was written."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from keelhook.objects.documents.text import Source

FieldPath = tuple[str | int, ...]
#: A scalar's offset, or a collection's offset followed by the spots of its entries, in order.
#: YAML nodes would say the same in ten times the memory.
Spot = int | tuple[Any, ...]


def moved(spot: Spot, offset: int) -> Spot:
    return offset if isinstance(spot, int) else (offset, *spot[1:])


@dataclass(frozen=True, slots=True)
class RepeatedKey:
    """A key that its mapping already had. The last value wins."""

    path: FieldPath
    offset: int
    earlier_offset: int
    source: Source = field(repr=False)

    @property
    def line(self) -> int:
        return self.source.position(self.offset)[0]

    @property
    def column(self) -> int:
        return self.source.position(self.offset)[1]

    @property
    def earlier_line(self) -> int:
        return self.source.position(self.earlier_offset)[0]


@dataclass(frozen=True, slots=True)
class Document:
    """One value that was read, with the place of each of its fields."""

    #: Plain JSON. `locate` relies on its order, so edit a copy.
    value: Any
    source: Source = field(repr=False)
    spot: Spot = field(repr=False)
    end: int
    repeated_keys: tuple[RepeatedKey, ...] = ()
    #: A line that holds only a ${VARIABLE} was left out, so any field may seem to be missing.
    has_gaps: bool = False
    #: Where this stands in the List or array that it was taken from.
    within: FieldPath = ()

    @property
    def start(self) -> int:
        return _offset(self.spot)

    @property
    def line(self) -> int:
        return self.source.position(self.start)[0]

    def locate(self, path: Sequence[str | int]) -> tuple[int, int]:
        """The line and column of a field's key, or of its nearest parent that is there."""
        return self.source.position(_offset(self._descend(path)[1]))

    def manifests(self) -> Iterator[Document]:
        """The Kubernetes objects here: this one, or the items of a List or an array."""
        return (part for part in self.parts() if is_manifest(part.value))

    def parts(self) -> Iterator[Document]:
        """Like `manifests`, with whatever else stands where an object could."""
        if isinstance(self.value, list):
            yield from self._items(())
        elif _is_list_kind(self.value):
            yield from self._items(("items",))
        else:
            yield self

    def _items(self, at: FieldPath) -> Iterator[Document]:
        items, spot = self._descend(at)
        if not items:
            return
        repeated = defaultdict(list)
        for key in self.repeated_keys:
            if len(key.path) > len(at) + 1 and key.path[: len(at)] == at:
                repeated[key.path[len(at)]].append(replace(key, path=key.path[len(at) + 1 :]))
            else:
                repeated[0].append(key)  # The List's own: a second `items` drops objects.
        ends = [*map(_offset, spot[2:]), self.end]
        for index, (item, item_spot, end) in enumerate(zip(items, spot[1:], ends, strict=True)):
            keys, within = tuple(repeated.get(index, ())), (*self.within, *at, index)
            part = Document(item, self.source, item_spot, end, keys, self.has_gaps, within)
            yield from part.parts() if isinstance(item, dict) else (part,)

    def _descend(self, path: Sequence[str | int]) -> tuple[Any, Any]:
        value: Any = self.value
        spot: Any = self.spot
        for part in path:
            if isinstance(value, dict) and part in value:
                value, spot = value[part], spot[1 + list(value).index(part)]
            elif isinstance(value, list) and isinstance(part, int) and 0 <= part < len(value):
                value, spot = value[part], spot[1 + part]
            else:
                break
        return value, spot


def is_manifest(value: Any) -> bool:
    return isinstance(value, dict) and all(
        isinstance(value.get(key), str) and value[key] for key in ("apiVersion", "kind")
    )


def _is_list_kind(value: Any) -> bool:
    if not isinstance(value, dict) or not isinstance(value.get("kind"), str):
        return False
    # kubectl applies the items of any kind, so `kind: list` must not hide them.
    items = value.get("items", False)
    return isinstance(items, list) or (items is None and value["kind"].endswith("List"))


def _offset(spot: Spot) -> int:
    return spot if isinstance(spot, int) else int(spot[0])
