"""The new text of each file, made in memory, and which files must be written together."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from keelhook.objects.documents.reader import Document, Source
from keelhook.objects.documents.sources import Input
from keelhook.objects.fields import Field
from keelhook.objects.paths import same
from keelhook.tools.files.editing.editor import CannotEdit, Change, edit
from keelhook.tools.files.sops import METADATA_KEY, hides_its_kind, is_encrypted
from keelhook.tools.migrate.documents import Migrator
from keelhook.tools.migrate.migration import Outcome
from keelhook.tools.report.model import Place, ReportedFinding
from keelhook.webhooks.model.verdict import Severity

_CANNOT_EDIT = "this document's layout cannot be edited safely, so the file is left as it is"
_STEPS = (
    "run `EDITOR='keelhook convert --to VERSION --write' sops edit FILE`, "
    "which keeps its keys and leaves nothing decrypted"
)


@dataclass(frozen=True, slots=True)
class PlannedFile:
    given: Input
    source: Source
    documents: Sequence[Document]
    #: What it is to become.
    text: str

    @property
    def is_changed(self) -> bool:
        return self.text != self.source.text


class ConvertedText(NamedTuple):
    text: str
    findings: list[ReportedFinding]
    #: The new value of each document.
    values: list[Any]


def convert_text(
    source: Source, documents: Sequence[Document], migrator: Migrator, file: str = ""
) -> ConvertedText:
    changes, values, problems = [], [], []
    for document in documents:
        wanted, migration = migrator.migrate(document)
        values.append(wanted)
        changes.append(Change(document, wanted, migration.moves))
        for outcome, path, message in migration.problems:
            text = f"{Field.of(path)}: {message}" if path else message
            problems.append((document.locate(path), outcome, text))
    if encrypted := [*filter(is_encrypted, documents)]:
        return _left_encrypted(source, encrypted, changes, file)
    try:
        text = edit(source, changes)
    except CannotEdit as error:
        text = source.text
        problems.append((error.document.locate(()), Outcome.BY_HAND, _CANNOT_EDIT))
    findings = [finding(Place(file, *at), outcome, what) for at, outcome, what in sorted(problems)]
    return ConvertedText(text, findings, values)


def _left_encrypted(
    source: Source, encrypted: list[Document], changes: list[Change], file: str
) -> ConvertedText:
    """SOPS's checksum covers the values in the clear too, so any edit would lock the file."""
    place = Place(file, *encrypted[0].locate((METADATA_KEY,)))
    findings = []
    if not all(same(each.document.value, each.wanted) for each in changes):
        findings.append(finding(place, Outcome.BY_HAND, f"SOPS has encrypted this file; {_STEPS}"))
    elif any(hides_its_kind(each) and "spec" in each.value for each in encrypted):
        message = f"SOPS has encrypted even the kind; if it is one of Cluster API's, {_STEPS}"
        findings.append(finding(place, Outcome.WARNING, message))
    return ConvertedText(source.text, findings, [each.document.value for each in changes])


def finding(place: Place, outcome: Outcome, message: str) -> ReportedFinding:
    severity = Severity.WARN if outcome is Outcome.WARNING else Severity.DENY
    return ReportedFinding("", severity, message, place=place, label=outcome)


class Trees:
    """Sets of files that builds tie together, and what keeps each from being written.

    All paths are real.
    """

    def __init__(self, *, force: bool) -> None:
        self._force = force
        self._leaders: dict[Path, Path] = {}
        #: By the leader of the tree.
        self._obstacles: dict[Path, ReportedFinding] = {}

    def link(self, one: Path, others: Iterable[Path]) -> None:
        leader = self.leader_of(one)
        for follower in map(self.leader_of, others):
            self._leaders[follower] = leader
            if follower != leader and follower in self._obstacles:
                self.note(leader, self._obstacles.pop(follower))

    def note(self, path: Path, found: ReportedFinding) -> None:
        """Holds the file's tree, if the finding is one that does."""
        if found.label == Outcome.DIFFERS:
            self._obstacles[self.leader_of(path)] = found
        elif found.severity is not Severity.WARN and not self._force:
            self._obstacles.setdefault(self.leader_of(path), found)

    def obstacle(self, path: Path) -> ReportedFinding | None:
        return self._obstacles.get(self.leader_of(path))

    def leader_of(self, path: Path) -> Path:
        """One file that stands for all those of the tree."""
        *followers, leader = self._chain(path)
        self._leaders.update(dict.fromkeys(followers, leader))
        return leader

    def _chain(self, path: Path) -> Iterator[Path]:
        yield path
        while (leader := self._leaders.get(path, path)) != path:
            yield (path := leader)
