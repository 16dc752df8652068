"""Finds the uses of a version that has a successor, for `check` and `audit`."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from keelhook.conversion import Registry
from keelhook.conversion.provider_versions import KindFamily, ProviderTable, is_version
from keelhook.objects.fields import API_VERSION, KIND, Field, text_at
from keelhook.objects.kinds import split_api_version
from keelhook.objects.paths import Json, items_at, walk
from keelhook.webhooks.model.faults import Fault, NotChecked
from keelhook.webhooks.model.wording import either, quote


class OldWrite(NamedTuple):
    """A field manager's last write of an object, which was in an old version."""

    manager: str
    version: str
    how_old: str
    time: str


@dataclass(frozen=True, slots=True)
class Deprecations:
    providers: ProviderTable
    #: The kinds that `convert` knows.
    registry: Registry

    def of_manifest(self, obj: Json) -> Iterator[Fault | NotChecked]:
        """The object's own version if that is old, or else those that it refers to."""
        api_version, kind = obj["apiVersion"], obj["kind"]
        group, version = split_api_version(api_version)
        if not self.providers.covers(group):
            return
        if family := self._family_if_old(api_version, kind):
            remedy = self._remedy(family, api_version, kind)
            yield Fault(API_VERSION, f"{version} {how_old(family, version)}; {remedy}")
            return
        if self.providers.find(group, kind) is None:
            why = f"the provider of {quote(kind)} is unknown; give its CRD with --crds"
            yield NotChecked(API_VERSION, why)
        yield from self._of_references(obj)

    def of_stored(self, obj: Json) -> Iterator[Fault]:
        """A stored object can be read in any version, so what counts is how clients write it."""
        managers = defaultdict(list)
        for write in self.old_writes(obj):
            managers[f"{write.version}, which {write.how_old}"].append(write.manager)
        for version, names in managers.items():
            message = f"the last write by {either(names)} was in {version}"
            yield Fault(API_VERSION, f"{message}; convert its files, or upgrade that client")
        yield from self._of_references(obj)

    def old_writes(self, obj: Json) -> Iterator[OldWrite]:
        entries = items_at(obj, "metadata", "managedFields")
        # Within one second, an entry in the newer version is taken for the later one.
        in_order = sorted(entries, key=lambda it: (it.get("time", ""), it.get("apiVersion", "")))
        for manager, entry in sorted({it.get("manager", ""): it for it in in_order}.items()):
            if family := self._family_if_old(entry.get("apiVersion"), text_at(KIND, obj)):
                version = split_api_version(entry["apiVersion"])[1]
                yield OldWrite(manager, version, how_old(family, version), entry.get("time", ""))

    def _of_references(self, obj: Json) -> Iterator[Fault]:
        for path, value in walk(obj.get("spec"), ("spec",)):
            if not isinstance(value, dict):
                continue
            api_version, kind = value.get("apiVersion", ""), value.get("kind", "")
            if family := self._family_if_old(api_version, kind):
                state = how_old(family, split_api_version(api_version)[1])
                remedy = self._remedy(family, api_version, kind)
                message = f"{quote(api_version)} {state} for a {kind}; {remedy}"
                yield Fault(Field.of((*path, "apiVersion")), message)

    def _family_if_old(self, api_version: Any, kind: Any) -> KindFamily | None:
        if not (isinstance(api_version, str) and isinstance(kind, str)):
            return None
        group, version = split_api_version(api_version)
        if not (is_version(version) and self.providers.covers(group)):
            return None
        family = self.providers.find(group, kind)
        return family if family and family.is_old(version) else None

    def _remedy(self, family: KindFamily, api_version: str, kind: str) -> str:
        table = self.registry.find(api_version, kind)
        if table and table.old_api_version == api_version and table.new_version in family.served:
            return f"run `keelhook convert --to {table.new_version}`"
        return f"move it {by_hand(family)}"


def how_old(family: KindFamily, version: str) -> str:
    """Words that follow the version."""
    if version in family.served:
        return "is deprecated"
    if release := family.dropped.get(version):
        return f"is not served since {family.provider} {release}"
    return "is not served"


def by_hand(family: KindFamily) -> str:
    """Words that follow "move it"."""
    needs = f", which needs {family.first_release} or later" if family.first_release else ""
    return f"by hand to {family.newest}{needs}"
