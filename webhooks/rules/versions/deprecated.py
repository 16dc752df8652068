"""Finds the uses of a deprecated version, for `convert`, `check` and `audit` alike."""

from collections.abc import Iterator
from typing import Any

from keelhook.conversion import Registry, Table
from keelhook.objects.fields import API_VERSION, Field
from keelhook.objects.kinds import split_api_version
from keelhook.objects.paths import Json, Path, items_at, walk
from keelhook.webhooks.model.faults import Fault
from keelhook.webhooks.model.wording import either, quote

#: Cluster API will stop serving this version, and stop working with providers that follow it.
DEPRECATED = "v1beta1"
#: Cluster API's own groups, which its providers share.
GROUPS = tuple(
    f"{prefix}cluster.x-k8s.io"
    for prefix in ("", "addons.", "bootstrap.", "controlplane.", "infrastructure.", "ipam.")
)
_API_VERSIONS = tuple(f"{group}/{DEPRECATED}" for group in GROUPS)


def is_deprecated(api_version: Any) -> bool:
    return api_version in _API_VERSIONS


def manifest_faults(obj: Json, registry: Registry) -> Iterator[Fault]:
    """The object's own version if that is deprecated, or else those that it refers to."""
    if not is_deprecated(obj.get("apiVersion")):
        yield from _reference_faults(obj, registry)
    elif table := registry.find(obj["apiVersion"], obj.get("kind")):
        yield Fault(API_VERSION, f"{DEPRECATED} is deprecated; run {_command(table)}")
    else:
        advice = "move this kind once its provider has a newer version"
        yield Fault(API_VERSION, f"Cluster API's {DEPRECATED} contract is deprecated; {advice}")


def stored_faults(obj: Json, registry: Registry) -> Iterator[Fault]:
    """A stored object can be read in any version, so what counts is how its clients write it."""
    entries = items_at(obj, "metadata", "managedFields")
    # Within one second, an entry in the newer version is taken for the later one.
    in_order = sorted(entries, key=lambda each: (each.get("time", ""), each.get("apiVersion", "")))
    last = {entry.get("manager", ""): entry.get("apiVersion") for entry in in_order}
    if managers := sorted(name for name, version in last.items() if is_deprecated(version)):
        message = f"the last write by {either(managers)} was in {DEPRECATED}, which is deprecated"
        yield Fault(API_VERSION, f"{message}; convert its files, or upgrade that client")
    yield from _reference_faults(obj, registry)


def deprecated_references(obj: Json, registry: Registry) -> Iterator[tuple[Path, Table]]:
    """Where one of Cluster API's objects reads a kind of the registry in its old version."""
    group = split_api_version(str(obj.get("apiVersion")))[0]
    table = registry.get(group, str(obj.get("kind")))
    for path, value in walk(obj.get("spec"), ("spec",)) if table and not table.installable else ():
        version = value.get("apiVersion") if isinstance(value, dict) else None
        if is_deprecated(version) and (referred := registry.find(version, value.get("kind"))):
            yield (*path, "apiVersion"), referred


def _reference_faults(obj: Json, registry: Registry) -> Iterator[Fault]:
    for path, table in deprecated_references(obj, registry):
        message = f"{quote(table.old_api_version)} is deprecated for a {table.kind}"
        yield Fault(Field.of(path), f"{message}; run {_command(table)}")


def _command(table: Table) -> str:
    return f"`keelhook convert --to {table.new_version}{'' if table.installable else ' --all'}`"
