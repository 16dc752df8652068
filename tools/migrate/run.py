"""`keelhook convert`: read files, convert them, and deliver the results."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from keelhook.conversion import Registry
from keelhook.objects.documents.reader import Document, ReadError, Source, read_source
from keelhook.objects.documents.sources import Input, find_inputs
from keelhook.objects.fields import Field
from keelhook.tools.files.editing.editor import CannotEdit, Change, edit
from keelhook.tools.migrate.documents import Migrator
from keelhook.tools.migrate.kustomize.files import KUSTOMIZATION_NAMES
from keelhook.tools.migrate.migration import Outcome
from keelhook.tools.migrate.output import in_stream, replace_file, unified_diff
from keelhook.tools.migrate.remaining import Remaining
from keelhook.tools.report.model import Place, Report, ReportedFinding
from keelhook.tools.report.output import tell
from keelhook.tools.report.safe import printable
from keelhook.webhooks.engine import Engine
from keelhook.webhooks.model.verdict import Severity

_CANNOT_EDIT = "this document's layout cannot be edited safely, so the file is left as it is"


@dataclass(frozen=True, slots=True, kw_only=True)
class ConvertOptions:
    #: The version to convert to.
    target: str
    #: Also convert the kinds whose converter in a cluster is not Keelhook.
    all_kinds: bool = False
    write: bool = False
    diff: bool = False
    force: bool = False
    partial: bool = False
    exclude: Sequence[str] = ()


def convert_text(
    source: Source,
    documents: Sequence[Document],
    migrator: Migrator,
    remaining: Remaining | None = None,
    file: str = "",
) -> tuple[str, list[ReportedFinding]]:
    changes, problems = [], []
    for document in documents:
        wanted, migration = migrator.migrate(document)
        if remaining and migration.going_up:
            remaining.count(wanted)
        changes.append(Change(document, wanted, migration.moves))
        for outcome, path, message in migration.problems:
            text = f"{Field.of(path)}: {message}" if path else message
            problems.append((document.locate(path), outcome, text))
    try:
        text = edit(source, changes)
    except CannotEdit as error:
        text = source.text
        problems.append((error.document.locate(()), Outcome.BY_HAND, _CANNOT_EDIT))
    return text, [
        _finding(Place(file, *at), outcome, what) for at, outcome, what in sorted(problems)
    ]


def _finding(place: Place, outcome: Outcome, message: str) -> ReportedFinding:
    severity = Severity.WARN if outcome is Outcome.WARNING else Severity.DENY
    return ReportedFinding("", severity, message, place=place, label=outcome)


def convert_paths(
    paths: Sequence[Path], options: ConvertOptions, registry: Registry, engine: Engine
) -> Report:
    """Each finding is shown as it is made."""
    report = Report()
    inputs = find_inputs(paths, options.exclude)
    remaining = Remaining(registry)
    # All are read first, since a ClusterClass and its templates may be in different files.
    files = [(given, *read) for given in inputs if (read := _read(given, remaining, report))]
    by_path = {given.path: documents for given, _, documents in files}
    everything = [document for documents in by_path.values() for document in documents]
    migrator = Migrator(
        options.target,
        everything,
        options.partial,
        registry=registry if options.all_kinds else registry.installable(),
        engine=engine,
        files=by_path,
        patches=options.partial,
    )
    changed: list[tuple[Input, bytes]] = []
    held_back: list[Input] = []
    for index, (given, source, documents) in enumerate(files):
        text, problems = convert_text(source, documents, migrator, remaining, given.name)
        for problem in problems:
            tell(report, problem)
        if options.diff:
            mark = "\ufeff" if source.bom and source.encoding == "utf-8" else ""
            _print("".join(unified_diff(printable(given.name), mark + source.text, mark + text)))
        elif not options.write and len(inputs) == 1:
            sys.stdout.buffer.write(source.encode(text))
        elif not options.write:
            _print(in_stream(text, is_first=index == 0))
        if options.write and text != source.text:
            changed.append((given, source.encode(text)))
        if any(Outcome(each.label).holds_file_back for each in problems):
            held_back.append(given)
    unread = [given for given in inputs if given.path not in by_path]
    obstacles = {} if options.force else _obstacles(changed, held_back, unread, migrator)
    for given, data in changed:
        _write(given, data, obstacles.get(given), report)
    sys.stdout.flush()
    for line in remaining.lines(f"--to {options.target}{' --all' * options.all_kinds}"):
        _tell(line)
    return report


def _read(
    given: Input, remaining: Remaining, report: Report
) -> tuple[Source, list[Document]] | None:
    try:
        source = given.read()
        documents = read_source(source)
    except ReadError as error:
        place = Place(given.name, error.line, error.column)
        tell(report, ReportedFinding("", Severity.ERROR, error.message, place=place))
        remaining.note_unreadable(given.path)
        return None
    if given.named and not documents:
        # That is what a failed `kustomize build |` looks like.
        message = "this is empty, so there is nothing to convert"
        tell(report, _finding(Place(given.name), Outcome.WARNING, message))
    return source, documents


def _obstacles(
    changed: Sequence[tuple[Input, bytes]],
    held_back: Sequence[Input],
    unread: Sequence[Input],
    migrator: Migrator,
) -> dict[Input, Input | None]:
    """For each changed file, the file that keeps it from being written."""
    by_tree = {migrator.tree_of(given.path): given for given in reversed(held_back)}
    own = {given: given for given in held_back}
    # A kustomization that cannot be read may build on any file.
    for_all = next((given for given in unread if given.path.name in KUSTOMIZATION_NAMES), None)
    return {
        given: own.get(given) or by_tree.get(migrator.tree_of(given.path), for_all)
        for given, _ in changed
    }


def _write(given: Input, data: bytes, obstacle: Input | None, report: Report) -> None:
    if obstacle:
        what = "the above" if obstacle == given else f"{obstacle.name}, in the same Kustomize tree"
        _tell(f"{given.name}: not written; mend {what}, or use --force")
        return
    try:
        replace_file(given.path, data)
    except OSError as error:
        message = f"cannot be written: {error.strerror}"
        tell(report, ReportedFinding("", Severity.ERROR, message, place=Place(given.name, 0)))
    else:
        _tell(f"{given.name}: converted")


def _print(text: str) -> None:
    sys.stdout.buffer.write(text.encode())


def _tell(line: str) -> None:
    print(printable(line), file=sys.stderr)
