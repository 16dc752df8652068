"""Steps for fields that only one version has. They travel in notes, and always come back."""

from typing import Any

from keelhook.conversion import shapes
from keelhook.conversion.shapes import Shape
from keelhook.conversion.steps.base import Step
from keelhook.conversion.steps.state import State
from keelhook.objects.paths import ItemKey, Json, KeyedPath, read


class _Exclusive(Step):
    def __init__(self, name: str, shape: Shape) -> None:
        self._name, self._shape = name, shape

    def _leave(self, node: Json, at: KeyedPath, state: State) -> None:
        if (value := node.pop(self._name, None)) is not None:
            self._save(value, (*at, self._name), state)

    def _arrive(self, node: Json, at: KeyedPath, state: State) -> None:
        if (value := self._load((*at, self._name), state)) is not None:
            node[self._name] = value

    def _save(self, value: Any, here: KeyedPath, state: State) -> None:
        if self._shape(value):
            state.keep(here, value, lost=self._has_meaning(value))
        else:
            state.report_lost(here)

    def _load(self, here: KeyedPath, state: State) -> Any:
        value = state.recall(here)
        return value if self._shape(value) else None

    def _has_meaning(self, value: Any) -> bool:
        """A 0 or false is a choice, and dropping it is a loss."""
        return value not in ("", [], {})


class Removed(_Exclusive):
    """A scalar that v1beta2 lacks."""

    def __init__(self, name: str, shape: Shape) -> None:
        super().__init__(name, shape)
        self.old, self.up_trigger = (name,), name

    up, down = _Exclusive._leave, _Exclusive._arrive


class Added(_Exclusive):
    """A scalar that v1beta1 lacks."""

    def __init__(self, name: str, shape: Shape, saved_as: Shape | None = None) -> None:
        super().__init__(name, shape)
        self.new, self.down_trigger, self.saved_as = (name,), name, saved_as or shape

    up, down = _Exclusive._arrive, _Exclusive._leave

    def _load(self, here: KeyedPath, state: State) -> Any:
        # Upstream passes our notes on without updating them, so its annotation is the newer.
        found = self._recall(here, state) if state.upstream is None else read(state.upstream, here)
        return self._checked(found)

    def _recall(self, here: KeyedPath, state: State) -> Any:
        return state.recall(here)

    def _checked(self, found: Any) -> Any:
        return found if self._shape(found) else None


class AddedList(Added):
    """A keyed list that v1beta1 lacks: one note for its keys in order, and one for each item."""

    def __init__(self, name: str, *, keyed_by: str, item: Shape) -> None:
        super().__init__(name, item, lambda value: isinstance(value, list))
        self._key = keyed_by

    def _save(self, value: Any, here: KeyedPath, state: State) -> None:
        state.kept.append((here, value != []))
        if (items := self._checked(value)) is not None:
            _note_entries({item[self._key]: item for item in items}, here, state)

    def _recall(self, here: KeyedPath, state: State) -> Any:
        entries = _recall_entries(here, state)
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
        super().__init__(name, shapes.text, lambda value: isinstance(value, dict))
        self._maps = maps

    def _save(self, value: Any, here: KeyedPath, state: State) -> None:
        state.report_lost(here)
        for name, entries in (self._checked(value) or {}).items():
            _note_entries(entries, (*here, name), state)

    def _recall(self, here: KeyedPath, state: State) -> Any:
        return {name: _recall_entries((*here, name), state) for name in self._maps}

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
        self.up_trigger, self.down_trigger = (None, name) if in_v1beta2 else (name, None)

    def up(self, node: Json, at: KeyedPath, state: State) -> None:
        (self._leave if state.going_up != self._in_v1beta2 else self._arrive)(node, at, state)

    down = up

    def _has_meaning(self, value: Any) -> bool:
        return False


def _note_entries(entries: Json, here: KeyedPath, state: State) -> None:
    state.note(here, list(entries))
    for key, value in entries.items():
        state.note((*here, ItemKey(key, key)), value)


def _recall_entries(here: KeyedPath, state: State) -> Json | None:
    keys = state.recall(here)
    if not shapes.texts(keys):
        return None
    # Each key once, or a short forged list could have one large note decoded over and over.
    return {key: state.recall((*here, ItemKey(key, key))) for key in dict.fromkeys(keys)}
