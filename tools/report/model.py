"""What a command found, before it is given a format."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Self

from msgspec import Struct, structs

from keelhook.webhooks.model.verdict import Finding, Severity

#: Names for what is wrong with an input rather than with an object.
UNREADABLE = "unreadable"
NO_MANIFEST = "no-manifest"
UNSET_VARIABLE = "unset-variable"
UNBOUND_POLICY = "unbound-policy"
CHART_TEMPLATES = "chart-templates"
ENCRYPTED = "encrypted"
KUSTOMIZE_BUILD = "kustomize-build"
GITOPS_PATCHES = "gitops-patches"

_NOT_CHECKED = "not checked: "


@dataclass(frozen=True, slots=True)
class Place:
    """Where in a file a finding is."""

    file: str
    #: 0 for the file as a whole.
    line: int = 1
    column: int = 1
    #: The source line or a part of it, and how much of that stands before the column.
    excerpt: str = ""
    indent: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}" if self.line else self.file


class ReportedFinding(Struct, frozen=True):
    """One finding, about an object or an input."""

    #: Empty for what no rule found, such as a field that a conversion loses.
    rule: str
    severity: Severity
    message: str
    field: str = ""
    #: None in a cluster.
    place: Place | None = None
    #: What people are shown in place of the severity, such as "lost".
    label: str = ""
    #: The folders whose Kustomize builds have this finding.
    builds: tuple[str, ...] = ()

    @classmethod
    def of(cls, finding: Finding, place: Place | None = None) -> Self:
        return cls(finding.rule, finding.severity, finding.message, str(finding.field), place)

    @classmethod
    def unchecked(
        cls, rule: str, why: str, place: Place | None = None, *, fails: bool = False
    ) -> Self:
        severity = Severity.ERROR if fails else Severity.NOT_CHECKED
        return cls(rule, severity, _NOT_CHECKED + why, place=place)

    @property
    def is_unchecked(self) -> bool:
        """A check that was not made is an error if the verdict hangs on it."""
        fails = self.severity is Severity.ERROR and self.message.startswith(_NOT_CHECKED)
        return fails or self.severity is Severity.NOT_CHECKED

    def __str__(self) -> str:
        text = f"{self.field}: {self.message}" if self.field else self.message
        builds = f"in the build{'s' * (len(self.builds) > 1)} of {', '.join(self.builds)}"
        return f"{text} ({builds})" if self.builds else text

    def fails(self, strict: bool) -> bool:
        refuses = self.severity in (Severity.DENY, Severity.ERROR)
        return refuses or (strict and self.severity is Severity.WARN)


@dataclass(frozen=True, slots=True)
class Result:
    """One object that was judged."""

    api_version: str
    kind: str
    namespace: str
    name: str
    entries: tuple[ReportedFinding, ...]
    place: Place | None = None
    #: Known in a cluster alone.
    uid: str = ""
    #: It is refused by a finding that is listed under its copy in another Kustomize build.
    also_refused: bool = False

    @property
    def allowed(self) -> bool:
        return not (self.also_refused or any(entry.fails(strict=False) for entry in self.entries))

    def __str__(self) -> str:
        name = f"{self.namespace}/{self.name}" if self.namespace else self.name
        return f"{self.kind} {name}".strip()


@dataclass(slots=True)
class OldWriter:
    """A field manager whose last write of some objects was in v1beta1."""

    manager: str
    kind: str
    objects: int = 0
    last_write: str = ""


class StoredVersions(Struct, frozen=True):
    crd: str
    #: The version in which new writes are stored.
    storage: str
    stored: tuple[str, ...]


class BlockerType(StrEnum):
    OLD_CONTRACT = "old-contract"
    OLD_WRITER = "old-writer"
    OLD_STORAGE = "old-storage"
    NOT_LOOKED_AT = "not-looked-at"


class Blocker(Struct, frozen=True, rename="camel"):
    """Something to do before Cluster API drops v1beta1."""

    type: BlockerType
    #: A provider, a field manager or a CRD.
    name: str
    next_step: str


@dataclass(slots=True)
class Inventory:
    """What stands between a cluster and the removal of v1beta1."""

    old_writers: list[OldWriter] = field(default_factory=list)
    stored_versions: list[StoredVersions] = field(default_factory=list)
    blockers: list[Blocker] = field(default_factory=list)


class MachineRow(Struct, frozen=True, rename="camel"):
    """A machine, or a free host that would get a default. None is "none" or "not known"."""

    namespace: str
    machine: str | None
    host: str | None
    domain: str | None
    in_use: str | None
    expected: str | None
    #: Each is a word such as `mismatch`, or the id of a check that found a problem.
    flags: list[str]


class DomainRow(Struct, frozen=True):
    namespace: str
    #: None for the unlabelled hosts.
    domain: str | None
    hosts: int
    #: Those that nothing holds.
    free: int
    #: Those of the free ones that CAPM3 could choose now.
    available: int


class PlacementTables(Struct, frozen=True, rename="camel"):
    mismatches: int
    machines: list[MachineRow]
    #: Only those that are flagged.
    free_hosts: list[MachineRow]
    domains: list[DomainRow]


class PlanState(StrEnum):
    """In the order in which a plan shows them."""

    CONVERTED = "converted"
    NOT_CONVERTED = "not-converted"
    NEWER_VERSION = "newer-version"
    NOT_SERVED = "not-served"
    NOT_YAML = "not-yaml"
    UNKNOWN = "unknown"
    NOT_LOOKED_AT = "not-looked-at"


class PlanEntry(Struct, frozen=True, rename="camel"):
    state: PlanState
    #: Such as "Proxmox v1alpha1", or why the files were not looked at.
    subject: str
    next_step: str
    #: The first release of the provider that serves the newest version, if that is known.
    needs: str
    kinds: list[str]
    files: list[str]


class MigrationPlan(Struct, frozen=True):
    entries: list[PlanEntry]
    #: False where the run only showed its edits, and the files are as they were.
    is_written: bool
    #: How many Kustomize builds the edits affect, and how many of them came out the same.
    builds: int = 0
    proved_builds: int = 0

    @property
    def is_finished(self) -> bool:
        return self.proved_builds == self.builds and not (
            self.left if self.is_written else self.entries
        )

    @property
    def left(self) -> list[PlanEntry]:
        return [entry for entry in self.entries if entry.state is not PlanState.CONVERTED]

    @property
    def is_half_done(self) -> bool:
        """Another provider's move is a change of its own, and need not hold this one up."""
        return any(it.state in (PlanState.NOT_CONVERTED, PlanState.NOT_YAML) for it in self.entries)


@dataclass(slots=True)
class Report:
    """The outcome of one run of `check`, `audit`, `placement` or `convert`."""

    results: list[Result] = field(default_factory=list)
    #: About inputs: files that cannot be read, kinds that may not be listed.
    problems: list[ReportedFinding] = field(default_factory=list)
    #: Objects that neither a rule nor a schema applied to.
    skipped: int = 0
    #: Warnings fail too.
    strict: bool = False
    #: From `audit` alone.
    inventory: Inventory | None = None
    #: From `placement` alone.
    placement: PlacementTables | None = None
    #: From `convert` alone, when it converts to a newer version.
    plan: MigrationPlan | None = None
    #: The one namespace that an audit was limited to.
    namespace: str = ""
    #: How many custom objects no CRD was found for.
    without_schema: int = 0
    #: Why the cluster's ValidatingAdmissionPolicies could not be read.
    policies_not_run: str = ""

    def entries(self) -> Iterator[tuple[Result | None, ReportedFinding]]:
        yield from ((result, entry) for result in self.results for entry in result.entries)
        yield from ((None, problem) for problem in self.problems)

    def accept_unchecked(self) -> None:
        """Lets the run pass although some checks could not be run."""
        self.problems = [*map(_accepted, self.problems)]
        self.results = [
            replace(result, entries=tuple(map(_accepted, result.entries)))
            for result in self.results
        ]

    def counts(self) -> Counter[Severity]:
        return Counter(entry.severity for _, entry in self.entries())

    def tally(self) -> list[tuple[str, str, Severity, int]]:
        """How many objects have a finding, by rule, namespace and severity."""
        objects = Counter(
            key
            for result in self.results
            for key in {(entry.rule, result.namespace, entry.severity) for entry in result.entries}
        )
        return [(*key, count) for key, count in sorted(objects.items())]

    @property
    def exit_status(self) -> int:
        if self.counts()[Severity.ERROR]:
            return 2
        if self.placement and self.placement.mismatches:
            return 1
        if self.plan and self.plan.is_half_done:
            return 1
        return int(any(entry.fails(self.strict) for _, entry in self.entries()))


def _accepted(entry: ReportedFinding) -> ReportedFinding:
    return structs.replace(entry, severity=Severity.NOT_CHECKED) if entry.is_unchecked else entry
