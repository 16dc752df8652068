"""`keelhook convert`: plan the edits, prove them, and only then write."""

import contextlib
import os
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec import structs

from keelhook.conversion import Registry
from keelhook.conversion.provider_versions import ProviderTable, Served, read_families
from keelhook.objects.documents.reader import Document, ReadError, Source, read_source
from keelhook.objects.documents.sources import STDIN, Input, chart_of, find_inputs
from keelhook.objects.errors import UserError
from keelhook.tools.files.sops import is_encrypted
from keelhook.tools.kustomize.kustomizations import (
    KUSTOMIZATION_NAMES,
    find_kustomizations,
    is_file,
    kustomization_in,
    real,
)
from keelhook.tools.kustomize.runner import BuildOptions
from keelhook.tools.migrate.documents import Migrator
from keelhook.tools.migrate.migration import Outcome
from keelhook.tools.migrate.output import in_stream, unified_diff
from keelhook.tools.migrate.outsiders import find_outsiders
from keelhook.tools.migrate.plan import PlannedFile, Trees, convert_text, finding
from keelhook.tools.migrate.proof import Proof
from keelhook.tools.migrate.writing import NotWritten, interrupted_writes, recover, write_tree
from keelhook.tools.remaining.ledger import Ledger, Tally
from keelhook.tools.remaining.other_files import other_files
from keelhook.tools.report.model import MigrationPlan, Place, Report, ReportedFinding
from keelhook.tools.report.output import tell
from keelhook.tools.report.safe import printable
from keelhook.webhooks.engine import Engine
from keelhook.webhooks.model.verdict import Severity
from keelhook.webhooks.model.wording import nearest, quote


@dataclass(frozen=True, slots=True, kw_only=True)
class ConvertOptions:
    #: The version to convert to.
    target: str
    #: API groups and kinds. With none, every kind is converted.
    only: Sequence[str] = ()
    write: bool = False
    diff: bool = False
    force: bool = False
    partial: bool = False
    exclude: Sequence[str] = ()
    #: Whether the converted manifests, or their diff, go to standard output.
    show: bool = True
    #: What the user's own CRDs or cluster serve.
    served: Served | None = None
    builds: BuildOptions = field(default_factory=BuildOptions)


def convert_paths(
    paths: Sequence[Path], options: ConvertOptions, registry: Registry, engine: Engine
) -> Report:
    """Each finding is shown as it is made."""
    chosen = _narrowed(registry, options.only)
    ledger = Ledger(ProviderTable(read_families(), options.served), registry, chosen)
    run = _Run(paths, options, ledger)
    migrator = run.plan(chosen, engine)
    proof = Proof(run.files, run.folders, run.trees)
    if options.write or options.diff:
        run.hold_for_outsiders(proof)
    run.prove(proof, migrator)
    if options.write:
        run.write(proof)
    run.sum_up(proof)
    if migrator.going_up:
        plan = run.what_is_left()
        run.report.plan = structs.replace(plan, builds=proof.total, proved_builds=proof.proved)
    return run.report


def _narrowed(registry: Registry, only: Sequence[str]) -> Registry:
    names = {name.casefold(): name for table in registry for name in (table.group, table.kind)}
    for name in only:
        if name.casefold() not in names:
            guess = nearest(name, names.values())
            hint = f"did you mean {quote(guess)}?" if guess else "write a kind, or its API group"
            raise UserError(f"--only: {quote(name)} is nothing that Keelhook converts; {hint}")
    wanted = {names[name.casefold()] for name in only}
    return Registry(it for it in registry if not only or wanted & {it.group, it.kind})


class _Run:
    def __init__(self, paths: Sequence[Path], options: ConvertOptions, ledger: Ledger) -> None:
        self._paths, self._options, self._ledger = paths, options, ledger
        self.report, self.trees = Report(), Trees(force=options.force)
        self.folders = find_kustomizations([it for it in paths if it != STDIN], options.exclude)
        #: By real path.
        self._inputs = {real(given.path): given for given in find_inputs(paths, options.exclude)}
        self.files: dict[Path, PlannedFile] = {}
        #: By real path: the versions that each file names, before and after.
        self._tallies: dict[Path, Tally] = {}
        self._unreadable: list[Input] = []
        self._not_written: set[Path] = set()
        #: A kustomization that cannot be read may build on any file.
        self._holds_all: ReportedFinding | None = None
        #: By the real path of the file: what has been said about it.
        self._told: dict[Path, list[ReportedFinding]] = defaultdict(list)
        # One that is named `Kustomization` has no suffix by which it would be found.
        for path in filter(None, map(kustomization_in, self.folders)):
            self._inputs.setdefault(real(path), Input(path, named=False))
        self._recover()

    def plan(self, registry: Registry, engine: Engine) -> Migrator:
        """Converts every file in memory, and prints the result or the diff."""
        options = self._options
        # All are read first, since a ClusterClass and its templates may be in different files.
        read = {path: each for path in self._inputs if (each := self._read(path))}
        by_path = {self._inputs[path].path: documents for path, (_, documents) in read.items()}
        migrator = Migrator(
            options.target,
            [document for documents in by_path.values() for document in documents],
            options.partial,
            registry=registry,
            engine=engine,
            files=by_path,
            folders=self.folders,
            patches=options.partial,
        )
        for path, (source, documents) in read.items():
            given = self._inputs[path]
            text, findings, values = convert_text(source, documents, migrator, given.name)
            self._tallies[path] = tally = self._ledger.tally([it.value for it in documents], values)
            for why in self._ledger.refusals(tally):
                findings.append(finding(Place(given.name, 0), Outcome.REFUSED, why))
            for found in findings:
                self._tell(path, found)
            self.files[path] = PlannedFile(given, source, documents, text)
            if options.show:
                self._show(self.files[path])
        return migrator

    def hold_for_outsiders(self, proof: Proof) -> None:
        changed = {path: file for path, file in self.files.items() if file.is_changed}
        changed.pop(real(STDIN), None)
        in_run = {*self._inputs, *map(real, self.folders)}
        for outsider in find_outsiders(changed, in_run, proof.before, self._options.exclude):
            self.trees.link(outsider.file, outsider.uses)
            place = Place(os.path.relpath(outsider.file), 0)
            self._tell(outsider.file, finding(place, Outcome.BY_HAND, outsider.message))

    def prove(self, proof: Proof, migrator: Migrator) -> None:
        # What a file has drawn, each build of it would draw again.
        told = {
            (self.trees.leader_of(path), found.label, found.message.partition(": ")[2])
            for path, findings in self._told.items()
            for found in findings
        }
        for path, found in proof.run(migrator, self._options.builds):
            what = found.message.partition(": ")[2]
            if not what or (self.trees.leader_of(path), found.label, what) not in told:
                self._tell(path, found)

    def write(self, proof: Proof) -> None:
        trees = defaultdict(list)
        for path in self.files:
            trees[self.trees.leader_of(path)].append(path)
        for leader, paths in trees.items():
            changed = {
                path: self.files[path].given for path in paths if self.files[path].is_changed
            }
            if obstacle := self.trees.obstacle(leader) or self._holds_all:
                for given in changed.values():
                    _say(f"{given.name}: not written; {_way_on(given, obstacle)}")
            elif changed:
                new = {path: proof.after.contents[path] for path in changed}
                self._write_tree(new, {path: proof.before.contents[path] for path in paths})

    def sum_up(self, proof: Proof) -> None:
        if proof.total:
            whole = f"{proof.total:,} build{'s' * (proof.total != 1)}"
            _say(
                f"proved {whole if proof.proved == proof.total else f'{proof.proved:,} of {whole}'}"
            )

    def what_is_left(self) -> MigrationPlan:
        """As things stand after --write, or would stand."""
        ledger = self._ledger
        for path, file in self.files.items():
            if encrypted := [it.value for it in file.documents if is_encrypted(it)]:
                ledger.add_encrypted(file.given.name, encrypted)
            ledger.add_yaml(file.given.name, self._tallies[path], held=self._is_held(path))
        for given in self._unreadable:
            ledger.add_unreadable(given)
        taken = {*self.files, *(real(given.path) for given in self._unreadable)}
        for other in other_files(self._paths, self._options.exclude, taken):
            ledger.add_other(other)
        for path in self._left_to_mend():
            ledger.add_held(
                self._inputs[path].name if path in self._inputs else os.path.relpath(path)
            )
        # What came through a pipe has no file to be written to.
        return ledger.plan(is_written=self._options.write or [*self._paths] == [STDIN])

    def _is_held(self, path: Path) -> bool:
        return bool(self.trees.obstacle(path) or self._holds_all or path in self._not_written)

    def _left_to_mend(self) -> Iterator[Path]:
        for path, file in self.files.items():
            if file.is_changed and self._is_held(path):
                yield path
        for path, findings in self._told.items():
            labels = {found.label for found in findings}
            # What --force has written is done, unless it needed a person.
            if Outcome.BY_HAND in labels or (Outcome.REFUSED in labels and self._is_held(path)):
                yield path

    def _recover(self) -> None:
        markers = interrupted_writes(it.parent for it in self._inputs if it != real(STDIN))
        if markers and not self._options.write:
            where = os.path.relpath(markers[0].parent)
            raise UserError(
                f"a run stopped while it wrote in {where}; --write will finish its work"
            )
        for marker in markers:
            recover(marker)
        if markers:
            _say("warning: an earlier run stopped while it wrote, so its tree is converted afresh")

    def _read(self, path: Path) -> tuple[Source, list[Document]] | None:
        given = self._inputs[path]
        try:
            source = given.read()
            if not given.named and "{{" in source.text and chart_of(given.path):
                return None  # The plan names it, if it holds an old version.
            documents = read_source(source)
        except ReadError as error:
            place = Place(given.name, error.line, error.column)
            found = ReportedFinding("", Severity.ERROR, error.message, place=place)
            self._tell(path, found)
            self._unreadable.append(given)
            if given.path.name in KUSTOMIZATION_NAMES and not self._options.force:
                self._holds_all = self._holds_all or found
            return None
        if given.path == STDIN and not documents:
            raise UserError("standard input is empty; did the command that should fill it fail?")
        if given.named and not documents:
            message = "this is empty, so there is nothing to convert"
            self._tell(path, finding(Place(given.name), Outcome.WARNING, message))
        return source, documents

    def _show(self, file: PlannedFile) -> None:
        source = file.source
        if self._options.diff:
            diff = unified_diff(
                printable(_name_to_patch(file.given)), source, file.documents, file.text
            )
            _put(diff.text.encode())
            for line in diff.exposed:
                place = Place(file.given.name, line)
                _say(f"{place}: warning: this line changes, so the diff shows the secret on it")
        elif not self._options.write and len(self._inputs) == 1:
            _put(source.encode(file.text))
        elif not self._options.write:
            _put(in_stream(file.text, is_first=len(self.files) == 1).encode())

    def _write_tree(self, new: dict[Path, bytes], as_read: dict[Path, bytes]) -> None:
        try:
            write_tree(new, as_read)
        except NotWritten as error:
            self._not_written.update(new)
            place = Place(self._inputs[error.path].name, 0)
            what = "cannot be written" if error.path in new else "holds its tree back"
            found = ReportedFinding("", Severity.ERROR, f"{what}: {error.reason}", place=place)
            tell(self.report, found)
            for path in new:
                if path != error.path:
                    _say(f"{self._inputs[path].name}: not written; mend {place}, in the same tree")
        else:
            for path in new:
                _say(f"{self._inputs[path].name}: converted")

    def _tell(self, path: Path, found: ReportedFinding) -> None:
        tell(self.report, found)
        self.trees.note(path, found)
        self._told[path].append(found)


def _name_to_patch(given: Input) -> str:
    """Neither `git apply` nor `patch` goes through a link."""
    if given.path == STDIN or not is_file(real(given.path)):
        return given.name
    name = real(given.path) if given.path.is_absolute() else os.path.relpath(real(given.path))
    return Path(name).as_posix()


def _way_on(given: Input, obstacle: ReportedFinding) -> str:
    file = obstacle.place.file if obstacle.place else given.name
    what = "the above" if file == given.name else f"{file}, in the same Kustomize tree"
    return f"mend {what}" if obstacle.label == Outcome.DIFFERS else f"mend {what}, or use --force"


def _put(data: bytes) -> None:
    try:
        sys.stdout.buffer.write(data)
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        # Or Python would try again as it exits.
        with contextlib.suppress(OSError):
            sys.stdout.close()
        raise UserError(f"standard output cannot be written: {error.strerror}") from None


def _say(line: str) -> None:
    print(printable(line), file=sys.stderr)
