"""Strategic merge patches. With no schema for a kind, Kustomize merges maps and replaces lists."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from keelhook.conversion import Table
from keelhook.objects.documents.scalars import needs_quotes
from keelhook.objects.paths import ABSENT, Json, Path, same, value_at, walk
from keelhook.tools.migrate.kustomize.objects import Effect, ObjectConverter, as_json
from keelhook.tools.migrate.objects import convert_fields

_DIRECTIVE = "$patch"
_HEADER = ("apiVersion", "kind", "metadata")


class Rewritten(NamedTuple):
    """A patch of either sort in the target version."""

    patch: Any
    moves: dict[Path, Path]
    warnings: Sequence[str] = ()


def apply(obj: Json, patch: Json, options: Any) -> Json | None:
    """None if the patch deletes the object."""
    merged = _merge(obj, patch)
    if merged is ABSENT:
        return None
    kept = ["apiVersion"] + ["kind"] * (value_at(options, ("allowKindChange",)) is not True)
    own = ["namespace"] + ["name"] * (value_at(options, ("allowNameChange",)) is not True)
    metadata = _without(merged.get("metadata"), own) | _only(obj.get("metadata"), own)
    result: Json = merged | _only(obj, kept) | {"metadata": metadata}
    return result


def translate(patch: Json, effects: Sequence[Effect], objects: ObjectConverter) -> Rewritten | None:
    """A patch that has each of these effects on the converted objects, if there is one."""
    goals = [[_without(objects.convert(obj), _HEADER) for obj in effect] for effect in effects]
    for table in dict.fromkeys(objects.run.table_for(effect.before) for effect in effects):
        draft = translate_alone(patch, table, objects)
        body = _without(draft.patch, _HEADER)
        for before, after in goals:
            body = _fit(body, before, after)
        if all(same(_merge(before, body), after) for before, after in goals):
            warnings = _repeated_entries(_without(draft.patch, _HEADER), body)
            return Rewritten(_only(draft.patch, _HEADER) | body, draft.moves, warnings)
    return None


def translate_alone(patch: Json, table: Table | None, objects: ObjectConverter) -> Rewritten:
    """With no regard to the objects. Under a `target`, the patch's own kind does not count."""
    run, header = objects.run, _only(patch, _HEADER)
    migration, body = run.fresh(partial=True, is_patch=True), patch
    if table:
        typed = patch | {"apiVersion": run.source_of(table), "kind": table.kind}
        body = convert_fields(typed, (), migration)
    for each in filter(None, (table, run.table_for(patch))):
        if patch.get("apiVersion") == run.source_of(each):
            header["apiVersion"] = run.target_of(each)
    return Rewritten(header | objects.with_new_references(_without(body, _HEADER)), migration.moves)


def correction(patch: Json, effect: Effect, objects: ObjectConverter) -> Json:
    """What must follow a converted patch, for it to have this effect. It has no header."""
    before, after = (_without(objects.convert(obj), _HEADER) for obj in effect)
    body: Json = _fit({}, _merge(before, _without(patch, _HEADER)), after)
    return body


def advice(old: Json, new: Json) -> str:
    """The edit from one patch to the other, for a person to make."""
    changes = {key: value for key, value in new.items() if not same(old.get(key), value)}
    lists = [
        str(path[-1])
        for path, value in walk(new)
        if isinstance(value, list) and isinstance(value_at(old, path), dict)
    ]
    note = f", and repeat the base's entries in {', '.join(dict.fromkeys(lists))}" if lists else ""
    return f"write {as_json(changes)}{note}"


def _merge(base: Any, patch: Any) -> Any:
    if patch is ABSENT:
        return base
    if patch is None or value_at(patch, (_DIRECTIVE,)) == "delete":
        return ABSENT
    if not isinstance(patch, dict):
        # The base's quotes stay, and turn the patch's number or boolean into text.
        is_quoted = isinstance(base, str) and needs_quotes(base)
        return as_json(patch) if is_quoted and isinstance(patch, int | float) else patch
    merged = dict(base) if isinstance(base, dict) and patch.get(_DIRECTIVE) != "replace" else {}
    for key, value in _without(patch, [_DIRECTIVE]).items():
        merged[key] = _merge(merged.get(key, ABSENT), value)
    return {key: value for key, value in merged.items() if value is not ABSENT}


def _fit(patch: Any, before: Any, after: Any) -> Any:
    """The patch, changed just enough to turn `before` into `after`."""
    if same(_merge(before, patch), after):
        return patch
    if after is ABSENT:
        return ABSENT if before is ABSENT else None
    if not isinstance(after, dict):
        return after
    fields = patch if isinstance(patch, dict) else {}
    if fields.get(_DIRECTIVE) == "replace":
        return {_DIRECTIVE: "replace", **after}
    base = before if isinstance(before, dict) else {}
    fitted = {
        key: _fit(*(each.get(key, ABSENT) for each in (fields, base, after)))
        for key in _without(fields | after | base, [_DIRECTIVE])
    }
    return {key: value for key, value in fitted.items() if value is not ABSENT}


def _repeated_entries(own: Json, fitted: Json) -> list[str]:
    return [
        f"{path[-1]} became a list, which a patch replaces whole, so this repeats the base's "
        "entries; when you change those, change them here too"
        for path, value in walk(fitted)
        if isinstance(value, list)
        and isinstance(written := value_at(own, path), list)
        and any(item not in written for item in value)
    ]


def _only(mapping: Any, keys: Sequence[str]) -> Json:
    return {key: mapping[key] for key in keys if isinstance(mapping, dict) and key in mapping}


def _without(mapping: Any, keys: Sequence[str]) -> Json:
    pairs = mapping.items() if isinstance(mapping, dict) else ()
    return {key: value for key, value in pairs if key not in keys}
