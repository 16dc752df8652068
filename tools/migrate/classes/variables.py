"""A class's own variables, and the builtin one that Cluster API has removed."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from keelhook.conversion.field_tree import find
from keelhook.objects.documents.document import Document
from keelhook.objects.fields import NAME, text_at
from keelhook.objects.paths import (
    ABSENT,
    Json,
    Names,
    Path,
    key_of,
    read,
    value_at,
    walk,
    with_value,
)
from keelhook.tools.migrate.migration import Migration, Outcome

EMPTY_VALUES: tuple[Any, ...] = ("", [], {})
#: By the name of each Cluster of a class: the values that it gives each variable.
ClusterValues = dict[str, dict[str, list[Any]]]

_IP_FAMILY = "builtin.cluster.network.ipFamily"
_READS_IP_FAMILY = re.compile(rf"(?<![\w)\]])(\$\w*)?\.{re.escape(_IP_FAMILY)}\b")
_VALUE_FROM = ("spec", "patches", "*", "definitions", "*", "jsonPatches", "*", "valueFrom")


def schema_of(name: str, variables: list[Any]) -> Any:
    """For a name as `valueFrom.variable` gives it. ABSENT if the class does not declare it."""
    root, *fields = name.replace("[", ".[").split(".")
    declared = (each for each in variables if value_at(each, ("name",)) == root)
    schema = value_at(next(declared, None), ("schema", "openAPIV3Schema"))
    for field in fields:
        schema = value_at(schema, ("items",) if field[:1] == "[" else ("properties", field))
    return schema


def may_hold(schema: Any, path: Names) -> bool:
    if not path or not isinstance(schema, dict):
        return True
    if schema.get("additionalProperties") or schema.get("x-kubernetes-preserve-unknown-fields"):
        return True
    inner = value_at(schema, ("items",) if path[0] == "*" else ("properties", path[0]))
    return inner is not ABSENT and may_hold(inner, path[1:])


def cluster_values_by_class(documents: Iterable[Document]) -> dict[str, ClusterValues]:
    found: dict[str, ClusterValues] = defaultdict(dict)
    for obj in (manifest.value for document in documents for manifest in document.manifests()):
        topology = read(obj, ("spec", "topology")) if obj["kind"] == "Cluster" else None
        if name := key_of(topology, "class") or key_of(read(topology, ("classRef",)), "name"):
            values = found[name].setdefault(text_at(NAME, obj), {})
            for path, item in walk(topology):
                if path[-2:-1] in (("variables",), ("overrides",)) and "value" not in path:
                    values.setdefault(key_of(item, "name"), []).append(read(item, ("value",)))
    return found


def empty_values(clusters: ClusterValues) -> Json:
    """The variables that one of the Clusters sets to "", [] or {}."""
    given = (pair for variables in clusters.values() for pair in variables.items())
    return {name: value for name, values in given for value in values if value in EMPTY_VALUES}


def without_ip_family(cluster_class: Json, at: Path, migration: Migration) -> Json:
    """Every patch works the family out from the Cluster's CIDR blocks, whatever it selects."""
    for path, source in find(cluster_class, _VALUE_FROM):
        if source == {"variable": _IP_FAMILY}:
            cluster_class = with_value(
                cluster_class, path, {"template": f"{{{{ .{_IP_FAMILY} }}}}"}
            )
    for pattern in (("spec", "patches", "*", "enabledIf"), (*_VALUE_FROM, "template")):
        for path, text in find(cluster_class, pattern):
            if not (isinstance(text, str) and "ipFamily" in text):
                continue
            edited = _READS_IP_FAMILY.sub(lambda found: _ip_family(found[1] or ""), text)
            cluster_class = with_value(cluster_class, path, edited)
            if re.search(r'[."]ipFamily\b', edited) and "builtin" in _READS_IP_FAMILY.sub("", text):
                message = (
                    f"this may read {_IP_FAMILY}, which is gone; "
                    "if so, write that name in full and convert again"
                )
                migration.report(Outcome.WARNING, (*at, *path), message)
    return cluster_class


def _ip_family(root: str) -> str:
    network = f"{root}.builtin.cluster.network"
    blocks = f"(print {network}.pods {network}.services)"
    with_ipv6 = f'(ternary "DualStack" "IPv6" (contains "." {blocks}))'
    return f'(ternary {with_ipv6} "IPv4" (contains ":" {blocks}))'
