"""Steps for a field that the cluster filled from another one. Going down they do nothing."""

from collections.abc import Iterator
from typing import Any

from keelhook.conversion.remarks import Impact
from keelhook.conversion.steps.base import Declaration, Foreign, Step, Steps
from keelhook.conversion.steps.state import State
from keelhook.objects.paths import Json, KeyedPath, Names, Path, put, read, same, split, take
from keelhook.objects.variables import holds_variable


class Fallback(Step):
    """An older place for a field, which counts only while the usual place is not set.

    Put it before the steps for the usual place. Its own steps take it to the new version.
    """

    def __init__(self, name: str, *steps: Step, of: str, set_by: str | None = None) -> None:
        """`set_by`: for a block, the field without which it counts as not set."""
        self._name = self.up_trigger = name
        self._steps, self._usual = Steps(*steps), split(of)
        self._set_by = (set_by,) if set_by else ()

    def up(self, node: Json, at: KeyedPath, state: State) -> None:
        # If a variable stands for the block, nobody can tell yet which of the two counts.
        if self._name not in node or holds_variable(read(node, self._usual[:-1])):
            return
        value, usual = node[self._name], read(node, self._usual)
        if self._is_set(usual):
            del node[self._name]
            if value and not same(value, usual):
                message = f"this is left out, since {'.'.join(self._usual)} overrides it"
                state.remark((*at, self._name), Impact.WARNING, message)
            return
        if value and take(node, self._usual):
            message = f"this is incomplete, so {self._name} takes its place"
            state.remark(at + self._usual, Impact.WARNING, message)
        converted = self._steps.run(node, at, state)
        node.clear()
        node.update(converted)

    def down(self, node: Json, at: KeyedPath, state: State) -> None:
        pass

    def rename(self, path: Path, going_up: bool) -> Path:
        return self._steps.rename(path, going_up) if going_up else path

    def declarations(self) -> Iterator[Declaration]:
        return self._steps.declarations()

    def foreign_below(self, node: Json, at: Path, is_new: bool) -> Foreign:
        if is_new and node.get(self._name) is not None:
            yield (*at, self._name), at + self.rename((self._name,), going_up=True)

    def _is_set(self, value: Any) -> bool:
        return holds_variable(value) or read(value, self._set_by) not in (None, "")


class CopyOf(Step):
    """A field that the old version lacks, and whose value it kept in a place that stays."""

    def __init__(self, source: Names, *, to: str) -> None:
        self._source, self.new = source, split(to)
        self.up_trigger, self.down_trigger = source[0], self.new[0]

    def up(self, node: Json, at: KeyedPath, state: State) -> None:
        if value := read(node, self._source):
            put(node, self.new, value)

    def down(self, node: Json, at: KeyedPath, state: State) -> None:
        if take(node, self.new) not in (None, read(node, self._source)):
            state.remark(at + self.new, Impact.LOST)
