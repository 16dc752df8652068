"""Steps that arrange others or move a field."""

from collections.abc import Iterator

from keelhook.conversion.steps.base import Declaration, Foreign, Step, Steps
from keelhook.conversion.steps.state import State
from keelhook.objects.paths import ItemKey, Json, KeyedPath, Names, Path, put, split, take, value_at


class _Nested(Step):
    """Has steps for what lies at `inside`: a field, or with `*` each of its items."""

    def __init__(self, inside: Names, *steps: Step) -> None:
        self._name, self._inside, self._steps = inside[0], inside, Steps(*steps)
        self.converts = self._steps.converts
        self.up_trigger = self._name if self._steps.can_act(going_up=True) else None
        self.down_trigger = self._name if self._steps.can_act(going_up=False) else None

    def rename(self, path: Path, going_up: bool) -> Path:
        if path[:1] != (self._name,):
            return path
        depth = len(self._inside)
        return path[:depth] + self._steps.rename(path[depth:], going_up)

    def declarations(self) -> Iterator[Declaration]:
        return self._steps.declarations(*self._inside)


class Within(_Nested):
    """Applies steps to the mapping at a dotted path. An absent one stays absent."""

    def __init__(self, path: str, *steps: Step) -> None:
        name, _, deeper = path.partition(".")
        super().__init__((name,), *([Within(deeper, *steps)] if deeper else steps))

    def up(self, node: Json, at: KeyedPath, state: State) -> None:
        name = self._name
        child = node.get(name)
        if isinstance(child, dict):
            node[name] = self._steps.run(child, (*at, name), state)

    down = up

    def foreign_below(self, node: Json, at: Path, is_new: bool) -> Foreign:
        return self._steps.foreign(node.get(self._name), (*at, self._name), is_new)


class Each(_Nested):
    """Applies steps to every item of a list, whose notes are filed under the item's `key`."""

    def __init__(self, name: str, key: str, *steps: Step) -> None:
        super().__init__((name, "*"), *steps)
        self._key = self.item_key = key

    def up(self, node: Json, at: KeyedPath, state: State) -> None:
        items = node.get(self._name)
        if not isinstance(items, list):
            return
        node[self._name] = items = list(items)
        seen: dict[str, int] = {}
        for index, item in enumerate(items):
            if isinstance(item, dict):
                key = item.get(self._key)
                key = key if isinstance(key, str) else ""
                repeat = seen[key] = seen.get(key, -1) + 1
                here = (*at, self._name, ItemKey(index, key, repeat, self._key))
                items[index] = self._steps.run(item, here, state)

    down = up

    def declarations(self) -> Iterator[Declaration]:
        yield Declaration((self._name,), (self._name,), self)
        yield from super().declarations()

    def foreign_below(self, node: Json, at: Path, is_new: bool) -> Foreign:
        items = node.get(self._name)
        for index, item in enumerate(items if isinstance(items, list) else ()):
            yield from self._steps.foreign(item, (*at, self._name, index), is_new)


class Move(Step):
    """The same value under another name, or at another depth."""

    only_moves = True

    def __init__(self, path: str, *, to: str) -> None:
        self.old, self.new = split(path), split(to)
        self.up_trigger, self.down_trigger = self.old[0], self.new[0]

    def up(self, node: Json, at: KeyedPath, state: State) -> None:
        if state.partial:
            _move_null(node, self.old, self.new)
        if (value := take(node, self.old)) is not None:
            put(node, self.new, value)

    def down(self, node: Json, at: KeyedPath, state: State) -> None:
        if state.partial:
            _move_null(node, self.new, self.old)
        if (value := take(node, self.new)) is not None:
            put(node, self.old, value)


def _move_null(node: Json, source: Names, target: Names) -> None:
    """In a patch, null removes the field from the base."""
    if value_at(node, source) is None:
        take(node, source)
        put(node, target, None)
