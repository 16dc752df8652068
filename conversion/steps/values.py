"""Steps for a value that both versions have, but spell differently. None stands for absent."""

from collections.abc import Iterator
from copy import copy
from typing import Any

from keelhook.conversion import shapes
from keelhook.conversion.declarations import Limit
from keelhook.conversion.notes import NO_NOTE
from keelhook.conversion.shapes import Shape
from keelhook.conversion.steps.base import ALWAYS, Declaration, Foreign, Limited, Step
from keelhook.conversion.steps.state import State
from keelhook.objects import durations
from keelhook.objects.paths import Json, KeyedPath, Names, Path


class Respell(Step):
    """Converts one value, and notes it where the way back would give another.

    A note is restored only while it still converts to what the object holds. So an edit always
    wins, and a forged note can change a spelling but never a meaning.
    """

    def __init__(
        self,
        name: str,
        shape: Shape,
        *,
        to: str | None = None,
        filler: Any = None,
        default: Any = None,
    ) -> None:
        """`filler` goes where v1beta1 requires the field. `default` is the v1beta2 schema's."""
        self._old_name, self._new_name = name, to or name
        self.old, self.new = (name,), (self._new_name,)
        self._shape, self._filler, self._default = shape, filler, default
        # The API server fills in the default behind our back, which is not an edit.
        absent_forms = [] if default is None else [default]
        if filler == {}:  # Unlike "" and 0, v1beta2 can hold this filler too.
            absent_forms.append({})
        self._means_absent = shapes.one_of(*absent_forms)
        self.up_trigger = name if filler is None else ALWAYS
        self.down_trigger = to if filler is None else ALWAYS

    def to_new(self, value: Any) -> Any:
        raise NotImplementedError

    def to_old(self, value: Any) -> Any:
        return copy(self._filler) if value is None else value

    def loses(self, value: Any) -> bool:
        """Whether `to_new` drops more than a spelling."""
        return False

    def up(self, node: Json, at: KeyedPath, state: State) -> None:
        value = node.get(self._old_name)
        result = self.to_new(value)
        if result is None and (value is not None or self.up_trigger == ALWAYS):
            noted = state.recall(at + self.old)
            result = noted if self._means_absent(noted) else None
            will_be_defaulted = self._default is not None
        else:
            will_be_defaulted = False
        if will_be_defaulted or self.to_old(result) != value:
            self._keep(value, at + self.old, state)
        _replace(node, self._old_name, self._new_name, result)

    def down(self, node: Json, at: KeyedPath, state: State) -> None:
        value = node.get(self._new_name)
        if value is None and state.partial and not state.is_whole(at):
            return
        result = self.to_old(value)
        noted = state.recall(at + self.old)
        if noted is not NO_NOTE and self._still_true(noted, value):
            result = noted
        if value is not None and self.to_new(result) is None:
            if self._means_absent(value):
                state.keep(at + self.old, value)
            elif result is None:
                state.report_lost(at + self.old)
        _replace(node, self._new_name, self._old_name, result)

    def _keep(self, value: Any, here: KeyedPath, state: State) -> None:
        if value is None or self._shape(value):
            state.keep(here, value, lost=value is not None and self.loses(value))
        else:
            state.report_lost(here)

    def _still_true(self, noted: Any, value: Any) -> bool:
        if not (self.up_trigger == ALWAYS if noted is None else self._shape(noted)):
            return False
        meaning = self.to_new(noted)
        return meaning == value or (meaning is None and self._means_absent(value))


def _replace(node: Json, name: str, new_name: str, value: Any) -> None:
    if name != new_name or (value is None and node.get(name) is not None):
        node.pop(name, None)
    if value is not None:
        node[new_name] = value


class OmitEmpty(Respell):
    """v1beta2 forbids the empty value, and leaves the field out instead."""

    def __init__(
        self, name: str, empty: Any = "", *, required: bool = False, default: Any = None
    ) -> None:
        """`required` is about v1beta1, which then gets the empty value as a filler."""
        self._empty = empty
        filler = empty if required else None
        super().__init__(name, shapes.one_of(empty), filler=filler, default=default)

    def to_new(self, value: Any) -> Any:
        return None if value == self._empty else value


class NewDefault(OmitEmpty):
    """An optional string that only v1beta2 defaults, inside a list that v1beta1 replaces whole.

    Left out, it reads back left out. Otherwise every identical apply would be a change.
    """

    def __init__(self, name: str, default: str) -> None:
        super().__init__(name, default=default)
        self.up_trigger = ALWAYS


class OmitBlank(Respell):
    """Go clients write an unset block with empty strings, where v1beta2 leaves it out."""

    def __init__(self, name: str, required: str, *others: str) -> None:
        self._required = required
        blank = dict.fromkeys((required, *others), shapes.one_of("", None))
        super().__init__(name, shapes.record(**blank))

    def to_new(self, value: Any) -> Any:
        is_blank = isinstance(value, dict) and value.get(self._required) == ""
        return None if is_blank and self._shape(value) else value


class Int32(Respell):
    """A number that no longer has 64 bits. One too large is left out, never wrapped."""

    def __init__(
        self, name: str, *, omit_zero: bool = False, required: bool = False, default: Any = None
    ) -> None:
        super().__init__(name, shapes.int64, filler=0 if required else None, default=default)
        self._omit_zero = omit_zero

    def to_new(self, value: Any) -> Any:
        if shapes.integer(value) and (self.loses(value) or (self._omit_zero and value == 0)):
            return None
        return value

    def loses(self, value: Any) -> bool:
        return not shapes.int32(value)


class Set(Respell):
    """A list of strings in which v1beta2 forbids repeats."""

    unique_by = ""

    def __init__(self, name: str, *, omit_empty: bool = False) -> None:
        super().__init__(name, shapes.texts)
        self._omit_empty = omit_empty

    def to_new(self, value: Any) -> Any:
        if not shapes.texts(value):
            return value
        return None if self._omit_empty and not value else list(dict.fromkeys(value))


class Seconds(Respell):
    """A Go duration that became whole seconds."""

    reshapes = True

    def __init__(self, name: str, *, to: str, default: int | None = None) -> None:
        super().__init__(name, shapes.text, to=to, default=default)

    def to_new(self, value: Any) -> Any:
        length = durations.parse(value) if isinstance(value, str) else None
        seconds = int(length or 0)
        return seconds if seconds and shapes.int32(seconds) else None

    def to_old(self, value: Any) -> Any:
        return durations.spell(value) if shapes.int64(value) else None

    def loses(self, value: Any) -> bool:
        return bool(value) and durations.parse(value) != (self.to_new(value) or 0)


class Reference(Respell):
    """An ObjectReference cut down to name and namespace.

    A uid describes one object, so the details must not outlive a change of either.
    """

    DETAILS = ("apiVersion", "kind", "uid", "resourceVersion", "fieldPath")
    _IDENTITY = ("name", "namespace")

    def __init__(self, name: str, *, required: bool = False) -> None:
        fields = dict.fromkeys(self._IDENTITY + self.DETAILS, shapes.text)
        super().__init__(name, shapes.record(**fields), filler={} if required else None)

    def declarations(self) -> Iterator[Declaration]:
        for name in self._IDENTITY:
            yield from Limited(f"{self._new_name}.{name}", Limit(1, 253)).declarations()
        for name in self.DETAILS:
            yield Declaration((*self.old, name), (), self)

    def to_new(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        reference = {
            name: field
            for name, field in value.items()
            if name not in self.DETAILS and (field != "" or name not in self._IDENTITY)
        }
        return None if reference == self._filler else reference

    def foreign_below(self, node: Json, at: Path, is_new: bool) -> Foreign:
        reference = node.get(self._new_name)
        if is_new and isinstance(reference, dict):
            yield from (
                ((*at, *self.new, name), None) for name in self.DETAILS if name in reference
            )

    def _keep(self, value: Any, here: KeyedPath, state: State) -> None:
        if value is None or self._shape(value):
            state.note(here, value)
        for name, field in (value or {}).items():
            if name in self.DETAILS or field == "":
                state.kept.append(((*here, name), bool(field)))


class Negation(Step):
    """v1beta1 has a flag and its deprecated opposite. v1beta2 keeps the flag, which wins."""

    def __init__(self, name: str, *, of: str) -> None:
        self._opposite, self._flag = name, of
        self.old, self.new = (name,), (of,)
        self.up_trigger, self.down_trigger = ALWAYS, of
        self._shape = shapes.record(**{name: shapes.flag, of: shapes.flag})

    def up(self, node: Json, at: KeyedPath, state: State) -> None:
        pair = {name: node[name] for name in self.old + self.new if node.get(name) is not None}
        node.pop(self._opposite, None)
        if (meaning := self._meaning(pair)) is not None:
            node[self._flag] = meaning
        if not self._shape(pair):
            if self._opposite in pair:
                state.report_lost(at + self.old)
        elif pair and pair != {self._flag: meaning, self._opposite: not meaning}:
            state.keep(at + self.old, pair, lost=pair.get(self._opposite) == meaning)

    def down(self, node: Json, at: KeyedPath, state: State) -> None:
        value = node.get(self._flag)
        if not shapes.flag(value):
            return
        noted = state.recall(at + self.old)
        if self._shape(noted) and self._meaning(noted) == value:
            del node[self._flag]
            node.update(noted)
        else:
            node[self._opposite] = not value

    def rename(self, path: Path, going_up: bool) -> Path:
        return super().rename(path, going_up) if going_up else path

    def declarations(self) -> Iterator[Declaration]:
        yield Declaration(self.old, (), self)

    def fields(self, is_new: bool) -> tuple[Names, ...]:
        return (self.new,) if is_new else (self.old, self.new)

    def _meaning(self, pair: Json) -> Any:
        opposite = pair.get(self._opposite)
        return pair.get(self._flag, not opposite if shapes.flag(opposite) else None)


class ExplicitZero(Step):
    """Go clients leave out a 0 or false in v1beta1, but v1beta2 controllers expect to find it.

    A note says which version had left the field out, so that it comes back left out.
    """

    def __init__(self, name: str, zero: int | bool) -> None:
        self._name, self._zero, self._is_zero = name, zero, shapes.one_of(zero)
        self.up_trigger = self.down_trigger = ALWAYS

    def up(self, node: Json, at: KeyedPath, state: State) -> None:
        here = (*at, self._name)
        if node.get(self._name) is None and state.is_whole(at) and state.recall(here) is not None:
            node[self._name] = self._zero
            state.keep(here, None)

    def down(self, node: Json, at: KeyedPath, state: State) -> None:
        here, value = (*at, self._name), node.get(self._name)
        if value is None:
            state.keep(here, None)
        elif self._is_zero(value) and state.recall(here) is None:
            del node[self._name]
