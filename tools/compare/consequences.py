"""What applying each difference does to a running cluster."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from keelhook.conversion import Registry, Table
from keelhook.objects.differences import FieldDifference, differences_of, pairs, set_at
from keelhook.objects.paths import ABSENT, Json, Path, pattern_of, same, value_at, walk
from keelhook.tools.compare.updates import UPDATES, Consequence, KindUpdates

_GRAVEST_FIRST = list(Consequence)


class JudgedDifference(NamedTuple):
    difference: FieldDifference
    consequence: Consequence
    #: The folder whose Kustomize build has it.
    build: str = ""


def compare_builds(
    old: Mapping[str, list[Json]], new: Mapping[str, list[Json]], registry: Registry
) -> list[JudgedDifference]:
    """Overlays repeat names, so each is held to the same folder of the other side."""
    if {""} in (set(old), set(new)):
        return compare(chain(*old.values()), [*chain(*new.values())], registry)
    return [
        each._replace(build=build)
        for build in sorted({*old, *new})
        for each in compare(old.get(build, []), new.get(build, []), registry)
    ]


def compare(old: Iterable[Json], new: Sequence[Json], registry: Registry) -> list[JudgedDifference]:
    """Of objects that are in their newest version."""
    in_classes = {*_templates_of_classes(new)}
    judged = []
    for before, after in pairs(old, new):
        for found in differences_of(before, after):
            consequence = _consequence(before, after, found.path, registry)
            is_in_class = (found.object.kind, found.object.name) in in_classes
            if consequence is Consequence.NEW_MACHINES and is_in_class:
                consequence = Consequence.REPLACES
            judged.append(JudgedDifference(found, consequence))
    return judged


def _templates_of_classes(objects: Iterable[Json]) -> Iterator[tuple[str, str]]:
    for obj in objects:
        for path, value in walk(obj) if obj["kind"] == "ClusterClass" else ():
            if path[-1:] == ("templateRef",) and isinstance(value, dict):
                yield str(value.get("kind")), str(value.get("name"))


def _consequence(old: Json, new: Json, at: Path, registry: Registry) -> Consequence:
    obj = old if new is ABSENT else new
    if (updates := UPDATES.get((obj["apiVersion"], obj["kind"]))) is None or at == ("apiVersion",):
        return Consequence.UNKNOWN
    if old is ABSENT:
        return Consequence.KEEPS
    if new is ABSENT:
        return Consequence.DELETES if updates.owns_machines else Consequence.UNKNOWN
    table = registry.find(obj["apiVersion"], obj["kind"])
    # A block that comes or goes may hold fields of every sort.
    before, after = _leaves(old, at), _leaves(new, at)
    consequences = (
        _of_field(updates, old, new, path)
        for path in before | after
        if not _is_same(updates, table, path, before.get(path, ABSENT), after.get(path, ABSENT))
    )
    return min(consequences, key=_GRAVEST_FIRST.index, default=Consequence.KEEPS)


def _leaves(obj: Json, at: Path) -> dict[Path, Any]:
    return {
        path: value
        for path, value in walk(value_at(obj, at), at)
        if not (value is None or value is ABSENT or (isinstance(value, dict | list) and value))
    }


def _is_same(updates: KindUpdates, table: Table | None, path: Path, old: Any, new: Any) -> bool:
    if old is not ABSENT and new is not ABSENT:
        return same(old, new)
    written = new if old is ABSENT else old
    if same(written, updates.defaults.get(pattern_of(path), ABSENT)):
        return True
    is_zero = any(same(written, zero) for zero in updates.idle_zeros)
    # An empty item or argument is something, and so is an empty list of taints.
    is_field = isinstance(path[-1], str) and path[-1] != "value"
    return is_zero and is_field and table is not None and table.omits_if_empty(path)


def _of_field(updates: KindUpdates, old: Json, new: Json, path: Path) -> Consequence:
    for pattern, consequence, applies in updates.edits:
        field = path[: len(pattern)]
        if pattern_of(field) == pattern and applies(set_at(old, field), set_at(new, field)):
            return consequence
    return Consequence.KEEPS
