"""Request to verdict or patch: the one engine behind `serve`, `check` and `audit`."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from keelhook.conversion import METAL3, Registry
from keelhook.objects.fields import NAMESPACE, ROOT, text_at
from keelhook.objects.kinds import split_api_version
from keelhook.objects.paths import Json
from keelhook.webhooks.catalog import BUILT_IN
from keelhook.webhooks.engine import limits, patches, versions
from keelhook.webhooks.engine.failures import unfinished
from keelhook.webhooks.engine.judging import Result, grade
from keelhook.webhooks.engine.kind_rules import KindRules, rules_of_kind
from keelhook.webhooks.engine.modes import ModeTable
from keelhook.webhooks.engine.ratchet import Ratchet
from keelhook.webhooks.engine.types import KnownKinds
from keelhook.webhooks.model import shape
from keelhook.webhooks.model.catalog import Catalog
from keelhook.webhooks.model.cluster import Cluster, NoCluster, WouldBlock
from keelhook.webhooks.model.rule import Context, Event, Mutator, Refusal, Request
from keelhook.webhooks.model.settings import Settings
from keelhook.webhooks.model.verdict import Finding, Mutation, Severity, Verdict


class Engine:
    """Holds no state but its settings, so threads may share it."""

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        catalog: Catalog = BUILT_IN,
        registry: Registry = METAL3,
        most_findings: int | None = None,
    ) -> None:
        """A rule is stopped once it has given `most_findings`."""
        self.catalog = catalog
        self.settings = settings or Settings()
        self.modes = ModeTable(catalog.by_id.values(), self.settings).modes
        self.known_kinds = KnownKinds(catalog.judged_kinds())
        self._most_findings = most_findings
        self._deferring = {rule.id for rule in catalog.rules if rule.defers}
        # The cache is bounded, since callers choose the kinds.
        self._rules_of = lru_cache(maxsize=512)(
            partial(rules_of_kind, catalog, registry.installable())
        )

    def validate(self, request: Request, cluster: Cluster) -> Verdict:
        kind = self._rules_of(request.group, request.version, request.kind)
        if not kind.known:
            return Verdict(applied=False)
        excesses = self.past_limits(request, cluster) if request.stored else []
        if kind.converter:
            request = versions.to_new_version(request, kind.converter)
        return Verdict(excesses + self._judge(kind, request, cluster))

    def mutate(self, request: Request, cluster: Cluster) -> Mutation:
        kind = self._rules_of(request.group, request.version, request.kind)
        mutation = Mutation(applied=bool(kind.mutators))
        if not (mutators := kind.mutators_for(request)):
            return mutation
        converter = kind.converter
        current = versions.to_new_version(request, converter) if converter else request
        mutated = self._edit(mutators, current, cluster, mutation)
        if mutated != current.object and mutation.allowed:
            if converter:
                mutated = versions.to_old_version(mutated, request.object, converter)
            mutation.patch = [*patches.operations(request.object, mutated)]
        return mutation

    def past_limits(self, request: Request, cluster: Cluster) -> list[Finding]:
        """Where the object is too deep or too large. Ask before judging one that may be."""
        if not self._rules_of(request.group, request.version, request.kind).known:
            return []
        return self.graded(shape.WELL_FORMED.id, limits.past_limits(request), request, cluster)

    def graded(
        self, rule_id: str, results: Iterable[Result], request: Request, cluster: Cluster
    ) -> list[Finding]:
        """What was found outside any rule's function, in the mode that this rule has."""
        if not (results := [*results]):
            return []
        return [*grade(rule_id, ROOT, results, self._context(request, cluster), Ratchet())]

    def judge_manifest(
        self,
        obj: Json,
        cluster: Cluster | None = None,
        *,
        namespace: str = "",
        partial: bool = False,
        old: Json | None = None,
    ) -> Verdict:
        """The verdict on creating this manifest, or on updating `old` to it."""
        request = self.manifest_request(obj, namespace=namespace, partial=partial, old=old)
        return self.judge_request(request, cluster or NoCluster())

    def judge_request(self, written: Request, cluster: Cluster) -> Verdict:
        """What a write would meet in a cluster: our mutators first, then the rules."""
        kind = self._rules_of(written.group, written.version, written.kind)
        if not kind.known:
            return Verdict(applied=False)
        findings = self.foreign_fields(written, cluster)
        request = versions.to_new_version(written, kind.converter) if kind.converter else written
        if mutators := kind.mutators_for(request):
            mutation = Mutation()
            request = replace(request, object=self._edit(mutators, request, cluster, mutation))
            findings += mutation.findings
        return Verdict(findings + self._judge(kind, request, cluster))

    def foreign_fields(self, request: Request, cluster: Cluster) -> list[Finding]:
        """What the API server would drop from this manifest before any webhook saw it."""
        table = self._rules_of(request.group, request.version, request.kind).table
        faults = versions.fields_of_the_other_version(request, table) if table else ()
        return self.graded(shape.FOREIGN_FIELD.id, faults, request, cluster)

    def manifest_request(
        self, obj: Json, *, namespace: str = "", partial: bool = False, old: Json | None = None
    ) -> Request:
        """A dry run that writes a bare manifest, in `namespace` unless it names its own."""
        group, version = split_api_version(str(obj.get("apiVersion", "")))
        kind = str(obj.get("kind", ""))
        cluster_scoped = self._rules_of(group, version, kind).cluster_scoped
        return Request(
            group,
            version,
            kind,
            obj,
            old,
            namespace="" if cluster_scoped else text_at(NAMESPACE, obj) or namespace,
            written_version=version,
            dry_run=True,
            from_file=True,
            partial=partial,
        )

    def _context(self, request: Request, cluster: Cluster) -> Context:
        return Context(request, cluster, self.settings, ROOT, self.modes(request, cluster))

    def _judge(self, kind: KindRules, request: Request, cluster: Cluster) -> list[Finding]:
        context = self._context(request, cluster)
        findings: list[Finding] = []
        finished = True
        # Every rule gets its turn even if one must wait, so that all name their reads at once.
        for rules in kind.rules_for(request):
            finished &= rules.judge(context, findings, self._most_findings)
        if not finished:
            raise WouldBlock
        if not findings:
            return findings
        findings = self._without_repeats(findings)
        table = kind.table_if_written_old(request)
        return versions.in_old_names(findings, table) if table else findings

    def _without_repeats(self, findings: list[Finding]) -> list[Finding]:
        # Two views of one field report its wrong type twice.
        distinct = {(finding.field.path, finding): None for finding in findings}
        prior = [(path, each) for path, each in distinct if each.rule not in self._deferring]
        reported = {path for path, each in prior if each.severity is not Severity.NOT_CHECKED}
        # A refusal never gives way to a warning, which would let the write through.
        refused = {path for path, each in prior if each.refuses}
        return [
            finding
            for path, finding in distinct
            if finding.rule not in self._deferring
            or path not in (refused if finding.refuses else reported)
        ]

    def _edit(
        self, mutators: list[Mutator], request: Request, cluster: Cluster, mutation: Mutation
    ) -> Json:
        """The mutators share one copy. If one fails half-way, the others start on a new one."""
        context = self._context(request, cluster)
        draft: Json = patches.copy_of(request.object)
        reports: list[tuple[str, Any]] = []
        for mutator in mutators:
            try:
                reports += ((mutator.id, each) for each in mutator.mutate(draft, context) or ())
            except Exception as error:
                closed = not mutator.fails_open
                mutation.findings.append(unfinished(mutator.id, ROOT, error, fails_closed=closed))
                if isinstance(error, Refusal) and error.event and not request.dry_run:
                    mutation.events.append((mutator.id, error.event))
                others = [other for other in mutators if other is not mutator]
                return self._edit(others, request, cluster, mutation)
        for mutator_id, report in reports:
            if not isinstance(report, Event):
                mutation.findings.append(Finding(mutator_id, Severity.WARN, ROOT, report.message))
            elif mutation.allowed and not request.dry_run:
                mutation.events.append((mutator_id, report))
        return draft
