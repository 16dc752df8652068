"""`keelhook check`: read files, judge their objects, and gather the report."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from keelhook.conversion import Registry, built_in_registry
from keelhook.conversion.provider_versions import ProviderTable, read_families
from keelhook.objects.documents.document import Document
from keelhook.objects.documents.sources import find_inputs
from keelhook.objects.errors import UserError
from keelhook.objects.fields import API_VERSION, KIND, NAME, text_at
from keelhook.objects.paths import Json
from keelhook.tools.check.facts import BuildFacts, FileFacts, Remembered
from keelhook.tools.check.groups import is_custom_group
from keelhook.tools.check.judge import FileJudge
from keelhook.tools.check.objects import ObjectChecker
from keelhook.tools.check.places import located
from keelhook.tools.check.reading import Manifest, ManifestReader
from keelhook.tools.check.stored import StoredObjects
from keelhook.tools.check.trees.agents import agent_objects, patches_not_applied
from keelhook.tools.check.trees.builds import Forest
from keelhook.tools.check.trees.files import TreeDocuments
from keelhook.tools.check.trees.findings import BuildFindings
from keelhook.tools.check.trees.origins import Origins
from keelhook.tools.check.unchecked import NamespaceNeed
from keelhook.tools.remaining.deprecated import Deprecations
from keelhook.tools.report.model import (
    Report,
    ReportedFinding,
    Result,
)
from keelhook.webhooks.catalog import BUILT_IN
from keelhook.webhooks.engine import Engine
from keelhook.webhooks.model.catalog import Catalog
from keelhook.webhooks.model.cluster import Cluster
from keelhook.webhooks.model.rule import Request
from keelhook.webhooks.model.settings import Settings

if TYPE_CHECKING:
    from keelhook.app.cluster.client import Client
    from keelhook.tools.check.crds import Crds
    from keelhook.tools.check.policies.validator import PolicyValidator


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
    fetch: bool = False


def check_paths(paths: Sequence[Path], options: CheckOptions) -> Report:
    client = _connect(options)
    if client and client.context and not options.namespace:
        options = replace(options, namespace=client.context.namespace)
    report = Report(strict=options.strict)
    # The defaults need no validating, and to build their validator would slow every start.
    settings = options.settings or Settings.model_construct()
    engine = Engine(settings, catalog=options.catalog, registry=options.registry)
    manifests, forest = _read(paths, options, engine, report)
    built = (each.manifest for tree in forest.built for each in tree.objects)
    objects = [each.document.value for each in (*manifests, *built) if each.is_fact]
    crds, live = _crds(options, client, objects), _live(client, options.registry)
    facts = FileFacts(
        objects, options.namespace, live, options.registry, crds.given if crds else ()
    )
    providers = ProviderTable(read_families(), crds.served_versions if crds else None)
    deprecations = Deprecations(providers, options.registry)
    checker = ObjectChecker(
        FileJudge(engine, facts, options.namespace, crds=crds, deprecations=deprecations),
        NamespaceNeed(engine, options.registry),
        crds,
        StoredObjects(client) if client and options.update else None,
        _policies(options, client, facts, crds, report),
    )
    agents = agent_objects(manifests, forest)
    _check_files(manifests, checker, report)
    _check_builds(forest, checker, facts, report)
    report.problems += patches_not_applied(agents, report.results, forest.files.kustomizations)
    return report


def _read(
    paths: Sequence[Path], options: CheckOptions, engine: Engine, report: Report
) -> tuple[list[Manifest], Forest]:
    """The builds, and the objects of the files that are in none."""
    inputs = find_inputs(paths, options.exclude)
    reader = ManifestReader(
        engine.known_kinds, report.problems, options.envsubst, options.allow_empty
    )
    forest = Forest(TreeDocuments(inputs))
    if not options.partial:
        forest.build(paths, options.exclude, reader, fetch=options.fetch)
    manifests = []
    for given in inputs:
        if not forest.is_built(given.path):
            as_fragments = options.partial or forest.is_fragment(given.path)
            manifests += reader.read(given, as_fragments=as_fragments)
    reader.finish(paths, found_any=bool(manifests or forest.built))
    return manifests, forest


def _check_files(manifests: list[Manifest], of_wholes: ObjectChecker, report: Report) -> None:
    of_fragments = of_wholes.for_fragments()
    manifests.reverse()
    while manifests:  # Popped, so that the report grows into the memory that they leave.
        manifest = manifests.pop()
        file, document = manifest.file, manifest.document
        checker = of_fragments if manifest.is_fragment else of_wholes
        if _is_review(document):
            from keelhook.tools.check.reviews import check_review

            _record(check_review(checker.judge, file, document), report)
            continue
        request, verdict = checker.judge.request(document), checker.check(manifest)
        _record(located(verdict, request.namespace, file, document) if verdict else None, report)
        report.without_schema += _lacks_schema(request, checker.crds)


def _check_builds(
    forest: Forest, of_files: ObjectChecker, facts: FileFacts, report: Report
) -> None:
    findings = BuildFindings(Origins(forest.files))
    # A file's object counts once, in however many builds it is.
    skipped, without_schema = set(), set()
    for folder, objects in forest.built:
        own = (each.manifest.document.value for each in objects)
        checker = of_files.with_facts(BuildFacts(own, facts))
        for built in (each for each in objects if not each.is_excluded):
            request = checker.judge.request(built.manifest.document)
            identity = built.origin, request.kind, text_at(NAME, request.object)
            if verdict := checker.check(built.manifest):
                findings.add(folder, built, request.namespace, verdict)
            else:
                skipped.add(identity)
            if _lacks_schema(request, checker.crds):
                without_schema.add(identity)
    report.results += findings.results()
    report.skipped += len(skipped)
    report.without_schema += len(without_schema)


def _lacks_schema(request: Request, crds: Crds | None) -> bool:
    return is_custom_group(request.group) and not (crds and crds.decide(request))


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
