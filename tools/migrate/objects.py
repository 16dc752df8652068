"""Converts one object, and says what that loses and what the target will refuse."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from keelhook.conversion import Table
from keelhook.conversion.remarks import NO_PLACE, Impact
from keelhook.objects.documents.document import FieldPath
from keelhook.objects.fields import Field
from keelhook.objects.paths import ABSENT, Json, same, value_at
from keelhook.objects.variables import holds_variable, is_unclosed_variable
from keelhook.tools.migrate.changed_defaults import changed_defaults
from keelhook.tools.migrate.migration import Migration, Outcome
from keelhook.webhooks.engine import Engine
from keelhook.webhooks.model.cluster import ObjectSet
from keelhook.webhooks.model.faults import Reason
from keelhook.webhooks.model.version_limits import limit_faults
from keelhook.webhooks.model.wording import quote

_OUTCOMES = {
    Impact.WARNING: Outcome.WARNING,
    Impact.LOST: Outcome.LOST,
    Impact.BY_HAND: Outcome.BY_HAND,
}
_built_in_engine = cache(Engine)


def convert_object(
    obj: Json, at: FieldPath, migration: Migration, engine: Engine | None = None
) -> Json:
    """`engine` says what the rules will deny. Without one, the built-in rules are asked."""
    table, earlier = _table_of(obj, migration), len(migration.problems)
    converted = convert_fields(obj, at, migration)
    # What is left to a person is not in its final form yet, so its refusal would be no news.
    told = {each.path for each in migration.problems[earlier:] if each.outcome is Outcome.BY_HAND}
    refusals = _refusals(table, converted, migration, engine or _built_in_engine())
    for path, message in () if migration.is_overlaid else refusals:
        where = (*at, *as_written(table, path, obj, converted))
        if where not in told:
            told.add(where)
            if is_unclosed_variable(value_at(converted, path)):
                # Like any variable, it says nothing about the value that the cluster will get.
                migration.report(Outcome.WARNING, where, "this variable lacks its closing brace")
            else:
                migration.report(Outcome.REFUSED, where, message)
    for fault in () if migration.partial else changed_defaults(converted):
        migration.report(Outcome.WARNING, (*at, *fault.field.path), fault.message)
    return converted


def convert_fields(obj: Json, at: FieldPath, migration: Migration) -> Json:
    """The object as `/convert` gives it, less notes, and with no variable dropped unread."""
    table = _table_of(obj, migration)
    target = migration.target_of(table)
    result = table.convert(
        obj, target, notes=False, partial=migration.is_patch, known=migration.registry
    )
    converted = result.object
    for path, impact, message, overridden in result.remarks:
        if overridden is None:
            if message == NO_PLACE:
                message = f"{migration.version} cannot hold {_loss(table, obj, converted, path)}"
            migration.report(_OUTCOMES[impact], (*at, *path), message)
        elif fix := migration.what_to_set(obj, overridden):
            migration.report(Outcome.LOST, (*at, *path), f"{message}; {fix}")
    _report_early_fields(table, obj, converted, at, migration)
    for name in ("spec", "status"):
        for old, new in _moves(obj.get(name), (name,), (name,), table, target):
            is_left = value_at(converted, new) is ABSENT and holds_variable(
                value_at(converted, old)
            )
            if not is_left:
                migration.moves[(*at, *old)] = (*at, *new)
    return converted


def _table_of(obj: Json, migration: Migration) -> Table:
    return migration.table_for(obj) or migration.registry.of_kind(obj["kind"])


def _report_early_fields(
    table: Table, obj: Json, converted: Json, at: FieldPath, migration: Migration
) -> None:
    """Fields of the target version that the file had already. The API server pruned them."""
    for path, _ in table.foreign_fields(obj):
        if same(value_at(obj, path), value_at(converted, path)):
            message = f"this had no effect before, and takes effect in {migration.version}"
            migration.report(Outcome.WARNING, (*at, *path), message)
        else:
            message = "this had no effect before, and is replaced by what had; remove one of them"
            migration.report(Outcome.LOST, (*at, *path), message)


def _moves(
    value: Any, at: FieldPath, now: FieldPath, table: Table, target: str
) -> Iterator[tuple[FieldPath, FieldPath]]:
    """Each field that is renamed or moved in a value that was `at`, and is at `now`."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _moves(item, (*at, index), (*now, index), table, target)
    for key, child in value.items() if isinstance(value, dict) else ():
        old = (*at, key)
        new = table.rename_path(old, target)
        # Where the file has both the old and the new field, the new one is what remains.
        merges = new[:-1] == now and new[-1] != key and new[-1] in value
        if new != (*now, key) and not merges:
            yield old, new
        yield from _moves(child, old, new, table, target)


def _loss(table: Table, obj: Json, converted: Json, path: FieldPath) -> str:
    value = value_at(obj, path)
    what = "it" if value is ABSENT or isinstance(value, dict | list) else quote(value)
    renamed = table.rename_path(path, converted["apiVersion"])
    left = value_at(converted, renamed)
    if left is ABSENT:
        place = f" in {Field.of(renamed)}" if renamed != path else ""
        return f"{what}{place}, so it is left out"
    if isinstance(left, dict | list):
        return "all of it"
    return f"{what}; {Field.of(renamed)} is {quote(left)}"


def _refusals(
    table: Table, converted: Json, migration: Migration, engine: Engine
) -> Iterator[tuple[FieldPath, str]]:
    no_facts = ObjectSet([], complete=False)
    verdict = engine.judge_manifest(converted, no_facts, partial=migration.partial)
    yield from ((each.field.path, each.signed) for each in verdict.findings if each.refuses)
    for fault in limit_faults(table, converted):
        if not (migration.partial and fault.reason is Reason.REQUIRED):
            yield fault.field.path, fault.message


def as_written(table: Table, path: FieldPath, obj: Json, converted: Json) -> FieldPath:
    """A path in the converted object, as a path in the one that the file holds."""
    if value_at(obj, path) is not ABSENT and path[:1] == ("spec",):
        return path
    written = table.rename_path(path, obj["apiVersion"])
    if value_at(obj, written) is ABSENT:
        # The old version may have had two places for it.
        for old, new in table.moved_fields(converted["apiVersion"]):
            other = (*old, *path[len(new) :])
            if path[: len(new)] == new and value_at(obj, old) is not ABSENT and old != new:
                return written if written[: len(old)] == old else other
    for depth, part in enumerate(written):
        if isinstance(part, int) and isinstance(value_at(obj, written[:depth]), dict):
            name = value_at(converted, (*path[: depth + 1], "name"))
            return (*written[:depth], name) if isinstance(name, str) else written[:depth]
    return written
