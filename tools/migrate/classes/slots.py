"""The places where a class uses a template, and the templates of the run that fill them."""

import json
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path as FilePath
from typing import Any, NamedTuple

from keelhook.conversion.field_tree import find
from keelhook.objects.documents.document import Document
from keelhook.objects.fields import NAME, NAMESPACE, text_at
from keelhook.objects.paths import Json, Path, items_at, value_at

#: For each key of a selector's matchResources: the part of the class's spec that it stands for.
_ROLES = {
    "infrastructureCluster": ("spec", "infrastructure"),
    "controlPlane": ("spec", "controlPlane"),
    "machineDeploymentClass": ("spec", "workers", "machineDeployments", "*"),
    "machinePoolClass": ("spec", "workers", "machinePools", "*"),
}
#: Where such a part holds its references, in either version.
_HOLDERS: tuple[Path, ...] = (
    (),
    ("machineInfrastructure",),
    ("bootstrap",),
    ("infrastructure",),
    ("template", "bootstrap"),
    ("template", "infrastructure"),
)


class Slot(NamedTuple):
    """Cluster API patches a copy of the template for each, even where two share a template."""

    role: str
    #: The class of a MachineDeployment or MachinePool.
    worker_class: str
    #: Where the ClusterClass has the reference.
    path: Path
    kind: str
    template_name: str


def slots_of(cluster_class: Json) -> Iterator[Slot]:
    places = [(*holder, key) for holder in _HOLDERS for key in ("ref", "templateRef")]
    for role, pattern in _ROLES.items():
        for at, part in find(cluster_class, pattern):
            worker_class = str(value_at(part, ("class",))) if "*" in pattern else ""
            for place in places:
                kind, name = (value_at(part, (*place, key)) for key in ("kind", "name"))
                if isinstance(kind, str) and isinstance(name, str):
                    yield Slot(role, worker_class, (*at, *place), kind, name)


def selects(selector: Json, slot: Slot) -> bool:
    if selector["kind"] != slot.kind:
        return False
    if not slot.worker_class:
        return value_at(selector, ("matchResources", slot.role)) is True
    names = map(str, items_at(selector, "matchResources", slot.role, "names"))
    return any(
        name == slot.worker_class
        or (name.startswith("*") and slot.worker_class.endswith(name[1:]))
        or (name.endswith("*") and slot.worker_class.startswith(name[:-1]))
        for name in names
    )


def resources_matching(slots: Sequence[Slot]) -> Json:
    """The matchResources that selects just these."""
    resources: Json = {}
    for slot in slots:
        if slot.worker_class:
            resources.setdefault(slot.role, {"names": []})["names"].append(slot.worker_class)
        else:
            resources[slot.role] = True
    return resources


class Templates:
    def __init__(
        self, documents: Sequence[Document], files: Mapping[FilePath, Sequence[Document]]
    ) -> None:
        self._documents = documents
        self._folders = {id(found[0].source): path.parent for path, found in files.items() if found}

    def candidates(self, cluster_class: Json, kind: str, name: str) -> list[Json]:
        """Sites and flavours often repeat names, so the same file counts first, then its folder."""
        scopes, templates = self._index
        home = text_at(NAMESPACE, cluster_class)
        for scope in scopes.get(id(cluster_class), [None]):
            by_namespace = templates.get((scope, kind, name), {})
            wanted = (home, "") if home else by_namespace
            if found := {
                spec: obj for each in wanted for spec, obj in by_namespace.get(each, {}).items()
            }:
                return list(found.values())
        return []

    @cached_property
    def _index(self) -> tuple[dict[int, list[Hashable]], dict[Hashable, dict[str, Json]]]:
        """The scopes of each class, and for a scope, kind and name the templates by namespace."""
        scopes: dict[int, list[Hashable]] = {}
        templates: dict[Hashable, dict[str, Any]] = defaultdict(lambda: defaultdict(dict))
        for document in self._documents:
            file = id(document.source)
            around: list[Hashable] = [*dict.fromkeys((file, self._folders.get(file), None))]
            for obj in (manifest.value for manifest in document.manifests()):
                if obj["kind"] == "ClusterClass":
                    scopes[id(obj)] = around
                elif obj["kind"].endswith("Template"):
                    spec = json.dumps([obj["apiVersion"], obj.get("spec")])
                    for scope in around:
                        key = (scope, obj["kind"], text_at(NAME, obj))
                        templates[key][text_at(NAMESPACE, obj)][spec] = obj
        return scopes, templates
