"""What a step is, and how a sequence of them runs."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Self

from keelhook.conversion.declarations import Limit
from keelhook.conversion.shapes import Shape
from keelhook.conversion.steps.state import State
from keelhook.objects.paths import Json, KeyedPath, Names, Path, read, split, with_value

#: For `up_trigger` and `down_trigger`: the step has work to do whichever fields are present.
ALWAYS = ""

Foreign = Iterator[tuple[Path, Path | None]]
_Sequence = tuple[tuple[str, Callable[[Json, KeyedPath, State], None]], ...]


class Declaration(NamedTuple):
    """A field in each version, empty where that version lacks it, and the step that knows it."""

    old: Names
    new: Names
    step: "Step"


class Step:
    """One reversible difference between the versions.

    `up` and `down` edit `node`, a private shallow copy, and copy anything deeper first.
    """

    #: The field in the old version and in the new; empty where that version lacks it.
    old: Names = ()
    new: Names = ()
    #: What the new version's schema asks of the field, and what the old one's does.
    limit: Limit | None = None
    old_limit: Limit | None = None
    #: For a list in which the new version forbids repeats: the item's key, or "" for a set.
    unique_by: str | None = None
    #: For a list of blocks: the field by which notes find an item.
    item_key: str | None = None
    #: For a field that only the new version has: what upstream's annotation may hold for it.
    saved_as: Shape | None = None
    #: True for a step that gives the value another type or form.
    reshapes = False
    #: False for a step that only declares limits, which is never run.
    converts = True
    #: True for a step that takes a value to another place, and does not change it.
    only_moves = False
    #: With no notes to restore, the step runs only if this field is present. None is never.
    up_trigger: str | None = None
    down_trigger: str | None = None

    @property
    def is_renaming(self) -> bool:
        return bool(self.old and self.new) and self.old != self.new

    def limited(self, limit: Limit | None) -> Self:
        """Declares what the new version's schema asks of this step's field."""
        self.limit = limit
        return self

    def up(self, node: Json, at: KeyedPath, state: State) -> None:
        raise NotImplementedError

    def down(self, node: Json, at: KeyedPath, state: State) -> None:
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

    def declarations(self) -> Iterator[Declaration]:
        is_limited = self.limit or self.old_limit or self.unique_by is not None
        if is_limited or self.reshapes or self.old != self.new:
            yield Declaration(self.old, self.new, self)


class Steps:
    """The steps for one mapping, in order going up and in reverse going down."""

    def __init__(self, *steps: Step) -> None:
        self._steps = steps
        self._acting = acting = [step for step in steps if step.converts]
        self.converts = bool(acting)
        up = [(step.up_trigger, step.up) for step in acting]
        down = [(step.down_trigger, step.down) for step in reversed(acting)]
        # Both are indexed by `going_up`.
        self._with_notes: list[_Sequence] = [
            tuple((ALWAYS, run) for _, run in plan) for plan in (down, up)
        ]
        self._without_notes: list[_Sequence] = [
            tuple((field, run) for field, run in plan if field is not None) for plan in (down, up)
        ]

    def can_act(self, going_up: bool) -> bool:
        return bool(self._without_notes[going_up])

    def run(self, node: Json, at: KeyedPath, state: State) -> Json:
        node = dict(node)
        plans = self._with_notes if state.incoming or state.upstream else self._without_notes
        for field, run in plans[state.going_up]:
            if field in node or not field:
                run(node, at, state)
        return node

    def rename(self, path: Path, going_up: bool) -> Path:
        for step in self._acting if going_up else reversed(self._acting):
            path = step.rename(path, going_up)
        return path

    def foreign(self, node: Any, at: Path, is_new: bool) -> Foreign:
        return _foreign(self._acting, node, at, is_new)

    def declarations(self, *parent: str) -> Iterator[Declaration]:
        """With each path as its version spells it, though other steps move the field."""
        for position, step in enumerate(self._steps):
            earlier, later = Steps(*self._steps[:position]), Steps(*self._steps[position + 1 :])
            for each in step.declarations():
                old = each.old and (*parent, *map(str, earlier.rename(each.old, going_up=False)))
                new = each.new and (*parent, *map(str, later.rename(each.new, going_up=True)))
                yield Declaration(old, new, each.step)


def _foreign(steps: list[Step], node: Any, at: Path, is_new: bool) -> Foreign:
    if not isinstance(node, dict):
        return
    # status.conditions is moved in both versions, and is foreign to neither.
    native = {field for step in steps if step.old != step.new for field in step.fields(is_new)}
    for position, step in enumerate(steps):
        own, other = (step.new, step.old) if is_new else (step.old, step.new)
        if other not in {(), own, *native} and read(node, other) is not None:
            yield at + other, at + own if own else None
        yield from step.foreign_below(node, at, is_new)
        if is_new and step.only_moves and isinstance(block := read(node, own), dict | list):
            # The earlier steps know this block by its old name.
            for path, successor in _foreign(
                steps[:position], with_value({}, other, block), (), True
            ):
                if len(path) > len(other):
                    yield (
                        at + step.rename(path, True),
                        successor and at + step.rename(successor, True),
                    )


class Limited(Step):
    """A field that passes through as it is, though one version's schema asks more of it."""

    converts = False

    def __init__(
        self,
        path: str,
        limit: Limit | None = None,
        *,
        old_limit: Limit | None = None,
        unique_by: str | None = None,
    ) -> None:
        self.old = self.new = split(path)
        self.limit, self.old_limit, self.unique_by = limit, old_limit, unique_by
