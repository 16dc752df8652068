"""Steps for a value that both versions have, but spell differently. None stands for absent."""

from collections.abc import Callable, Iterator
from copy import copy
from typing import Any

from keelhook.conversion import shapes
from keelhook.conversion.notes import NO_NOTE
from keelhook.conversion.remarks import Impact
from keelhook.conversion.shapes import Shape
from keelhook.conversion.steps.base import ALWAYS, Declaration, Step
from keelhook.conversion.steps.state import State
from keelhook.objects.paths import Json, KeyedPath, Names, Path
from keelhook.objects.variables import holds_variable

#: No schema nests its fields this deep.
_DEEPEST_FIELD = 24


class Respell(Step):
    """Converts one value, and notes it where the way back would give another.

    A note is restored only while it still converts to what the object holds. So an edit always
    wins, and a forged note can change a spelling but never a meaning.
    """

    def __init__(self, name: str, shape: Shape, *, filler: Any = None, default: Any = None) -> None:
        """`filler` goes where v1beta1 requires the field. `default` is the v1beta2 schema's."""
        self._name = name
        self.old = self.new = (name,)
        self._shape, self._filler, self._default = shape, filler, default
        # The API server fills in the default behind our back, which is not an edit.
        absent_forms = [] if default is None else [default]
        if filler == {}:  # Unlike "" and 0, v1beta2 can hold this filler too.
            absent_forms.append({})
        self._means_absent = shapes.one_of(*absent_forms)
        self.up_trigger = name if filler is None else ALWAYS
        self.down_trigger = None if filler is None else ALWAYS

    def to_new(self, value: Any) -> Any:
        raise NotImplementedError

    def to_old(self, value: Any) -> Any:
        return copy(self._filler) if value is None else value

    def loses(self, value: Any) -> bool:
        """Whether `to_new` drops more than a spelling."""
        return False

    def up(self, node: Json, at: KeyedPath, state: State) -> None:
        value = node.get(self._name)
        result = self.to_new(value)
        if result is None and (value is not None or self.up_trigger == ALWAYS):
            noted = state.recall(at + self.old)
            result = noted if self._means_absent(noted) else None
            will_be_defaulted = self._default is not None
        else:
            will_be_defaulted = False
        if will_be_defaulted or self.to_old(result) != value:
            self._keep(value, at + self.old, state)
        _replace(node, self._name, result)

    def down(self, node: Json, at: KeyedPath, state: State) -> None:
        value = node.get(self._name)
        if value is None and state.partial and not state.is_whole(at):
            return
        result = self.to_old(value)
        noted = state.recall(at + self.old)
        if noted is not NO_NOTE and self._still_true(noted, value):
            result = noted
        elif value is None and result is not None:
            state.filled.append(at + self.old)
        if value is not None and self.to_new(result) is None:
            if self._means_absent(value):
                state.keep(at + self.old, value)
            elif result is None:
                state.remark(at + self.old, Impact.LOST)
        _replace(node, self._name, result)

    def _keep(self, value: Any, here: KeyedPath, state: State) -> None:
        if value is None or self._shape(value):
            state.keep(here, value, Impact.LOST if value and self.loses(value) else None)
        else:
            state.remark(here, Impact.LOST)

    def _still_true(self, noted: Any, value: Any) -> bool:
        if not (self.up_trigger == ALWAYS if noted is None else self._shape(noted)):
            return False
        meaning = self.to_new(noted)
        return meaning == value or (meaning is None and self._means_absent(value))


def _replace(node: Json, name: str, value: Any) -> None:
    if value is not None:
        node[name] = value
    elif node.get(name) is not None:
        del node[name]


class Unset(Respell):
    """An empty value that takes more than the zero rule, since one version puts another in.

    Either the old version requires the field, or the new one has a default for it.
    """

    def __init__(
        self, name: str, empty: Any = "", *, required: bool = False, default: Any = None
    ) -> None:
        self._empty = empty
        filler = empty if required else None
        super().__init__(name, shapes.one_of(empty), filler=filler, default=default)

    def to_new(self, value: Any) -> Any:
        return None if value == self._empty else value


class NewDefault(Unset):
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

    def __init__(self, name: str, *, required: bool = False, default: Any = None) -> None:
        """With `required` or `default`, 0 is treated as by `Unset`."""
        super().__init__(name, shapes.int64, filler=0 if required else None, default=default)
        self._omit_zero = required or default is not None

    def to_new(self, value: Any) -> Any:
        if shapes.integer(value) and (self.loses(value) or (self._omit_zero and value == 0)):
            return None
        return value

    def loses(self, value: Any) -> bool:
        return not shapes.int32(value)


class Set(Respell):
    """A list of strings in which v1beta2 forbids repeats."""

    unique_by = ""

    def __init__(self, name: str) -> None:
        super().__init__(name, shapes.texts)

    def to_new(self, value: Any) -> Any:
        return list(dict.fromkeys(value)) if shapes.texts(value) else value


class Canonical(Step):
    """A value that Go reads and writes again, such as a duration."""

    def __init__(
        self, name: str, spell: Callable[[Any], str | None], *, if_variable: str | None = None
    ) -> None:
        """`spell` gives None for what it cannot read. `if_variable` warns where spelling counts."""
        self._name = self.up_trigger = name
        self._spell, self._if_variable = spell, if_variable

    def up(self, node: Json, at: KeyedPath, state: State) -> None:
        if (spelled := self._spell(node.get(self._name))) is not None:
            node[self._name] = spelled
        elif self._if_variable and holds_variable(node.get(self._name)):
            state.remark((*at, self._name), Impact.WARNING, self._if_variable)

    def down(self, node: Json, at: KeyedPath, state: State) -> None:
        pass


class Negation(Step):
    """v1beta1 has a flag and its deprecated opposite. v1beta2 keeps the flag, which wins."""

    def __init__(self, name: str, *, of: str) -> None:
        self._opposite, self._flag = name, of
        self.old, self.new = (name,), (of,)
        self.up_trigger, self.down_trigger = ALWAYS, of
        self._shape = shapes.record(**{name: shapes.flag, of: shapes.flag})

    def up(self, node: Json, at: KeyedPath, state: State) -> None:
        opposite = node.get(self._opposite)
        if opposite is not None and not shapes.flag(opposite) and state.leaves_unread(opposite):
            message = f"its value is not known; write the opposite in {self._flag}"
            state.remark(at + self.old, Impact.BY_HAND, message)
            return
        pair = {name: node[name] for name in self.old + self.new if node.get(name) is not None}
        node.pop(self._opposite, None)
        if (meaning := self._meaning(pair)) is not None:
            node[self._flag] = meaning
        if not self._shape(pair):
            if self._opposite in pair:
                state.remark(at + self.old, Impact.LOST)
        elif pair and pair != {self._flag: meaning, self._opposite: not meaning}:
            state.keep(at + self.old, pair, Impact.LOST if opposite == meaning else None)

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
            state.filled.append(at + self.old)

    def rename(self, path: Path, going_up: bool) -> Path:
        return super().rename(path, going_up) if going_up else path

    def declarations(self) -> Iterator[Declaration]:
        yield Declaration(self.old, (), self)

    def fields(self, is_new: bool) -> tuple[Names, ...]:
        return (self.new,) if is_new else (self.old, self.new)

    def _meaning(self, pair: Json) -> Any:
        opposite = pair.get(self._opposite)
        return pair.get(self._flag, not opposite if shapes.flag(opposite) else None)


class Fill(Step):
    """A field that one version must have, and the value that its absence meant in the other.

    A note says which version had left the field out, so that it comes back left out.
    """

    up_trigger = down_trigger = ALWAYS

    def __init__(
        self, name: str, value: Any, *, going_up: bool = True, needs_sibling: bool | str = False
    ) -> None:
        """`needs_sibling`: the block is filled only if it has that field, or any, with a value."""
        self._name, self._value, self._is_filler = name, value, shapes.one_of(value)
        self._going_up, self._needs_sibling = going_up, needs_sibling
        self.old = self.new = (name,)

    def up(self, node: Json, at: KeyedPath, state: State) -> None:
        here, value = (*at, self._name), node.get(self._name)
        sibling = self._needs_sibling
        if sibling and not _holds_value(node if sibling is True else node.get(sibling)):
            return
        if state.going_up != self._going_up:
            if value is None:
                state.keep(here, None)
            elif self._is_filler(value) and state.recall(here) is None:
                del node[self._name]
            return
        is_missing = value is None or (value == "" and not self._is_filler(value))
        if is_missing and state.is_whole(at) and state.recall(here) is not None:
            node[self._name] = copy(self._value)
            state.keep(here, None)
            state.filled.append(here)

    down = up


def _holds_value(node: Any, depth: int = _DEEPEST_FIELD) -> bool:
    if isinstance(node, dict) and depth:
        return any(_holds_value(child, depth - 1) for child in node.values())
    return node not in (None, "", [])


class WarnIfEmpty(Step):
    """A block whose mere presence meant something, and which the zero rule will leave out."""

    def __init__(self, name: str, message: str) -> None:
        self._name = self.up_trigger = name
        self._message = message

    def up(self, node: Json, at: KeyedPath, state: State) -> None:
        if node.get(self._name) == {} and state.is_whole(at):
            state.remark((*at, self._name), Impact.WARNING, self._message)

    def down(self, node: Json, at: KeyedPath, state: State) -> None:
        pass


class WarnIfAbsent(Step):
    """A field that both versions require, and that files often lack all the same."""

    up_trigger = ALWAYS

    def __init__(self, name: str, message: str) -> None:
        self._name, self._message = name, message

    def up(self, node: Json, at: KeyedPath, state: State) -> None:
        if node.get(self._name) is None and state.is_whole(at):
            state.remark(at, Impact.WARNING, self._message)

    def down(self, node: Json, at: KeyedPath, state: State) -> None:
        pass
