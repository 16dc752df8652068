"""`keelhook audit`: judge what a cluster already holds. It only ever reads."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from keelhook.app.cluster.client import CRD, ApiError, Client, path_of
from keelhook.app.cluster.live import LiveCluster
from keelhook.conversion import Registry
from keelhook.objects.errors import UserError
from keelhook.objects.fields import NAME, NAMESPACE, UID, text_at
from keelhook.objects.kinds import Kind
from keelhook.objects.paths import Json
from keelhook.tools.audit.deprecations import Readiness
from keelhook.tools.audit.diagnosis import SiteFault
from keelhook.tools.audit.policies import kinds_under_policy
from keelhook.tools.audit.survey import Survey, lacks_namespace
from keelhook.tools.check.crds import Crds
from keelhook.tools.check.facts import Remembered
from keelhook.tools.check.policies.validator import PolicyValidator
from keelhook.tools.check.policy_check import PolicyLoader
from keelhook.tools.check.unchecked import failed_read_as_unchecked
from keelhook.tools.discovery import Discovery
from keelhook.tools.report.model import (
    UNREADABLE,
    Blocker,
    BlockerType,
    Inventory,
    Report,
    ReportedFinding,
    Result,
    StoredVersions,
)
from keelhook.webhooks.engine import Engine
from keelhook.webhooks.engine.modes import ModeTable
from keelhook.webhooks.model.catalog import Catalog
from keelhook.webhooks.model.faults import Mode
from keelhook.webhooks.model.kinds import BARE_METAL_HOST, METAL3_KINDS
from keelhook.webhooks.model.rule import Request
from keelhook.webhooks.model.settings import Settings
from keelhook.webhooks.model.shape import DEPRECATED_VERSION
from keelhook.webhooks.model.verdict import Severity, Verdict
from keelhook.webhooks.model.wording import quote
from keelhook.webhooks.placement.checks import CHECKS, MISSING

#: Told after each page: the kind, its objects so far, and how many are left if that is known.
Progress = Callable[[str, int, int | None], None]


class Audit:
    """One pass over a cluster, or over one namespace. A page of objects is held at a time."""

    def __init__(
        self,
        client: Client,
        settings: Settings,
        progress: Progress,
        namespace: str = "",
        *,
        catalog: Catalog,
        registry: Registry,
    ) -> None:
        self._client = client
        self._progress = progress
        self._namespace = namespace
        self._engine = Engine(settings, catalog=catalog, registry=registry)
        self._registry = registry
        self._survey = Survey(registry)
        self._cluster = Remembered(LiveCluster(client))
        self._discovery = Discovery(client)
        self._readiness = Readiness(self._discovery, registry)
        self._report = Report()
        #: What could not be read, and may hide a use of an old version.
        self._unseen: list[str] = []
        self._refused_crds: list[ApiError] = []
        #: These three are by CRD name.
        self._stored: dict[str, StoredVersions | None] = {}
        self._with_rules = {each.crd_name: each for each in _kinds(catalog, settings)}
        self._to_move = self._readiness.kinds_to_move
        self._policies: PolicyValidator | None = None

    def run(self, policies: Sequence[Path] = ()) -> Report:
        """`policies` are files whose policies run beside the cluster's own."""
        # A misspelt namespace would list nothing, and so pass.
        if self._namespace and lacks_namespace(self._cluster, self._namespace):
            raise UserError(f"the cluster has no namespace {quote(self._namespace)}")
        discovery = self._discovery
        under_policy = self._load_policies(policies, discovery)
        for _, wanted in sorted((under_policy | self._to_move | self._with_rules).items()):
            try:
                served = discovery.find(wanted.group, wanted.name)
                if served and (served.namespaced or not self._namespace):
                    self._audit_kind(served, wanted)
            except ApiError as error:
                if error.status in (0, 401):
                    raise
                if error.status == 405:
                    continue  # A wildcard in a policy named a kind that is never stored.
                message = f"{_cannot(error)} list {wanted.crd_name}: {error}"
                if error.status != 403 or self._is_guarded(wanted):
                    self._problem(Severity.ERROR, message)
                elif wanted.crd_name in under_policy:
                    self._could_not_run(message)
                else:
                    self._problem(Severity.NOT_CHECKED, message)
                if wanted.crd_name in self._to_move:
                    self._unseen.append(wanted.crd_name)
        self._add_placement_problems()
        self._report.inventory = self._take_inventory()
        return self._report

    def _load_policies(self, paths: Sequence[Path], discovery: Discovery) -> dict[str, Kind]:
        """Returns the kinds that they name, by CRD name."""
        client, problems = self._client, self._report.problems
        loader = PolicyLoader(client, Crds((), client), self._engine.catalog, self._registry)
        self._policies = loader.load(paths, self._cluster, self._namespace, self._report)
        if self._policies is None:
            return {}
        return kinds_under_policy([*self._policies.resource_rules()], discovery, problems)

    def _is_guarded(self, kind: Kind) -> bool:
        """Whether admission sees it. An auditor's rights may end with the kinds that it sees."""
        rules = self._engine.catalog.rules
        registered = (target.kind for rule in rules for target in rule.targets if target.registered)
        guarded = (*METAL3_KINDS, *registered, *self._engine.settings.configured_kinds)
        return any(each.crd_name == kind.crd_name for each in guarded)

    def _audit_kind(self, served: Kind, wanted: Kind) -> None:
        table = self._registry.get(wanted.group, wanted.name) if wanted in METAL3_KINDS else None
        known = (*wanted.versions, table.old_version) if table else wanted.versions
        usable = [version for version in known if version in served.versions]
        storage = self._storage_version(served)
        if served.crd_name not in self._with_rules and served.crd_name not in self._to_move:
            storage = ""  # It is read for a policy alone, in the version that the policy names.
        if not usable:
            message = f"{served.crd_name} is served only as {', '.join(served.versions)}"
            self._problem(Severity.NOT_CHECKED, f"{message}, which no rule knows")
            return
        # As stored, objects need no converter, which may be down or may be pruning them.
        version = storage if storage in usable else usable[0]
        done = 0
        for page in self._client.pages(path_of(served, None, self._namespace, version=version)):
            for obj in page["items"]:
                # The items of a list of Kubernetes' own kinds do not name their type.
                obj |= {"apiVersion": served.api_version(version), "kind": served.name}
                self._judge(served, version, obj)
                if table:
                    self._survey.add(wanted, obj)
            done += len(page["items"])
            left = page["metadata"].get("remainingItemCount")
            self._progress(served.name, done, left if page["metadata"].get("continue") else 0)
        self._survey.listed.add(wanted)

    def _add_placement_problems(self) -> None:
        """What shows only when machines, templates and hosts are compared."""
        sites = self._survey.sites
        if any(each.record for site in sites.values() for each in site.machines.values()):
            try:
                namespace = self._namespace or None
                self._survey.read(self._client, BARE_METAL_HOST, namespace, metadata_only=True)
            except ApiError as error:
                message = f"{_cannot(error)} list hosts, so placement was not compared: {error}"
                self._could_not_run(message)
        for gap in self._survey.read_classes(self._client):
            self._problem(Severity.NOT_CHECKED, gap)
        found: defaultdict[tuple[str, str, str], list[ReportedFinding]] = defaultdict(list)
        mode_table = ModeTable(CHECKS, self._engine.settings)
        for home, site in sites.items():
            for problem in self._survey.problems(site):
                mode = mode_table.modes(problem.as_request(home), self._cluster)[problem.check.id]
                if mode is not Mode.OFF:
                    found[problem.kind.name, home, problem.name].append(_reported(problem, mode))
        for index, result in enumerate(self._report.results):
            if more := found.get((result.kind, result.namespace, result.name)):
                self._report.results[index] = _with_findings(result, more)

    def _storage_version(self, kind: Kind) -> str:
        if kind.crd_name not in self._with_rules and kind.crd_name not in self._readiness.kinds:
            return ""
        self._stored[kind.crd_name] = None
        try:
            crd = self._client.get(path_of(CRD, kind.crd_name))
        except ApiError as error:
            self._refused_crds.append(error)
            return ""
        if crd is None:
            return ""
        self._survey.note_crd(crd)
        self._readiness.note_crd(kind.crd_name, crd)
        storage: str = next(each["name"] for each in crd["spec"]["versions"] if each["storage"])
        stored = tuple(crd["status"].get("storedVersions") or ())
        self._stored[kind.crd_name] = StoredVersions(kind.crd_name, storage, stored)
        return storage

    def _judge(self, kind: Kind, version: str, obj: Json) -> None:
        namespace = text_at(NAMESPACE, obj)
        request = Request(
            kind.group,
            version,
            kind.name,
            obj,
            namespace=namespace,
            written_version=version,
            stored=True,
        )
        verdict = Verdict(applied=kind.crd_name in self._to_move)
        if kind.crd_name in self._with_rules:
            verdict = self._engine.validate(request, self._cluster)
        if kind.crd_name in self._to_move:
            self._readiness.note_object(kind, obj)
            uses = self._readiness.deprecations.of_stored(obj)
            verdict.findings += self._engine.graded(
                DEPRECATED_VERSION.id, uses, request, self._cluster
            )
        if self._policies:
            by_policies = self._policies.validate(request)
            verdict.findings += by_policies.findings
            verdict.applied |= by_policies.applied
        if not (verdict.applied or verdict.findings):
            self._report.skipped += 1
            return
        entries = tuple(map(ReportedFinding.of, map(failed_read_as_unchecked, verdict.findings)))
        name, uid = text_at(NAME, obj), text_at(UID, obj)
        result = Result(kind.api_version(version), kind.name, namespace, name, entries, uid=uid)
        self._report.results.append(result)

    def _take_inventory(self) -> Inventory:
        readiness = self._readiness
        for name, kind in readiness.kinds.items():
            if name not in self._stored:
                self._storage_version(kind)
        stored = {name: found for name, found in sorted(self._stored.items()) if found}
        blockers = [*readiness.blockers(stored)]
        if self._refused_crds:
            first = self._refused_crds[0]
            message = f"{_cannot(first)} read CRDs, so stored versions are missing: {first}"
            self._could_not_run(message)
            self._unseen.append("CRDs")
        step = "run this again as someone who can read them"
        blockers += (Blocker(BlockerType.NOT_LOOKED_AT, name, step) for name in self._unseen)
        if self._namespace:
            step = "leave -n out, to see their clients too"
            blockers.append(Blocker(BlockerType.NOT_LOOKED_AT, "other namespaces", step))
        return Inventory(readiness.old_writers, [*stored.values()], blockers)

    def _problem(self, severity: Severity, message: str) -> None:
        self._report.problems.append(ReportedFinding(UNREADABLE, severity, message))

    def _could_not_run(self, why: str) -> None:
        self._report.problems.append(ReportedFinding.unchecked(UNREADABLE, why, fails=True))


def _reported(problem: SiteFault, mode: Mode) -> ReportedFinding:
    return ReportedFinding(problem.check.id, Severity(mode), problem.message, str(problem.field))


def _with_findings(result: Result, more: list[ReportedFinding]) -> Result:
    # A rule warns of a missing data template in the same words.
    repeated = {(each.field, each.message) for each in more if each.rule == MISSING.id}
    kept = (each for each in result.entries if (each.field, each.message) not in repeated)
    return replace(result, entries=(*kept, *more))


def _cannot(error: ApiError) -> str:
    return "no permission to" if error.status == 403 else "cannot"


def _kinds(catalog: Catalog, settings: Settings) -> Iterator[Kind]:
    """What `install` would register, and every Metal3 kind for the sake of its writers."""
    merged: dict[str, Kind] = {}
    for kind in (*METAL3_KINDS, *catalog.judged_kinds(), *settings.configured_kinds):
        first = merged.setdefault(kind.crd_name, kind)
        if first not in METAL3_KINDS:
            together = tuple(dict.fromkeys(first.versions + kind.versions))
            merged[kind.crd_name] = replace(first, versions=together)
    return (merged[name] for name in sorted(merged))
