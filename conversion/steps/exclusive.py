"""Steps for fields that only one version has. Where notes are written, they always come back."""

from collections.abc import Callable
from typing import Any

from keelhook.conversion import shapes
from keelhook.conversion.remarks import NO_PLACE, Impact, OverriddenField
from keelhook.conversion.shapes import Shape
from keelhook.conversion.steps.base import Step
from keelhook.conversion.steps.state import State
from keelhook.objects.paths import ItemKey, Json, KeyedPath, put, read, split, take

#: A 0 or false is a choice, and dropping it is a loss.
_EMPTY: tuple[Any, ...] = ("", [], {})


class _Exclusive(Step):
    _impact, _message = Impact.LOST, NO_PLACE
    _is_harmless = staticmethod(shapes.one_of(*_EMPTY))

    def __init__(self, path: str, shape: Shape) -> None:
        self._path, self._shape = split(path), shape

    def _leave(self, node: Json, at: KeyedPath, state: State) -> None:
        if (value := take(node, self._path)) is not None:
            self._save(value, at + self._path, state)

    def _arrive(self, node: Json, at: KeyedPath, state: State) -> None:
        if (value := self._load(at + self._path, state)) is not None:
            put(node, self._path, value)

    def _save(self, value: Any, here: KeyedPath, state: State) -> None:
        impact = None if self._is_harmless(value) else self._impact
        if self._shape(value):
            state.keep(here, value, impact, self._why(state), self._overridden(value))
        elif impact:
            state.remark(here, impact, self._why(state), self._overridden(value))

    def _load(self, here: KeyedPath, state: State) -> Any:
        value = state.recall(here)
        return value if self._shape(value) else None

    def _why(self, state: State) -> str:
        return self._message

    def _overridden(self, value: Any) -> OverriddenField | None:
        return None


class Removed(_Exclusive):
    """A field that the new version lacks."""

    def __init__(
        self,
        path: str,
        shape: Shape = shapes.text,
        message: str = NO_PLACE,
        *,
        harmless: tuple[Any, ...] = (),
    ) -> None:
        """`harmless` values, like empty ones, ask for what the new version does anyway."""
        super().__init__(path, shape)
        self.old, self.up_trigger = self._path, self._path[0]
        self._message, self._is_harmless = message, shapes.one_of(*_EMPTY, *harmless)

    up, down = _Exclusive._leave, _Exclusive._arrive


class Ineffective(Removed):
    """A removed field that never had an effect."""

    _impact = Impact.WARNING

    def __init__(self, path: str, shape: Shape = shapes.text) -> None:
        message = "this never had an effect, and is left out"
        super().__init__(path, shape, message, harmless=(0, False))


class Override(Removed):
    """A removed field that took the place of a field in an object of another kind."""

    _impact = Impact.OVERRIDE

    def __init__(
        self, path: str, kind: str, field: str, spell: Callable[[str], Any] = lambda text: text
    ) -> None:
        """`spell` gives the value as the other object writes it."""
        super().__init__(path)
        self._kind, self._field, self._spell = kind, split(field), spell

    def _why(self, state: State) -> str:
        field = ".".join(self._field)
        return f"this overrode {field} of the {self._kind}, which alone counts in {state.target}"

    def _overridden(self, value: Any) -> OverriddenField:
        spelled = self._spell(value) if isinstance(value, str) else value
        return OverriddenField(self._kind, self._field, spelled)


class Added(_Exclusive):
    """A scalar that the old version lacks. An export may have it in upstream's annotation."""

    def __init__(self, path: str, shape: Shape, saved_as: Shape | None = None) -> None:
        super().__init__(path, shape)
        self.new, self.down_trigger, self.saved_as = self._path, self._path[0], saved_as or shape

    up, down = _Exclusive._arrive, _Exclusive._leave

    def _load(self, here: KeyedPath, state: State) -> Any:
        # Upstream passes our notes on without updating them, so its annotation is the newer.
        found = self._recall(here, state) if state.upstream is None else state.stored(here)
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
        state.mention(here, None if value == [] else Impact.LOST)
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
        state.mention(here, Impact.LOST)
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

    def __init__(self, name: str, *empty_forms: Json, in_new_version: bool) -> None:
        super().__init__(name, shapes.one_of(*empty_forms))
        self._in_new_version, self._is_harmless = in_new_version, self._shape
        self.up_trigger, self.down_trigger = (None, name) if in_new_version else (name, None)

    def up(self, node: Json, at: KeyedPath, state: State) -> None:
        (self._leave if state.going_up != self._in_new_version else self._arrive)(node, at, state)

    down = up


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
