"""Steps that leave out or fill in what Cluster API's own converter does. They write no notes."""

from collections.abc import Callable
from copy import copy
from typing import Any

from keelhook.conversion import shapes
from keelhook.conversion.declarations import Limit
from keelhook.conversion.remarks import Impact, Setting
from keelhook.conversion.steps.base import ALWAYS, Step
from keelhook.conversion.steps.state import State
from keelhook.objects.paths import Json, KeyedPath, put, read, split, take
from keelhook.objects.variables import holds_variable

#: No schema nests its fields this deep.
_DEEPEST_FIELD = 24


class Omit(Step):
    """A false or 0 that Go cannot tell from absent in v1beta1, and so leaves out of v1beta2.

    It stays if upstream's annotation shows that the stored object has it. In a patch it becomes
    null, which removes whatever value the base has.
    """

    def __init__(self, name: str, zero: Any = False) -> None:
        self._name, self._zero, self._is_zero = name, zero, shapes.one_of(zero)
        self.old = self.new = (name,)
        self.up_trigger = self.down_trigger = name

    def up(self, node: Json, at: KeyedPath, state: State) -> None:
        value, here = node.get(self._name), (*at, self._name)
        if value is None or self._is_zero(value):
            if self._is_zero(state.stored(here)):
                node[self._name] = copy(self._zero)
            elif state.is_whole(at) or value == {}:
                node.pop(self._name, None)
            elif value is not None:
                node[self._name] = None
        elif self._zero is False and holds_variable(value):
            message = "where this is false, leave the field out, as the stored object does"
            state.remark(here, Impact.WARNING, message)

    def down(self, node: Json, at: KeyedPath, state: State) -> None:
        if self._zero is False and node.get(self._name) is False and state.is_whole(at):
            del node[self._name]


class Prune(Step):
    """Leaves out each null, "", [] and {} below here, from the inside out, as Go does.

    An exception is a field's name, or `parent.name`, in which the items of a list do not count.
    """

    up_trigger = ALWAYS

    def __init__(
        self,
        *,
        verbatim: tuple[str, ...] = (),
        user_data: tuple[str, ...] = (),
        may_be_empty: tuple[str, ...] = (),
    ) -> None:
        """Fields that are `verbatim` are not touched. `user_data` goes if empty, or stays whole."""
        self._verbatim = frozenset(verbatim)
        self._not_entered = frozenset(user_data)
        self._may_be_empty = frozenset(may_be_empty)

    def up(self, node: Json, at: KeyedPath, state: State) -> None:
        pruned = self._pruned(node, "", state.is_whole(at), _DEEPEST_FIELD)
        node.clear()
        node.update(pruned)

    def down(self, node: Json, at: KeyedPath, state: State) -> None:
        pass

    def _pruned(self, node: Any, parent: str, is_whole: bool, depth: int) -> Any:
        if isinstance(node, list) and depth:
            return [self._pruned(item, parent, True, depth - 1) for item in node]
        if not (isinstance(node, dict) and depth):
            return node
        result = {}
        for name, value in node.items():
            names = (name, f"{parent}.{name}")
            if not self._verbatim.isdisjoint(names):
                result[name] = value
                continue
            if self._not_entered.isdisjoint(names):
                value = self._pruned(value, name, is_whole, depth - 1)
            has_meaning = value not in ("", [], {}) or not self._may_be_empty.isdisjoint(names)
            if value is not None and has_meaning:
                result[name] = value
            elif not is_whole and value != {}:
                # In a patch, anything but a mapping replaces what the base has.
                result[name] = None
        return result


class WarnIfEmpty(Step):
    """A block whose mere presence meant something, and which `Prune` will leave out."""

    def __init__(self, name: str, message: str) -> None:
        self._name = self.up_trigger = name
        self._message = message

    def up(self, node: Json, at: KeyedPath, state: State) -> None:
        if node.get(self._name) == {} and state.is_whole(at):
            state.remark((*at, self._name), Impact.WARNING, self._message)

    def down(self, node: Json, at: KeyedPath, state: State) -> None:
        pass


class Fill(Step):
    """A field that one version requires, and the value that its absence meant in the other."""

    def __init__(
        self, name: str, value: Any, *, going_up: bool = True, needs_sibling: bool = False
    ) -> None:
        """With `needs_sibling`, a block that holds nothing else is not filled, and can go."""
        self._name, self._value = name, value
        self._going_up, self._needs_sibling = going_up, needs_sibling
        self.old = self.new = (name,)
        self.up_trigger, self.down_trigger = (ALWAYS, None) if going_up else (None, ALWAYS)

    def up(self, node: Json, at: KeyedPath, state: State) -> None:
        is_missing = state.going_up == self._going_up and node.get(self._name) in (None, "")
        if is_missing and state.is_whole(at) and (not self._needs_sibling or _holds_value(node)):
            node[self._name] = copy(self._value)
            state.filled.append((*at, self._name))

    down = up


def _holds_value(node: Any, depth: int = _DEEPEST_FIELD) -> bool:
    if isinstance(node, dict) and depth:
        return any(_holds_value(child, depth - 1) for child in node.values())
    return node not in (None, "", [])


class Dropped(Step):
    """A field that v1beta2 lacks. A value that Go cannot tell from absent goes without a word."""

    def __init__(self, path: str, impact: Impact, message: str) -> None:
        self.old = split(path)
        self.up_trigger = self.old[0]
        self._impact, self._message = impact, message

    def up(self, node: Json, at: KeyedPath, state: State) -> None:
        if value := take(node, self.old):
            state.remark(at + self.old, self._impact, self._message, self._setting(value))

    def down(self, node: Json, at: KeyedPath, state: State) -> None:
        pass

    def _setting(self, value: Any) -> Setting | None:
        return None


class Ineffective(Dropped):
    """A dropped field that never had an effect."""

    def __init__(self, path: str) -> None:
        super().__init__(path, Impact.WARNING, "this never had an effect, and is left out")


class Override(Dropped):
    """A dropped field that took the place of a field in an object of another kind."""

    def __init__(
        self, path: str, kind: str, field: str, spell: Callable[[str], Any] = lambda text: text
    ) -> None:
        """`spell` gives the value as the other object writes it."""
        message = f"this overrode {field} of the {kind}, which alone counts in v1beta2"
        super().__init__(path, Impact.OVERRIDE, message)
        self._kind, self._field, self._spell = kind, split(field), spell

    def _setting(self, value: Any) -> Setting:
        spelled = self._spell(value) if isinstance(value, str) else value
        return Setting(self._kind, self._field, spelled)


class NewSeconds(Step):
    """A number of seconds that v1beta1 lacks. An export has it in upstream's annotation."""

    def __init__(self, path: str) -> None:
        self.new = split(path)
        self.down_trigger = self.new[0]
        self.limit, self.saved_as = Limit(0), shapes.int32

    def up(self, node: Json, at: KeyedPath, state: State) -> None:
        value = state.stored(at + self.new)
        if shapes.int32(value) and read(node, self.new) is None:
            put(node, self.new, value)

    def down(self, node: Json, at: KeyedPath, state: State) -> None:
        if take(node, self.new) is not None:
            state.remark(at + self.new, Impact.LOST, "v1beta1 has no such field")
