"""Object in one version to object in the other.

A `Registry` finds a kind's `Table`, whose steps say what differs between the versions. The
functions and constants here are shortcuts for the Metal3 kinds.
"""

from collections.abc import Iterator

from keelhook.conversion import metal3
from keelhook.conversion.declarations import Limit
from keelhook.conversion.notes import is_incomplete, is_note
from keelhook.conversion.registry import GrowingRegistry, Registry
from keelhook.conversion.table import Api, Converted, Kept, Table
from keelhook.objects.paths import Json, Names, Path

__all__ = [
    "GROUP",
    "KINDS",
    "METAL3",
    "V1BETA1",
    "V1BETA2",
    "Api",
    "Converted",
    "Kept",
    "Limit",
    "Registry",
    "Table",
    "added_paths",
    "built_in_registry",
    "convert",
    "foreign_fields",
    "is_incomplete",
    "is_note",
    "rename_path",
]

METAL3 = Registry(metal3.TABLES)
GROUP = metal3.API.group
V1BETA1 = f"{GROUP}/{metal3.API.old_version}"
V1BETA2 = f"{GROUP}/{metal3.API.new_version}"
KINDS = frozenset(table.kind for table in METAL3)


def built_in_registry(*, on_demand: bool = False) -> Registry:
    """The tables of every API that Keelhook converts. `on_demand` suits one short thread."""
    if on_demand:
        return GrowingRegistry(metal3.TABLES, _cluster_api_tables)
    return Registry((*metal3.TABLES, *_cluster_api_tables()))


def _cluster_api_tables() -> tuple[Table, ...]:
    # Imported here, so that a program which needs only METAL3 does not build these.
    from keelhook.conversion import cluster_api, kubeadm

    return (*cluster_api.TABLES, *kubeadm.TABLES)


def convert(obj: Json, api_version: str, *, notes: bool = True) -> Converted:
    """`Registry.convert` for a Metal3 object."""
    return METAL3.convert(obj, api_version, notes=notes)


def rename_path(kind: str, path: Path, api_version: str) -> Path:
    """`Table.rename_path` for a Metal3 kind. Any other kind's path stays as it is."""
    table = METAL3.get(GROUP, kind)
    return table.rename_path(path, api_version) if table else path


def foreign_fields(obj: Json) -> Iterator[tuple[Path, Path | None]]:
    """`Table.foreign_fields` for a Metal3 object. Any other object has none."""
    if table := METAL3.find(obj.get("apiVersion"), obj.get("kind")):
        yield from table.foreign_fields(obj)


def added_paths(kind: str) -> list[Names]:
    """The fields of a Metal3 kind that only v1beta2 has."""
    return METAL3.of_kind(kind).added_paths
