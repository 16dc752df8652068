"""The machine templates whose default data template is a placeholder of a ClusterClass."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from keelhook.objects.paths import Json, items_at, key_of, read
from keelhook.webhooks.model.kinds import METAL3_MACHINE_TEMPLATE

_DEFAULT_POINTER = "/spec/template/spec/dataTemplate/name"
#: Each list of a class's workers, and the member of a patch's selector that names its items.
_WORKERS = {"machineDeployments": "machineDeploymentClass", "machinePools": "machinePoolClass"}


class _TemplateUse(NamedTuple):
    reference: Any
    #: A member of `matchResources`.
    role: str
    worker_class: str = ""


def templates_with_patched_default(classes: Iterable[Json]) -> set[str]:
    """The names of those that are patched wherever these classes, of either version, use them.

    A conditional or external patch counts. Only a cluster's copy of the template shows what such
    a patch did, and each copy is checked for itself.
    """
    patched: set[str] = set()
    as_written: set[str] = set()
    for cluster_class in classes:
        patches = items_at(cluster_class, "spec", "patches")
        generated = any(_generates_patches(patch) for patch in patches)
        selectors = [*_selectors_of_the_default(patches)]
        for use in _uses(cluster_class):
            if key_of(use.reference, "kind") == METAL3_MACHINE_TEMPLATE.name:
                replaced = generated or any(_selects(selector, use) for selector in selectors)
                (patched if replaced else as_written).add(key_of(use.reference, "name"))
    return patched - as_written


def _uses(cluster_class: Json) -> Iterator[_TemplateUse]:
    machines = read(cluster_class, ("spec", "controlPlane", "machineInfrastructure"))
    yield _TemplateUse(read(machines, ("templateRef",)) or read(machines, ("ref",)), "controlPlane")
    for workers, role in _WORKERS.items():
        for worker in items_at(cluster_class, "spec", "workers", workers):
            new = read(worker, ("infrastructure", "templateRef"))
            old = read(worker, ("template", "infrastructure", "ref"))
            yield _TemplateUse(new or old, role, key_of(worker, "class"))


def _generates_patches(patch: Any) -> bool:
    names = ("generatePatchesExtension", "generateExtension")
    return any(read(patch, ("external", name)) for name in names)


def _selectors_of_the_default(patches: Iterable[Any]) -> Iterator[Any]:
    for patch in patches:
        for definition in items_at(patch, "definitions"):
            pointers = (key_of(each, "path") for each in items_at(definition, "jsonPatches"))
            if any(path and f"{_DEFAULT_POINTER}/".startswith(f"{path}/") for path in pointers):
                yield read(definition, ("selector",))


def _selects(selector: Any, use: _TemplateUse) -> bool:
    if any(key_of(selector, key) != key_of(use.reference, key) for key in ("apiVersion", "kind")):
        return False
    matched = read(selector, ("matchResources", use.role))
    if use.role == "controlPlane":
        return matched is True
    return any(_names(pattern, use.worker_class) for pattern in items_at(matched, "names"))


def _names(pattern: Any, worker_class: str) -> bool:
    """Cluster API allows one `*`, at either end."""
    if not isinstance(pattern, str):
        return False
    if pattern.startswith("*"):
        return worker_class.endswith(pattern[1:])
    if pattern.endswith("*"):
        return worker_class.startswith(pattern[:-1])
    return pattern == worker_class
