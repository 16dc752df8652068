"""What converting one document has found out, apart from the new value."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from keelhook.conversion import Registry, Table
from keelhook.conversion.remarks import OverriddenField
from keelhook.objects.documents.document import FieldPath
from keelhook.objects.paths import Json
from keelhook.tools.migrate.overrides import what_to_set_unseen


class Outcome(StrEnum):
    #: The target version cannot hold it.
    LOST = "lost"
    #: Its meaning is not in the file, so a person has to convert it.
    BY_HAND = "convert by hand"
    #: It was converted, but the result will not be accepted.
    REFUSED = "will be refused"
    #: The real Kustomize builds other objects from the result. Nothing overrides this.
    DIFFERS = "builds differently"
    NOT_PROVED = "not proved"
    #: The only one that does not hold a file back.
    WARNING = "warning"


class MigrationProblem(NamedTuple):
    outcome: Outcome
    #: In the document as it was written.
    path: FieldPath
    message: str


@dataclass(slots=True)
class Migration:
    """Where one document is going, and what has been found on the way."""

    #: The version to convert to. A group in front of it is ignored.
    target: str
    #: Fields may be missing from the document, which is then no fault.
    partial: bool = False
    #: Where each renamed or moved field goes, so that its comments can follow.
    moves: dict[FieldPath, FieldPath] = field(default_factory=dict)
    problems: list[MigrationProblem] = field(default_factory=list)
    #: The kinds to convert.
    registry: Registry = field(kw_only=True)
    #: An absent field means "unchanged", so conversion must add no zero or filler.
    is_patch: bool = False
    #: Each apiVersion and kind to which this document's references must keep pointing.
    pinned: set[tuple[str, str]] = field(default_factory=set)
    #: For an object that an overlay has changed: that object as its file has it.
    as_written: Json | None = None
    #: An overlay changes the document's objects, so only a build shows what will be refused.
    is_overlaid: bool = False
    #: For a field of an object that overrode another: what to set there, or None if it is so.
    what_to_set: Callable[[Json, OverriddenField], str | None] = what_to_set_unseen

    @property
    def version(self) -> str:
        return self.target.rpartition("/")[2]

    @property
    def going_up(self) -> bool:
        return any(table.new_version == self.version for table in self.registry)

    def source_of(self, table: Table) -> str:
        """The apiVersion that this kind is converted from."""
        return table.old_api_version if table.new_version == self.version else table.new_api_version

    def target_of(self, table: Table) -> str:
        return f"{table.group}/{self.version}"

    def table_for(self, value: Any) -> Table | None:
        """The table of an object or a reference that is still in the source version."""
        if not isinstance(value, dict):
            return None
        table = self.registry.find(value.get("apiVersion"), value.get("kind"))
        return table if table and value["apiVersion"] == self.source_of(table) else None

    def fresh(self, *, partial: bool = False, is_patch: bool = False) -> "Migration":
        """One with the same target and nothing found, for another document or a trial."""
        return Migration(self.target, partial, registry=self.registry, is_patch=is_patch)

    def report(self, outcome: Outcome, path: FieldPath, message: str) -> None:
        self.problems.append(MigrationProblem(outcome, path, message))
