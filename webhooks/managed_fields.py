"""Repairs to `metadata.managedFields`, which the API server works out before admission."""

from collections.abc import Callable, Iterable
from typing import Any

from keelhook.conversion.paths import Names, put, read, take
from keelhook.webhooks.fields import Field, Json

_ENTRIES = Field.at("metadata.managedFields")
_ANNOTATIONS = ("fieldsV1", "f:metadata", "f:annotations")


def disown_annotations(obj: Json, matches: Callable[[str], bool]) -> None:
    """Leave these annotations with no manager."""
    for entry in _entries(obj):
        owned = read(entry, _ANNOTATIONS)
        if not isinstance(owned, dict):
            continue
        others = {key: held for key, held in owned.items() if not matches(key.removeprefix("f:"))}
        if len(others) == len(owned):
            continue
        if others.keys() - {"."}:
            put(entry, _ANNOTATIONS, others)
        else:
            take(entry, _ANNOTATIONS)
        if "fieldsV1" not in entry:
            obj["metadata"]["managedFields"].remove(entry)


def give_back(obj: Json, old: Json, paths: Iterable[Names], api_version: str) -> None:
    """Return these fields of `api_version` to the managers that had them in `old`."""
    if not isinstance(_ENTRIES.read(obj), list):
        return
    for path in paths:
        where = ("fieldsV1", *(f"f:{name}" for name in path))
        for before in _entries(old):
            owned = read(before, where)
            if owned is None or before.get("apiVersion") != api_version:
                continue
            entry = next(
                (now for now in _entries(obj) if _identity(now) == _identity(before)), None
            )
            if entry is None:
                entry = {**before, "fieldsV1": {}}
                obj["metadata"]["managedFields"].append(entry)
            # An applier that has gone over to another version cannot name these fields.
            if entry.get("apiVersion") == api_version:
                put(entry, where, owned)


def _entries(obj: Json) -> list[Json]:
    entries = _ENTRIES.read(obj)
    return [each for each in entries if isinstance(each, dict)] if isinstance(entries, list) else []


def _identity(entry: Json) -> tuple[Any, ...]:
    """The API server keeps one entry for each applier, but one for each version of an updater."""
    operation = entry.get("operation")
    version = None if operation == "Apply" else entry.get("apiVersion")
    return entry.get("manager"), operation, entry.get("subresource") or "", version
