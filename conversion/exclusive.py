"""Steps for fields that only one version has. They travel in notes, and always come back."""

from collections.abc import Iterator
from typing import Any

from keelhook.conversion import shapes
from keelhook.conversion.paths import Item, Json, Names, Place, read
from keelhook.conversion.shapes import Shape
from keelhook.conversion.steps import Step
from keelhook.conversion.trip import Trip


class _Exclusive(Step):
    def __init__(self, name: str, shape: Shape) -> None:
        self._name, self._shape = name, shape

    def _leave(self, node: Json, at: Place, trip: Trip) -> None:
        if (value := node.pop(self._name, None)) is not None:
            self._save(value, (*at, self._name), trip)

    def _arrive(self, node: Json, at: Place, trip: Trip) -> None:
        if (value := self._load((*at, self._name), trip)) is not None:
            node[self._name] = value

    def _save(self, value: Any, here: Place, trip: Trip) -> None:
        if self._shape(value):
            trip.keep(here, value, lost=self._has_meaning(value))
        else:
            trip.report_lost(here)

    def _load(self, here: Place, trip: Trip) -> Any:
        value = trip.recall(here)
        return value if self._shape(value) else None

    def _has_meaning(self, value: Any) -> bool:
        return bool(value)


class Removed(_Exclusive):
    """A scalar that v1beta2 lacks."""

    def __init__(self, name: str, shape: Shape) -> None:
        super().__init__(name, shape)
        self.old, self.wakes_up = (name,), name

    up, down = _Exclusive._leave, _Exclusive._arrive


class Added(_Exclusive):
    """A scalar that v1beta1 lacks."""

    def __init__(self, name: str, shape: Shape, json_type: type = str) -> None:
        super().__init__(name, shape)
        self.new, self.wakes_down, self._json_type = (name,), name, json_type

    up, down = _Exclusive._arrive, _Exclusive._leave

    def added(self) -> Iterator[tuple[Names, type]]:
        yield self.new, self._json_type

    def _load(self, here: Place, trip: Trip) -> Any:
        # Upstream passes our notes on without updating them, so its annotation is the newer.
        found = self._recall(here, trip) if trip.upstream is None else read(trip.upstream, here)
        return self._checked(found)

    def _recall(self, here: Place, trip: Trip) -> Any:
        return trip.recall(here)

    def _checked(self, found: Any) -> Any:
        return found if self._shape(found) else None


class AddedList(Added):
    """A keyed list that v1beta1 lacks: one note for its keys in order, and one for each item."""

    def __init__(self, name: str, *, keyed_by: str, item: Shape) -> None:
        super().__init__(name, item, list)
        self._key = keyed_by

    def _save(self, value: Any, here: Place, trip: Trip) -> None:
        trip.kept.append((here, value != []))
        if (items := self._checked(value)) is not None:
            _note_entries({item[self._key]: item for item in items}, here, trip)

    def _recall(self, here: Place, trip: Trip) -> Any:
        entries = _recall_entries(here, trip)
        return None if entries is None else list(entries.values())

    def _checked(self, found: Any) -> Any:
        if not isinstance(found, list):
            return None
        unique: Json = {}
        for item in found:
            if self._shape(item) and self._key in item:
                unique.setdefault(item[self._key], item)
        return list(unique.values()) if unique or not found else None


class AddedMaps(Added):
    """A block of string maps that v1beta1 lacks: notes for each map's keys, and for each value."""

    def __init__(self, name: str, *maps: str) -> None:
        super().__init__(name, shapes.text, dict)
        self._maps = maps

    def _save(self, value: Any, here: Place, trip: Trip) -> None:
        trip.report_lost(here)
        for name, entries in (self._checked(value) or {}).items():
            _note_entries(entries, (*here, name), trip)

    def _recall(self, here: Place, trip: Trip) -> Any:
        return {name: _recall_entries((*here, name), trip) for name in self._maps}

    def _checked(self, found: Any) -> Any:
        return {
            name: {
                key: value
                for key, value in entries.items()
                if shapes.text(key) and self._shape(value)
            }
            for name in self._maps
            if isinstance(entries := read(found, (name,)), dict)
        } or None


class Wrapper(_Exclusive):
    """A block that only holds moved fields. All that is left to note is that it was empty."""

    def __init__(self, name: str, *empty_forms: Json, in_v1beta2: bool) -> None:
        super().__init__(name, shapes.one_of(*empty_forms))
        self._in_v1beta2 = in_v1beta2
        self.wakes_up, self.wakes_down = (None, name) if in_v1beta2 else (name, None)

    def up(self, node: Json, at: Place, trip: Trip) -> None:
        (self._leave if trip.going_up != self._in_v1beta2 else self._arrive)(node, at, trip)

    down = up

    def _has_meaning(self, value: Any) -> bool:
        return False


def _note_entries(entries: Json, here: Place, trip: Trip) -> None:
    trip.note(here, list(entries))
    for key, value in entries.items():
        trip.note((*here, Item(key, key)), value)


def _recall_entries(here: Place, trip: Trip) -> Json | None:
    keys = trip.recall(here)
    if not shapes.texts(keys):
        return None
    # Each key once, or a short forged list could have one large note decoded over and over.
    return {key: trip.recall((*here, Item(key, key))) for key in dict.fromkeys(keys)}
