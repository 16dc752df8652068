"""What a step is, and the steps that arrange others or move a field."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from keelhook.conversion.paths import Item, Json, Names, Path, Place, put, read, split, take
from keelhook.conversion.trip import Trip

#: For `wakes_up` and `wakes_down`: the step has work to do whichever fields are present.
ALWAYS = ""

Foreign = Iterator[tuple[Path, Path | None]]
_Plan = tuple[tuple[str, Callable[[Json, Place, Trip], None]], ...]


class Step:
    """One reversible difference between the versions.

    `up` and `down` edit `node`, a private shallow copy, and copy anything deeper first.
    """

    #: The field in v1beta1 and in v1beta2; empty where that version lacks it.
    old: Names = ()
    new: Names = ()
    #: With no notes to restore, the step runs only if this field is present. None is never.
    wakes_up: str | None = None
    wakes_down: str | None = None

    def up(self, node: Json, at: Place, trip: Trip) -> None:
        raise NotImplementedError

    def down(self, node: Json, at: Place, trip: Trip) -> None:
        raise NotImplementedError

    def rename(self, path: Path, going_up: bool) -> Path:
        source, target = (self.old, self.new) if going_up else (self.new, self.old)
        if source and target and path[: len(source)] == source:
            return target + path[len(source) :]
        return path

    def fields(self, is_new: bool) -> tuple[Names, ...]:
        """Those of the step's fields that the version has."""
        return (self.new if is_new else self.old,)

    def foreign_below(self, node: Json, at: Path, is_new: bool) -> Foreign:
        return iter(())

    def added(self) -> Iterator[tuple[Names, type]]:
        """The fields that only v1beta2 has, with their JSON types."""
        return iter(())


class Steps:
    """The steps for one mapping, in order going up and in reverse going down."""

    def __init__(self, *steps: Step) -> None:
        self._steps = steps
        up = [(step.wakes_up, step.up) for step in steps]
        down = [(step.wakes_down, step.down) for step in reversed(steps)]
        # Both are indexed by `going_up`.
        self._with_notes: list[_Plan] = [
            tuple((ALWAYS, run) for _, run in plan) for plan in (down, up)
        ]
        self._without_notes: list[_Plan] = [
            tuple((field, run) for field, run in plan if field is not None) for plan in (down, up)
        ]

    def can_act(self, going_up: bool) -> bool:
        return bool(self._without_notes[going_up])

    def run(self, node: Json, at: Place, trip: Trip) -> Json:
        node = dict(node)
        plans = self._with_notes if trip.incoming or trip.upstream else self._without_notes
        for field, run in plans[trip.going_up]:
            if field in node or not field:
                run(node, at, trip)
        return node

    def rename(self, path: Path, going_up: bool) -> Path:
        for step in self._steps if going_up else reversed(self._steps):
            path = step.rename(path, going_up)
        return path

    def foreign(self, node: Any, at: Path, is_new: bool) -> Foreign:
        if not isinstance(node, dict):
            return
        # status.conditions is moved in both versions, and is foreign to neither.
        moves = [step for step in self._steps if step.old != step.new]
        native = {field for step in moves for field in step.fields(is_new)}
        for step in self._steps:
            own, other = (step.new, step.old) if is_new else (step.old, step.new)
            if other not in {(), own, *native} and read(node, other) is not None:
                yield at + other, at + own if own else None
            yield from step.foreign_below(node, at, is_new)

    def added(self) -> Iterator[tuple[Names, type]]:
        for step in self._steps:
            yield from step.added()


class Within(Step):
    """Applies steps to the mapping at a dotted path. An absent one stays absent."""

    def __init__(self, path: str, *steps: Step) -> None:
        self._name, _, deeper = path.partition(".")
        self._steps = Steps(Within(deeper, *steps)) if deeper else Steps(*steps)
        self.wakes_up = self._name if self._steps.can_act(going_up=True) else None
        self.wakes_down = self._name if self._steps.can_act(going_up=False) else None

    def up(self, node: Json, at: Place, trip: Trip) -> None:
        name = self._name
        child = node.get(name)
        if isinstance(child, dict):
            node[name] = self._steps.run(child, (*at, name), trip)

    down = up

    def rename(self, path: Path, going_up: bool) -> Path:
        if path[:1] != (self._name,):
            return path
        return path[:1] + self._steps.rename(path[1:], going_up)

    def foreign_below(self, node: Json, at: Path, is_new: bool) -> Foreign:
        return self._steps.foreign(node.get(self._name), (*at, self._name), is_new)

    def added(self) -> Iterator[tuple[Names, type]]:
        return (((self._name, *path), kind) for path, kind in self._steps.added())


class Each(Step):
    """Applies steps to every item of a list, whose notes are filed under the item's `key`."""

    def __init__(self, name: str, key: str, *steps: Step) -> None:
        self._name, self._key, self._steps = name, key, Steps(*steps)
        self.wakes_up = name if self._steps.can_act(going_up=True) else None
        self.wakes_down = name if self._steps.can_act(going_up=False) else None

    def up(self, node: Json, at: Place, trip: Trip) -> None:
        items = node.get(self._name)
        if not isinstance(items, list):
            return
        node[self._name] = items = list(items)
        seen: Counter[str] = Counter()
        for index, item in enumerate(items):
            if isinstance(item, dict):
                key = item.get(self._key)
                key = key if isinstance(key, str) else ""
                here = (*at, self._name, Item(index, key, seen[key]))
                items[index] = self._steps.run(item, here, trip)
                seen[key] += 1

    down = up

    def rename(self, path: Path, going_up: bool) -> Path:
        if path[:1] != (self._name,):
            return path
        return path[:2] + self._steps.rename(path[2:], going_up)

    def foreign_below(self, node: Json, at: Path, is_new: bool) -> Foreign:
        items = node.get(self._name)
        for index, item in enumerate(items if isinstance(items, list) else ()):
            yield from self._steps.foreign(item, (*at, self._name, index), is_new)


class Move(Step):
    """The same value under another name, or at another depth."""

    def __init__(self, path: str, *, to: str) -> None:
        self.old, self.new = split(path), split(to)
        self.wakes_up, self.wakes_down = self.old[0], self.new[0]

    def up(self, node: Json, at: Place, trip: Trip) -> None:
        if (value := take(node, self.old)) is not None:
            put(node, self.new, value)

    def down(self, node: Json, at: Place, trip: Trip) -> None:
        if (value := take(node, self.new)) is not None:
            put(node, self.old, value)
