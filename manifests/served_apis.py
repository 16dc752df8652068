"""What a cluster's CRDs offer, as far as the webhooks depend on it."""

from collections.abc import Mapping, Set
from typing import NamedTuple

from keelhook.conversion import Table
from keelhook.objects.fields import Field
from keelhook.objects.kinds import Kind
from keelhook.objects.paths import Json
from keelhook.webhooks.model.catalog import Catalog


class ServedApis(NamedTuple):
    """The default assumes the newest."""

    #: The kinds that are served only in the version that Keelhook converts from.
    old_only: Set[Kind] = frozenset()
    #: The fields that a mutator needs, and that the API server would prune.
    pruned: Set[tuple[Kind, Field]] = frozenset()


def deciding_kinds(catalog: Catalog, tables: Mapping[Kind, Table]) -> set[Kind]:
    """The kinds whose CRDs `served_apis` looks at."""
    return {*tables, *(kind for kind, _ in _needed_fields(catalog))}


def served_apis(
    crds: Mapping[Kind, Json], catalog: Catalog, tables: Mapping[Kind, Table]
) -> ServedApis:
    """A kind that has no CRD yet is taken to have the newest."""
    old_only = {
        kind
        for kind, table in tables.items()
        if kind in crds
        and table.old_version in served_versions(crds[kind])
        and table.new_version not in served_versions(crds[kind])
    }
    pruned = {
        (kind, field)
        for kind, field in _needed_fields(catalog)
        if kind in crds and not _is_stored(crds[kind], field)
    }
    return ServedApis(old_only, pruned)


def served_versions(crd: Json) -> set[str]:
    return {version["name"] for version in crd["spec"]["versions"] if version["served"]}


def _needed_fields(catalog: Catalog) -> list[tuple[Kind, Field]]:
    return [
        (kind, mutator.needs_field)
        for mutator in catalog.mutators
        if mutator.needs_field is not None
        for kind in mutator.kinds
    ]


def _is_stored(crd: Json, field: Field) -> bool:
    """Whether the field survives pruning. The storage version decides that."""
    (schema,) = (
        each["schema"]["openAPIV3Schema"] for each in crd["spec"]["versions"] if each["storage"]
    )
    for name in field.path:
        if name not in schema.get("properties", {}):
            return bool(schema.get("x-kubernetes-preserve-unknown-fields"))
        schema = schema["properties"][name]
    return True
