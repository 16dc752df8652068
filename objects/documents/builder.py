"""Parser events to plain JSON values, within limits."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from keelhook.objects.documents.document import Document, FieldPath, RepeatedKey, Spot, moved
from keelhook.objects.documents.events import HELM
from keelhook.objects.documents.scalars import Scalar, read_plain, read_tagged
from keelhook.objects.documents.text import ReadError, Source

MIB = 1024 * 1024
MAX_DEPTH = 100
#: Recorded for one document. Each costs a whole path, and more would tell nobody anything.
_MOST_REPEATS = 1000
_ENDS = (yaml.MappingEndEvent, yaml.SequenceEndEvent)


@dataclass(frozen=True, slots=True)
class Limits:
    """What one input may cost."""

    size: int
    #: Keys, scalars, lists and mappings, with every alias expanded.
    values: int

    def check_size(self, size: int) -> None:
        if size > self.size:
            raise ReadError(f"larger than the limit of {self.size // MIB} MiB; split it up")


class Builder:
    """Reads one stream. Events are typed Any because their marks are typed as optional."""

    def __init__(self, source: Source, events: Iterator[Any], limits: Limits) -> None:
        self._source = source
        self._events = events
        self._limits = limits
        self._values_left = limits.values
        self._alias_bytes_left = MIB + 4 * len(source.text)
        # Manifests repeat a few words endlessly; sharing them saves both time and memory.
        self._plain: dict[str, Scalar] = {}
        self._anchors: dict[str, tuple[Any, Spot] | None] = {}
        self._repeated: list[RepeatedKey] = []
        self._path: list[str | int] = []

    def documents(self) -> Iterator[Document]:
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                self._anchors, self._repeated = {}, []
                first = next(self._events)
                value, spot = self._node(first, first.start_mark.index)
                end = next(self._events).start_mark.index
                if value is not None:
                    yield Document(value, self._source, spot, end, tuple(self._repeated))

    def _node(self, event: Any, offset: int) -> tuple[Any, Spot]:
        """The value that starts with this event. Findings about it will point to `offset`."""
        self._values_left -= 1
        if self._values_left < 0:
            raise self._too_many(offset)
        kind = type(event)
        built: tuple[Any, Spot]
        if kind is yaml.ScalarEvent:
            built = self._scalar(event), offset
        elif kind is yaml.AliasEvent:
            return self._alias(event, offset)
        elif kind in _ENDS:
            raise self._source.error("a key has no value", offset)
        elif len(self._path) >= MAX_DEPTH:
            raise self._too_deep(offset)
        else:
            if event.anchor:
                self._anchors[event.anchor] = None
            is_mapping = kind is yaml.MappingStartEvent
            built = self._mapping(event, offset) if is_mapping else self._sequence(offset)
        if event.anchor:
            self._anchors[event.anchor] = built
        return built

    def _scalar(self, event: Any) -> Scalar:
        text: str = event.value
        try:
            if event.tag:
                return read_tagged(text, event.tag)
            if event.style:
                return text
            if text not in self._plain:
                self._plain[text] = read_plain(text)
            return self._plain[text]
        except ValueError as error:
            raise self._source.error(str(error), event.start_mark.index) from None

    def _sequence(self, offset: int) -> tuple[list[Any], Spot]:
        items: list[Any] = []
        spots: list[Spot] = [offset]
        for event in self._events:
            if type(event) in _ENDS:
                break
            self._path.append(len(items))
            item, spot = self._node(event, event.start_mark.index)
            self._path.pop()
            items.append(item)
            spots.append(spot)
        return items, tuple(spots)

    def _mapping(self, start: Any, offset: int) -> tuple[dict[str, Any], Spot]:
        mapping: dict[str, Any] = {}
        spots: dict[str, Spot] = {}
        written: dict[str, int] = {}
        for event in self._events:
            if type(event) in _ENDS:
                break
            at = event.start_mark.index
            key = self._key(event, at, start)
            self._path.append(key)
            value, spot = self._node(next(self._events), at)
            self._path.pop()
            if key == "<<" and type(event) is yaml.ScalarEvent and not event.style:
                self._merge(value, spot, mapping, spots, at)
                continue
            if key in written and len(self._repeated) < _MOST_REPEATS:
                path: FieldPath = (*self._path, key)
                self._repeated.append(RepeatedKey(path, at, written[key], self._source))
            mapping[key], spots[key], written[key] = value, spot, at
        return mapping, (offset, *spots.values())

    def _key(self, event: Any, offset: int, start: Any) -> str:
        if type(event) is yaml.ScalarEvent or type(event) is yaml.AliasEvent:
            key = self._node(event, offset)[0]
            if type(key) is str:
                return key
            if isinstance(key, int | float):
                return json.dumps(key)
        elif self._source.text.startswith("{{", start.start_mark.index):
            raise self._source.error(HELM, start.start_mark.index)
        raise self._source.error("a key must be text; put it in quotes", offset)

    def _merge(
        self, value: Any, spot: Any, mapping: dict[str, Any], spots: dict[str, Spot], offset: int
    ) -> None:
        # As in kubectl, and unlike the YAML specification, `<<` also replaces the keys above it.
        merged = zip(value, spot[1:], strict=True) if isinstance(value, list) else [(value, spot)]
        for other, other_spot in reversed(list(merged)):
            if not isinstance(other, dict):
                raise self._source.error("<< takes a mapping or a list of mappings", offset)
            mapping.update(other)
            spots.update(zip(other, other_spot[1:], strict=True))

    def _alias(self, event: Any, offset: int) -> tuple[Any, Spot]:
        name, at = event.anchor, event.start_mark.index
        if name not in self._anchors:
            # The name is not quoted, since it may be a password that starts with *.
            message = "this *alias has no anchor above it in its document; if text, quote it"
            raise self._source.error(message, at)
        anchored = self._anchors[name]
        if anchored is None:
            raise self._source.error("this *alias is used inside its own anchor", at)
        return self._copy(anchored[0], len(self._path), at), moved(anchored[1], offset)

    def _copy(self, value: Any, depth: int, offset: int) -> Any:
        """Aliases are copies, so that an edit of one place never shows in another."""
        self._values_left -= 1
        self._alias_bytes_left -= 8 + (len(value) if isinstance(value, str) else 0)
        if self._alias_bytes_left < 0:
            message = "aliases expand past the limit of 1 MiB plus four times the input's size"
            raise self._source.error(message, offset)
        if self._values_left < 0:
            message = f"aliases expand past the limit of {self._limits.values:,} keys and values"
            raise self._source.error(message, offset)
        if not isinstance(value, dict | list):
            return value
        if depth >= MAX_DEPTH:
            raise self._too_deep(offset)
        if isinstance(value, list):
            return [self._copy(item, depth + 1, offset) for item in value]
        self._alias_bytes_left -= sum(map(len, value))
        return {key: self._copy(item, depth + 1, offset) for key, item in value.items()}

    def _too_many(self, offset: int) -> ReadError:
        message = f"more than the limit of {self._limits.values:,} keys and values; split it up"
        return self._source.error(message, offset)

    def _too_deep(self, offset: int) -> ReadError:
        return self._source.error(f"nested deeper than the limit of {MAX_DEPTH} levels", offset)
