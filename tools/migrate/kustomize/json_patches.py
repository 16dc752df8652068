"""JSON 6902 patches: each operation becomes those that do the same to the converted objects."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

from keelhook.conversion import Table
from keelhook.objects.paths import ABSENT, Json, Path, pattern_of, same, value_at
from keelhook.tools.migrate.classes import pointers
from keelhook.tools.migrate.classes.by_hand import ByHand
from keelhook.tools.migrate.classes.values import ValueConverter
from keelhook.tools.migrate.differences import is_inside_reworked
from keelhook.tools.migrate.kustomize import operations
from keelhook.tools.migrate.kustomize.merge_patches import Rewritten
from keelhook.tools.migrate.kustomize.objects import DoesNotApply, Effect, ObjectConverter, as_json
from keelhook.tools.migrate.migration import Migration
from keelhook.webhooks.model.wording import quote

#: How many of the objects are asked for a proposal, which must then suit all of them.
_PROPOSERS = 8
#: Kustomize 5.5 refuses an empty patch, and a controller's may be older than the one that proves.
_NO_CHANGE = {"op": "copy", "from": "/kind", "path": "/kind"}


def translate(
    patch: list[Any], effects: Sequence[Effect], objects: ObjectConverter
) -> Rewritten | None:
    """A patch that has each of these effects on the converted objects, if there is one."""
    run = objects.run
    table = next(filter(None, (run.table_for(effect.before) for effect in effects)), None)
    current, successors = [effect.before for effect in effects], []
    for operation in patch:
        steps = [
            Effect(obj, objects.derive(operations.apply(obj, [operation]), obj)) for obj in current
        ]
        current = [step.after for step in steps]
        proposals = _proposals(operation, steps[:_PROPOSERS], objects)
        chosen = next((each for each in proposals if _suits(each, steps, objects)), None)
        if chosen is None:
            return None
        successors.append(chosen)
    return _assembled(patch, successors, table, run)


def translate_alone(patch: list[Any], table: Table | None, objects: ObjectConverter) -> Rewritten:
    """With no regard to the objects. Operations in the target's form already are left alone."""
    successors = [
        objects.with_new_references(_alone(operation, table, objects.run) if table else [operation])
        for operation in patch
    ]
    return _assembled(patch, successors, table, objects.run)


def advice(old: list[Any], new: list[Any]) -> str:
    """The edit from one patch to the other, for a person to make."""
    gone, added = (
        [each for each in one if each not in other] for one, other in [(old, new), (new, old)]
    )
    paths = ", ".join(quote(value_at(each, ("path",))) for each in gone)
    return f"replace the operations on {paths} by {as_json(added)}"


def _suits(proposal: list[Json], steps: Sequence[Effect], objects: ObjectConverter) -> bool:
    try:
        return all(
            same(operations.apply(objects.convert(before), proposal), objects.convert(after))
            for before, after in steps
        )
    except DoesNotApply:
        return False


def _proposals(
    operation: Json, steps: Sequence[Effect], objects: ObjectConverter
) -> Iterator[list[Json]]:
    """The nearer to what was written, the earlier."""
    for step in steps:
        with contextlib.suppress(DoesNotApply):
            yield _relocated(operation, step, objects)
    yield [operation]
    for before, after in steps:
        yield list(operations.between(objects.convert(before), objects.convert(after)))


def _relocated(operation: Json, step: Effect, objects: ObjectConverter) -> list[Json]:
    """The same operation at the field's new path, and whatever else that leaves to do."""
    op, before, after = operation["op"], objects.convert(step.before), objects.convert(step.after)
    holder = step.before if op in ("remove", "test") else step.after
    path = _new_path(operations.resolve(operation["path"], step.before), holder, objects)
    new = operation | {"path": _spelled_like(operation["path"], path, step.before)}
    if op in ("move", "copy"):
        origin = operations.resolve(operation["from"], step.before)
        new["from"] = operations.spell(_new_path(origin, step.before, objects))
    elif op != "remove":
        new["value"] = value_at(objects.convert(holder), path)
    was_there = value_at(step.before, operations.resolve(operation["path"], step.before))
    if op == "replace" and value_at(before, path) is ABSENT and was_there is not ABSENT:
        new["op"] = "add"
    rest = list(operations.between(operations.apply(before, [new]), after))
    if any(f"{new['path']}/".startswith(f"{each['path']}/") for each in rest):
        raise DoesNotApply
    return [new, *rest]


def _new_path(path: Path, obj: Json, objects: ObjectConverter) -> Path:
    """Raises DoesNotApply for a field that is left out, or that is an item of a new list."""
    table = objects.run.table_for(obj)
    renamed = table.rename_path(path, objects.run.target_of(table)) if table else path
    if value_at(objects.convert(obj), renamed) is ABSENT:
        raise DoesNotApply
    return renamed


def _spelled_like(pointer: str, path: Path, obj: Json) -> str:
    if path == operations.resolve(pointer, obj):
        return pointer
    return operations.spell((*path[:-1], "-") if pointer.endswith("/-") else path)


def _alone(operation: Any, table: Table, run: Migration) -> list[Any]:
    if not isinstance(pointer := value_at(operation, ("path",)), str):
        return [operation]
    path, target = pointers.parse(pointer), run.target_of(table)
    if path[:1] != ("spec",):
        return [operation]
    values = ValueConverter(table, run.fresh(), [], path)
    if is_inside_reworked(table, path, target):
        names_entry = all(isinstance(part, str) for part in path[-2:])
        if not (run.going_up and names_entry):
            return [operation]
        if operation.get("op") != "add":
            # Only the base can tell where the entry is, so the build must fail until that is said.
            entry = f"{pointers.spell(path[:-1], like=pointer)}/INDEX_OF_{path[-1]}"
            is_keyed = pattern_of(table.rename_path(path[:-1], target)) in table.keyed_lists
            if is_keyed and not str(path[-1]).startswith("INDEX_OF_"):
                return [operation | {"path": entry + "/value" * ("value" in operation)}]
            return [operation]
    try:
        assignments = values.assignments(operation)
    except ByHand:
        return [operation]
    if any(each.path[-1] == "-" and each.source for each in assignments):
        assignments = [each for each in assignments if each.source]
    if "value" in operation and not all(each.source for each in assignments):
        return [operation | {"path": pointers.spell(values.renamed, like=pointer)}]
    return [
        operation
        | ({"op": "add"} if each.path[-1] == "-" else {})
        | {"path": pointers.spell(each.path, like=pointer), **each.source}
        for each in assignments
    ]


def _assembled(
    patch: list[Any], successors: list[list[Json]], table: Table | None, run: Migration
) -> Rewritten:
    result: list[Json] = []
    moves: dict[Path, Path] = {}
    warnings: list[str] = []
    for index, (old, new) in enumerate(zip(patch, successors, strict=True)):
        if new:
            # Its comments belong with the change, and not with a `test` that guards that.
            heir = int(len(new) > 1 and new[0]["op"] == "test" != old["op"])
            moves[index,] = (len(result) + heir,)
            for inner, destination in _moves_in_value(old, new[heir], table, run).items():
                moves[index, *inner] = (len(result) + heir, *destination)
            warnings += _new_parents(old, new, run)
        else:
            why = f"it would do nothing in {run.version}"
            warnings.append(f"the operation on {quote(old['path'])} is left out, since {why}")
        result += new
    if patch and not result:
        result = [{**_NO_CHANGE}]
        warnings.append("nothing is left of this patch but a filler, so its entry can be deleted")
    return Rewritten(result, moves, warnings)


def _new_parents(old: Any, new: list[Json], run: Migration) -> Iterator[str]:
    """An operation on one item or field may have to write the list or block that holds it."""
    if same([old], new) or not (
        old["path"].endswith("/-") or not isinstance(old.get("value"), dict | list)
    ):
        return
    for each in new:
        is_item = each["path"].endswith("/-") or each["path"].rpartition("/")[2].isdigit()
        if isinstance(each.get("value"), dict | list) and not is_item:
            yield (
                f"the base has no {each['path']} in {run.version}, so this now writes all of it; "
                "if the base gains one, add to it instead, or this will overwrite it"
            )


def _moves_in_value(old: Any, new: Json, table: Table | None, run: Migration) -> dict[Path, Path]:
    migration = run.fresh()
    if table and isinstance(value_at(old, ("value",)), dict | list) and not same(old, new):
        with contextlib.suppress(ByHand):
            ValueConverter(table, migration, [], pointers.parse(old["path"])).assignments(old)
    return migration.moves
