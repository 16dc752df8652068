"""A table for a kind whose own converter stays in charge in a cluster."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from keelhook.conversion import upstream
from keelhook.conversion.field_tree import find
from keelhook.conversion.notes import UPSTREAM, decode, fit
from keelhook.conversion.remarks import Impact, Remark
from keelhook.conversion.steps.base import Step
from keelhook.conversion.steps.state import State
from keelhook.conversion.table import Api, Converted, Table
from keelhook.objects.paths import (
    ABSENT,
    Json,
    KeyedPath,
    Names,
    Path,
    path_of,
    pattern_of,
    put,
    read,
    take,
    with_value,
)
from keelhook.objects.variables import holds_variable

_ANNOTATIONS = ("metadata", "annotations")


class Write(NamedTuple):
    #: In the target version. "-" is the end of a list, as in a JSON patch.
    path: Path
    #: ABSENT where the target version says the same by leaving the field out.
    value: Any
    #: The target version requires this beside the other writes. Keep a value that is there.
    is_filler: bool = False


class ConvertedField(NamedTuple):
    #: Empty for a field that the target version lacks.
    writes: list[Write]
    remarks: list[Remark]


class SpecTable(Table):
    """Converts the spec to what the cluster stores, and leaves the status out.

    It writes no notes, since the cluster's converter would never remove them. What the target
    version cannot hold is in `Converted.remarks`.
    """

    def __init__(self, api: Api, kind: str, *steps: Step) -> None:
        super().__init__(api, kind, *steps, upstream_needs={})

    def convert(
        self, obj: Json, api_version: str, *, notes: bool = True, partial: bool = False
    ) -> Converted:
        """As `Table.convert`, but the only note is upstream's annotation for v1beta2's own fields.

        With `partial`, `obj` is a merge patch: a null moves with its field, and a value that the
        new version leaves out becomes null.
        """
        going_up = self._is_new(api_version)
        if self._is_new(obj.get("apiVersion")) == going_up:
            return Converted(obj, [], 0)
        result, state = self._run(obj, going_up, partial)
        result["apiVersion"] = api_version
        if result.pop("status", None):
            message = "the status is left out; the controllers write it"
            state.remark(("status",), Impact.WARNING, message)
        if read(result, (*_ANNOTATIONS, UPSTREAM)) is not None:
            take(result, (*_ANNOTATIONS, UPSTREAM))
            result.setdefault("metadata", {})
        if notes and not going_up:
            self._annotate(result, obj)
        remarks = self._remarks(obj, state)
        kept: list[Any] = [(each.path, each.impact is not Impact.WARNING) for each in remarks]
        return Converted(result, kept, 0, remarks=remarks)

    def convert_field(self, path: Path, value: Any, api_version: str) -> ConvertedField:
        """What setting `path` of the other version to `value` amounts to in `api_version`.

        An item of a list is an int or "-", and keeps its place. The parents of a write may be
        missing from a converted object, since empty ones are left out.
        """
        going_up = self._is_new(api_version)
        items = [part for part in path if part == "-" or isinstance(part, int)]
        source = tuple(0 if part in items else part for part in path)
        obj = with_value({}, source, value)
        result, state = self._run(obj, going_up, partial=False)
        target = self._steps.rename(source, going_up)
        fillers = {path_of(place) for place in state.filled}
        fillers = {self._steps.rename(each, True) for each in fillers} if going_up else fillers
        writes = [Write(at, new, at in fillers) for at, new in _writes(result, (), target)]
        if all(each.is_filler for each in writes):
            writes = [] if self._is_dropped(source, going_up) else [Write(target, ABSENT)]
        return ConvertedField(
            [each._replace(path=_with_items(each.path, items)) for each in writes],
            [it._replace(path=_with_items(it.path, items)) for it in self._remarks(obj, state)],
        )

    def _run(self, obj: Json, going_up: bool, partial: bool) -> tuple[Json, State]:
        saved = decode(read(obj, (*_ANNOTATIONS, UPSTREAM))) if going_up else None
        saved = saved if isinstance(saved, dict) else None
        state = State(*self._directions[going_up], going_up, {}, saved, partial)
        state.namespace = read(obj, ("metadata", "namespace"))
        state.rename = self._steps.rename
        return self._steps.run(obj, (), state), state

    def _annotate(self, result: Json, obj: Json) -> None:
        others = read(result, _ANNOTATIONS) or {}
        if isinstance(others, dict) and isinstance(result.get("metadata", {}), dict):
            added, _ = fit({}, upstream.annotation_for(obj, self._saved_for_upstream), others)
            if added:
                put(result, _ANNOTATIONS, others | added)

    def _remarks(self, obj: Json, state: State) -> list[Remark]:
        remarks = [
            each._replace(path=self._source_path(place, state)) for place, each in state.remarks
        ]
        message = f"its value is not known; what it stands for must have the form of {state.target}"
        for path, value in find(obj, *self._changed_blocks[state.going_up]):
            if holds_variable(value):
                remarks.append(Remark(path, Impact.BY_HAND, message))
        return remarks

    def _source_path(self, place: KeyedPath, state: State) -> Path:
        # Steps name a shared field as the old version does, whichever way they run.
        return path_of(place) if state.going_up else self._steps.rename(path_of(place), True)

    @cached_property
    def _changed_blocks(self) -> list[list[Names]]:
        """The parents of the fields that differ: going down, then going up."""
        return [
            sorted({each.path[:end] for each in differences for end in range(1, len(each.path))})
            for differences in self._differences
        ]

    def _is_dropped(self, path: Path, going_up: bool) -> bool:
        pattern = pattern_of(path)
        pairs = ((it.old, it.new) if going_up else (it.new, it.old) for it in self._of_spec)
        return any(own and not other and pattern[: len(own)] == own for own, other in pairs)


def _writes(node: Any, at: Path, target: Path) -> Iterator[tuple[Path, Any]]:
    """The value at `target` whole, and whatever went elsewhere field by field."""
    is_parent = len(at) < len(target) and target[: len(at)] == at
    if at != target and isinstance(node, dict) and (node or is_parent):
        for name, child in node.items():
            yield from _writes(child, (*at, name), target)
    elif is_parent and isinstance(node, list):
        if target[len(at)] == 0:
            yield from _writes(node[0], (*at, 0), target)
        else:
            yield from (((*at, "-"), item) for item in node)
    else:
        yield at, node


def _with_items(path: Path, items: list[str | int]) -> Path:
    remaining = iter(items)
    return tuple(next(remaining, part) if isinstance(part, int) else part for part in path)
