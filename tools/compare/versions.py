"""Brings objects to one version, so that they can be compared."""

from collections.abc import Iterable
from typing import Any

from keelhook.conversion import Registry
from keelhook.objects.paths import Json
from keelhook.tools.compare.differences import FieldDifference, differences

_REFERENCE_FIELDS = frozenset(
    {"apiVersion", "kind", "name", "namespace", "uid", "controller", "blockOwnerDeletion"}
)


def compare(old: Iterable[Json], new: Iterable[Json], registry: Registry) -> list[FieldDifference]:
    """Paths and values are those of the newest version."""
    return differences(*([in_newest_version(obj, registry) for obj in it] for it in (old, new)))


def in_newest_version(obj: Json, registry: Registry) -> Json:
    """As a cluster would store it. A reference means the same object in either version."""
    if table := registry.find(obj["apiVersion"], obj["kind"]):
        obj = table.convert(obj, table.new_api_version, notes=False).object
    return {key: _with_newest_references(value, registry) for key, value in obj.items()}


def _with_newest_references(value: Any, registry: Registry) -> Any:
    if isinstance(value, list):
        return [_with_newest_references(item, registry) for item in value]
    if not isinstance(value, dict):
        return value
    result = {key: _with_newest_references(child, registry) for key, child in value.items()}
    table = registry.find(value.get("apiVersion"), value.get("kind"))
    if table and "spec" in value:
        return table.convert(result, table.new_api_version, notes=False).object
    # Anything more, such as a class's selector, may be written for the version that it names.
    if table and value.keys() <= _REFERENCE_FIELDS:
        result["apiVersion"] = table.new_api_version
    return result
