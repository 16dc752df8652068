"""The entries of a mapping from failure domains to data templates."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from keelhook.objects.fields import Field

CLUSTER_NAME = "$(CLUSTER_NAME)"
LONGEST_NAME = 253


class MappingEntry(NamedTuple):
    failure_domain: str
    #: Of the data template, as written.
    name: str
    namespace: str = ""

    def name_in(self, cluster: str) -> str | None:
        """The name for a machine of this cluster. None if it needs a cluster and has none."""
        if CLUSTER_NAME not in self.name:
            return self.name
        return self.name.replace(CLUSTER_NAME, cluster) if cluster else None

    def usable_name(self, home: str) -> str:
        """The name, or "" for a faulty entry. A stored template may predate the rules."""
        return self.name if self.namespace in ("", home) else ""


class Mapping(Struct, frozen=True):
    at: Field
    entries: Sequence[MappingEntry] = ()
    #: Why the annotation's text gave no entries, if it could not be read.
    problem: str = ""
    #: The annotation's text goes on after these entries.
    cut_short: bool = False
    #: Values that are taken as written, though in a manifest they would not be text.
    unquoted: Sequence[str] = ()

    def place_of(self, index: int) -> Field:
        return self.at.item(index, self.entries[index].failure_domain)

    def located(self) -> Iterator[tuple[Field, MappingEntry]]:
        for index, entry in enumerate(self.entries):
            yield self.place_of(index), entry

    def needs_a_cluster(self) -> bool:
        return any(CLUSTER_NAME in entry.name for entry in self.entries)

    def entries_for(self, domain: str) -> list[MappingEntry]:
        """There are several only if a stored template repeats the domain."""
        return [entry for entry in self.entries if domain and entry.failure_domain == domain]
