"""What must happen on a cluster before Cluster API drops v1beta1."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from keelhook.conversion import Registry
from keelhook.conversion.provider_versions import (
    CORE_GROUP,
    NEW_CONTRACT,
    OLD_CONTRACT,
    KindFamily,
    ProviderTable,
    rank,
    read_families,
)
from keelhook.objects.fields import LABELS, text_at
from keelhook.objects.kinds import Kind
from keelhook.objects.paths import Json
from keelhook.tools.discovery import Discovery
from keelhook.tools.remaining.contracts import labelled_contract
from keelhook.tools.remaining.deprecated import Deprecations
from keelhook.tools.report.model import Blocker, BlockerType, OldWriter, StoredVersions

_PROVIDER_LABEL = LABELS / f"{CORE_GROUP}/provider"


class Readiness:
    """Is shown each CRD and object as the audit reads it."""

    def __init__(self, discovery: Discovery, registry: Registry) -> None:
        self._providers = providers = ProviderTable(read_families(), discovery.versions)
        self.deprecations = Deprecations(providers, registry)
        groups = filter(providers.covers, discovery.groups())
        #: Those of Cluster API and its providers. Like the next, by CRD name.
        self.kinds = {it.crd_name: it for group in groups for it in discovery.kinds(group).values()}
        #: Those whose objects may be written in an old version.
        self.kinds_to_move = {
            name: kind
            for name, kind in self.kinds.items()
            if len(kind.versions) > 1 or registry.get(kind.group, kind.name)
        }
        #: The contract and the provider that a CRD's labels name.
        self._labels: dict[str, tuple[str, str]] = {}
        self._writers: dict[tuple[str, str], OldWriter] = {}

    def note_crd(self, name: str, crd: Json) -> None:
        self._labels[name] = labelled_contract(crd), text_at(_PROVIDER_LABEL, crd)

    def note_object(self, kind: Kind, obj: Json) -> None:
        for write in self.deprecations.old_writes(obj):
            if write.version == OLD_CONTRACT:
                key = write.manager, kind.name
                writer = self._writers.setdefault(key, OldWriter(*key))
                writer.objects += 1
                writer.last_write = max(writer.last_write, write.time)

    @property
    def old_writers(self) -> list[OldWriter]:
        return [self._writers[key] for key in sorted(self._writers)]

    def blockers(self, stored: Mapping[str, StoredVersions]) -> Iterator[Blocker]:
        """In the order in which to remove them. `stored` is by CRD name."""
        yield from self._providers_on_the_old_contract()
        objects: Counter[str] = Counter()
        for writer in self.old_writers:
            objects[writer.manager] += writer.objects
        for manager, count in objects.items():
            step = f"convert the files that it applies, or upgrade it (objects: {count:,})"
            yield Blocker(BlockerType.OLD_WRITER, manager, step)
        for name, kind in sorted(self.kinds.items()):
            if name in stored and (step := self._how_to_stop_storing(kind, stored[name])):
                yield Blocker(BlockerType.OLD_STORAGE, name, step)

    def _providers_on_the_old_contract(self) -> Iterator[Blocker]:
        lagging: dict[str, list[KindFamily | None]] = defaultdict(list)
        for name, kind in self.kinds.items():
            released = self._providers.as_released(kind.group, kind.name)
            contract, label = self._labels.get(name, ("", ""))
            if (contract or _contract_by_versions(kind, released)) == OLD_CONTRACT:
                lagging[released.provider if released else label or name].append(released)
        for provider, families in sorted(lagging.items()):
            yield Blocker(BlockerType.OLD_CONTRACT, provider, _how_to_upgrade(families))

    def _how_to_stop_storing(self, kind: Kind, versions: StoredVersions) -> str:
        released = self._providers.as_released(kind.group, kind.name)
        newest = max((*kind.versions, *(released.served if released else ())), key=rank)
        if OLD_CONTRACT not in versions.stored or rank(newest) <= rank(OLD_CONTRACT):
            return ""
        step = f"write each object again, then take {OLD_CONTRACT} out of status.storedVersions"
        if versions.storage == OLD_CONTRACT:
            return f"upgrade its provider to a release that stores {newest}, {step}"
        return step


def _contract_by_versions(kind: Kind, released: KindFamily | None) -> str:
    """For a CRD with no contract label, as Cluster API's own are."""
    if released is None or not released.contract:
        return ""
    newest = max(kind.versions, key=rank)
    if newest == released.newest:
        return released.contract
    return OLD_CONTRACT if released.is_old(newest) else ""


def _how_to_upgrade(families: list[KindFamily | None]) -> str:
    goal = f"a release that follows the {NEW_CONTRACT} contract"
    known = [*filter(None, families)]
    if not known:
        return f"upgrade it to {goal}; this provider is unknown to Keelhook"
    if all(family.contract == NEW_CONTRACT for family in known):
        return f"upgrade it to {goal}, such as {known[0].release}"
    return f"upgrade it once there is {goal}; {known[0].release} does not"
