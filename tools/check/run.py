"""`keelhook check`: read files, judge their objects, and gather the report."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from keelhook.conversion import Registry, built_in_registry
from keelhook.objects.documents.document import Document, is_manifest
from keelhook.objects.documents.reader import ReadError, read_source
from keelhook.objects.documents.sources import Input, find_inputs
from keelhook.objects.errors import UserError
from keelhook.objects.fields import API_VERSION, KIND, text_at
from keelhook.objects.paths import Json
from keelhook.tools.check.facts import FileFacts, Remembered
from keelhook.tools.check.groups import is_custom_group
from keelhook.tools.check.objects import ObjectChecker, place_in
from keelhook.tools.check.stored import StoredObjects
from keelhook.tools.report.model import (
    NO_MANIFEST,
    UNREADABLE,
    UNSET_VARIABLE,
    Place,
    Report,
    ReportedFinding,
    Result,
)
from keelhook.webhooks.catalog import BUILT_IN
from keelhook.webhooks.engine import Engine
from keelhook.webhooks.engine.documents import DocumentJudge
from keelhook.webhooks.engine.types import KnownKinds
from keelhook.webhooks.model.catalog import Catalog
from keelhook.webhooks.model.cluster import Cluster
from keelhook.webhooks.model.settings import Settings
from keelhook.webhooks.model.verdict import Severity

if TYPE_CHECKING:
    from keelhook.app.cluster.client import Client
    from keelhook.tools.check.crds import Crds
    from keelhook.tools.check.policies.validator import PolicyValidator
    from keelhook.tools.files.envsubst import FilledSource


@dataclass(frozen=True, slots=True, kw_only=True)
class CheckOptions:
    """What `check` is asked to do, besides the paths to read."""

    settings: Settings | None = None
    catalog: Catalog = BUILT_IN
    registry: Registry = field(default_factory=built_in_registry)
    kubeconfig: Path | None = None
    context: str | None = None
    crds: Sequence[Path] = ()
    policies: Sequence[Path] = ()
    exclude: Sequence[str] = ()
    namespace: str = ""
    envsubst: bool = False
    partial: bool = False
    update: bool = False
    strict: bool = False
    allow_empty: bool = False


def check_paths(paths: Sequence[Path], options: CheckOptions) -> Report:
    client = _connect(options)
    if client and client.context and not options.namespace:
        options = replace(options, namespace=client.context.namespace)
    report = Report(strict=options.strict)
    # The defaults need no validating, and to build their validator would slow every start.
    settings = options.settings or Settings.model_construct()
    engine = Engine(settings, catalog=options.catalog, registry=options.registry)
    documents = _read_all(find_inputs(paths, options.exclude), options, engine.known_kinds, report)
    crds = _crds(options, client, _whole_objects(documents, options))
    facts = FileFacts(
        _whole_objects(documents, options),
        options.namespace,
        _live(client, options.registry),
        options.registry,
    )
    judge = DocumentJudge(engine, facts, crds, options.namespace, options.partial, options.registry)
    stored = StoredObjects(client) if client and options.update else None
    checker = ObjectChecker(judge, stored, _policies(options, client, facts, crds, report))
    documents.reverse()
    while documents:  # Popped, so that the report grows into the memory that they leave.
        file, document = documents.pop()
        if _is_review(document):
            from keelhook.tools.check.reviews import check_review

            _record(check_review(judge, file, document), report)
            continue
        _record(checker.check(file, document), report)
        request = judge.request(document)
        if is_custom_group(request.group) and not (crds and crds.decide(request)):
            report.without_schema += 1
    return report


def _record(outcome: Result | ReportedFinding | None, report: Report) -> None:
    if outcome is None:
        report.skipped += 1
    elif isinstance(outcome, Result):
        report.results.append(outcome)
    else:
        report.problems.append(outcome)


def _is_review(document: Document) -> bool:
    """Either half will do, so that a misspelt review is an error and not passed over."""
    in_group = text_at(API_VERSION, document.value).startswith("admission.k8s.io/")
    return in_group or text_at(KIND, document.value) == "AdmissionReview"


def _whole_objects(documents: list[tuple[str, Document]], options: CheckOptions) -> Iterator[Json]:
    """A fragment is no fact: an identity's patch would seem to admit nobody."""
    return (
        document.value
        for _, document in documents
        if is_manifest(document.value) and not (options.partial or document.has_gaps)
    )


# The imports below are late, since most runs need neither the Kubernetes client nor jsonschema.


def _connect(options: CheckOptions) -> Client | None:
    if not (options.kubeconfig or options.context):
        if options.update:
            raise UserError(
                "--update reads the stored objects from a cluster; add --kubeconfig or --context"
            )
        return None
    from keelhook.app.cluster.client import connect

    return connect(options.kubeconfig, options.context)


def _live(client: Client | None, registry: Registry) -> Cluster | None:
    if client is None:
        return None
    from keelhook.app.cluster.live import LiveCluster

    return Remembered(LiveCluster(client, registry))


def _crds(options: CheckOptions, client: Client | None, objects: Iterable[Json]) -> Crds | None:
    if client is None and not options.crds:
        return None
    from keelhook.tools.check.crds import Crds, read_crds

    real_kinds = [(kind.group, kind.name) for kind in options.catalog.judged_kinds()]
    real_kinds += ((table.group, table.kind) for table in options.registry)
    return Crds(read_crds(options.crds), client, applied=objects, real_kinds=real_kinds)


def _policies(
    options: CheckOptions, client: Client | None, facts: Cluster, crds: Crds | None, report: Report
) -> PolicyValidator | None:
    if client is None and not options.policies:
        return None
    from keelhook.tools.check.policy_check import PolicyLoader

    loader = PolicyLoader(client, crds, options.catalog, options.registry)
    return loader.load(options.policies, facts, options.namespace, report)


def _read_all(
    inputs: Sequence[Input], options: CheckOptions, kinds: KnownKinds, report: Report
) -> list[tuple[str, Document]]:
    documents: list[tuple[str, Document]] = []
    empty: list[str] = []
    for given in inputs:
        found = _read(given, options, kinds, report.problems)
        documents += ((given.name, document) for document in found or ())
        if found == [] and given.named and not options.allow_empty:
            empty.append(given.name)
    # With nothing at all to judge, the likely cause is a failed `kustomize build |`.
    severity = Severity.WARN if documents else Severity.ERROR
    message = "holds no manifest: no document has an apiVersion and a kind"
    report.problems += (
        ReportedFinding(NO_MANIFEST, severity, message, place=Place(name)) for name in empty
    )
    return documents


def _read(
    given: Input, options: CheckOptions, kinds: KnownKinds, problems: list[ReportedFinding]
) -> list[Document] | None:
    """The input's objects, or None when it cannot be read."""
    source = filled = None
    try:
        source = given.read()
        if options.envsubst:
            from keelhook.tools.files.envsubst import fill

            source = filled = fill(source, os.environ)
        documents = read_source(source)
    except ReadError as error:
        if source is not None and given.is_for_another_tool(
            source, allow_empty=options.allow_empty
        ):
            return []
        place = Place(given.name, error.line, error.column)
        # A Secret's lines must not reach a CI log, even where they cannot be parsed.
        if source is not None and not source.lines_with_secrets:
            place = place_in(given.name, source, error.line, error.column)
        problems.append(ReportedFinding(UNREADABLE, Severity.ERROR, error.message, place=place))
        return None
    parts = (part for document in documents for part in document.parts())
    found = [part for part in parts if kinds.is_meant_as_manifest(part.value)]
    if found and filled is not None:
        problems += _variable_problems(given.name, filled)
    return found


def _variable_problems(file: str, source: FilledSource) -> Iterator[ReportedFinding]:
    if error := source.unparsable_variable():
        place = Place(file, error.line, error.column)
        yield ReportedFinding(UNREADABLE, Severity.ERROR, error.message, place=place)
    for name, offset in source.unset.items():
        message = f"${{{name}}} is not set, so no value that holds it is judged; export it"
        place = Place(file, *source.original.position(offset))
        yield ReportedFinding(UNSET_VARIABLE, Severity.WARN, message, place=place)
