"""Which versions of each kind Cluster API and its providers serve."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from pathlib import Path

import msgspec
from msgspec.structs import replace

from keelhook.objects.documents.sources import Input

#: Written by `python -m keelhook.tools.remaining.refresh`.
SHIPPED = Path(__file__).with_suffix(".yaml")
CORE_GROUP = "cluster.x-k8s.io"
#: Cluster API will stop serving this version, and stop working with providers that follow it.
OLD_CONTRACT = "v1beta1"
NEW_CONTRACT = "v1beta2"

_VERSION = re.compile(r"v(\d{1,9})(?:(alpha|beta)(\d{1,9}))?")
_MATURITY = {"alpha": 0, "beta": 1, None: 2}

#: Given a group and a kind: the versions that are really served, or none if that is not known.
Served = Callable[[str, str], Sequence[str]]


class Standing(Enum):
    CURRENT = auto()
    #: It is served, and so is a newer version.
    OUTDATED = auto()
    UNSERVED = auto()
    #: It is newer than any that is served.
    AHEAD = auto()


class KindFamily(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The kinds of one provider and group whose versions have the same history."""

    provider: str
    #: The release that these facts were read from.
    release: str
    group: str
    kinds: tuple[str, ...]
    #: Oldest first.
    served: tuple[str, ...]
    #: The first release that serves the newest version.
    since: str = ""
    #: The newest of Cluster API's contracts that it follows, if it follows any.
    contract: str = ""
    #: For each version that was once served, the first release without it.
    dropped: dict[str, str] = {}
    #: `served` comes from the user's own CRDs or cluster.
    is_observed: bool = False

    @property
    def newest(self) -> str:
        return self.served[-1]

    @property
    def first_release(self) -> str:
        """Such as "RKE2 v0.22.0", or "" if it is not known since when the newest is served."""
        return f"{self.provider} {self.since}" if self.since else ""

    def standing(self, version: str) -> Standing:
        if version in self.served:
            return Standing.CURRENT if version == self.newest else Standing.OUTDATED
        return Standing.AHEAD if rank(version) > rank(self.newest) else Standing.UNSERVED

    def is_old(self, version: str) -> bool:
        return self.standing(version) in (Standing.OUTDATED, Standing.UNSERVED)


class ProviderTable:
    def __init__(self, families: Iterable[KindFamily], served: Served | None = None) -> None:
        """What `served` says wins over the families."""
        self._served = served
        self._groups: dict[str, dict[str, KindFamily]] = defaultdict(dict)
        for family in families:
            self._groups[family.group] |= dict.fromkeys(family.kinds, family)

    @property
    def groups(self) -> list[str]:
        return [*self._groups]

    def covers(self, group: str) -> bool:
        """Whether this group is Cluster API's or a provider's, be that provider known or not."""
        # clusterctl's files and inventory are of no provider, and follow no contract.
        is_shared = group.endswith(f".{CORE_GROUP}") and group != f"clusterctl.{CORE_GROUP}"
        return is_shared or group in self._groups

    def as_released(self, group: str, kind: str) -> KindFamily | None:
        return self._groups.get(group, {}).get(kind)

    def find(self, group: str, kind: str) -> KindFamily | None:
        released = self.as_released(group, kind)
        served = tuple(sorted(self._served(group, kind), key=rank)) if self._served else ()
        if not served:
            return released
        if released is None:
            return KindFamily("", "", group, (kind,), served, is_observed=True)
        since = released.since if served[-1] == released.newest else ""
        return replace(released, served=served, since=since, is_observed=True)

    def standings(self, group: str, version: str) -> set[Standing]:
        """Among the kinds of a group that have, or once had, this version."""
        return {
            (self.find(group, kind) or released).standing(version)
            for kind, released in self._groups.get(group, {}).items()
            if version in released.served or version in released.dropped
        }


def is_version(text: str) -> bool:
    return _VERSION.fullmatch(text) is not None


def rank(version: str) -> tuple[int, ...]:
    """Orders versions as Kubernetes does: alpha, beta and stable, and then by number."""
    if found := _VERSION.fullmatch(version):
        return _MATURITY[found[2]], int(found[1]), int(found[3] or 0)
    return (-1,)


def read_families(path: Path = SHIPPED) -> list[KindFamily]:
    return [msgspec.convert(document.value, KindFamily) for document in Input(path).documents()]
