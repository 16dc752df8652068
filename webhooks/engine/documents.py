"""The whole verdict on one document, as `check`, curl and `explain` all give it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from typing import Any, Protocol

from msgspec import Struct

from keelhook.objects.documents.document import Document, is_manifest
from keelhook.objects.fields import KIND, ROOT, Field
from keelhook.objects.paths import Json
from keelhook.webhooks.engine.engine import Engine
from keelhook.webhooks.engine.failures import not_checked
from keelhook.webhooks.model.cluster import Cluster
from keelhook.webhooks.model.faults import Fault, Mode, NotChecked, Reason
from keelhook.webhooks.model.metadata import label_faults
from keelhook.webhooks.model.rule import Request
from keelhook.webhooks.model.shape import (
    DEPRECATED_VERSION,
    REPEATED_KEY,
    SCHEMA,
    UNKNOWN_FIELD,
    WELL_FORMED,
)
from keelhook.webhooks.model.verdict import Finding, Severity, Verdict
from keelhook.webhooks.rules.versions.deprecated import Deprecations

#: Each result with the id of the rule that it belongs to.
RuleResults = Sequence[tuple[str, Fault | NotChecked]]

_GAP = "missing fields, since a line holds only a ${VARIABLE}"
_DIRECTIVES = ("$patch", "$retainKeys", "$setElementOrder/", "$deleteFromPrimitiveList/")


class Schemas(Protocol):
    def faults(self, request: Request, obj: Json) -> RuleResults | None:
        """What the API server would refuse in `obj`, or None where its kind has no CRD."""

    def as_stored(self, request: Request, obj: Json) -> Json:
        """`obj` without unknown fields and with defaults, where its kind has a CRD."""


class DocumentJudge(Struct, frozen=True):
    engine: Engine
    cluster: Cluster
    schemas: Schemas | None = None
    #: For objects that name none.
    namespace: str = ""
    #: The documents are patches, whose missing fields are no fault.
    partial: bool = False
    #: Without this, old versions are not looked for.
    deprecations: Deprecations | None = None

    def request(self, document: Document, old: Json | None = None) -> Request:
        obj = _without_deletions(document.value) if self.partial else document.value
        partial = self.partial or document.has_gaps
        return self.engine.manifest_request(obj, namespace=self.namespace, partial=partial, old=old)

    def judge(self, document: Document, old: Json | None = None) -> Verdict:
        """The verdict on creating the document's object, or on updating `old` to it."""
        request = self.request(document, old)
        verdict = Verdict(applied=False)
        if is_manifest(request.object):
            verdict = self._by_rules_and_schema(request)
        if not verdict.applied:
            faults = self.engine.known_kinds.faults(request)
            verdict.findings += self.engine.graded(WELL_FORMED.id, faults, request, self.cluster)
        elif document.has_gaps and not self.partial:
            verdict.findings.append(not_checked(WELL_FORMED.id, ROOT, _GAP))
        is_no_kind = any(each.refuses and each.field == KIND for each in verdict.findings)
        if self.deprecations and is_manifest(request.object) and not is_no_kind:
            uses = self.deprecations.of_manifest(request.object)
            verdict.findings += self.engine.graded(
                DEPRECATED_VERSION.id, uses, request, self.cluster
            )
        verdict.findings += self._repeated_keys(document, request)
        return verdict

    def admitted(self, request: Request) -> Request:
        """The request as validating admission gets it: mutated, pruned and with defaults."""
        obj = self._mutated(request)
        return replace(
            request, object=self.schemas.as_stored(request, obj) if self.schemas else obj
        )

    def _by_rules_and_schema(self, request: Request) -> Verdict:
        verdict = self.engine.judge_request(request, self.cluster)
        if verdict.applied:
            verdict.details = {
                detail.key: detail.describe(request.object)
                for detail in self.engine.catalog.details
                if (detail.kind.group, detail.kind.name) == (request.group, request.kind)
            }
        if (faults := self._schema_faults(request, verdict.applied)) is not None:
            by_schema: list[Finding] = []
            for rule_id, of_rule in groupby(faults, key=itemgetter(0)):
                results = (result for _, result in of_rule)
                by_schema += self.engine.graded(rule_id, results, request, self.cluster)
            verdict.findings += [*_not_yet_told(by_schema, verdict.findings)]
            verdict.applied = True
        return verdict

    def _schema_faults(self, request: Request, has_rules: bool) -> RuleResults | None:
        """None when the object has no CRD and there is nothing to say of it."""
        faults = self.schemas.faults(request, request.object) if self.schemas else None
        if faults is None:
            return self._faults_without_crd(request, has_rules)
        if self.schemas is None or not faults:
            return faults
        if (mutated := self._mutated(request)) is request.object:
            return faults
        # Mutating webhooks run before validation, so a default of ours may mend a fault.
        # Unknown fields are refused before that.
        return [
            *(each for each in faults if each[0] == UNKNOWN_FIELD.id),
            *(each for each in self.schemas.faults(request, mutated) or () if each[0] == SCHEMA.id),
        ]

    def _faults_without_crd(self, request: Request, has_rules: bool) -> RuleResults | None:
        if not has_rules and self.schemas is None:
            return None
        results: list[Fault | NotChecked] = [*label_faults(request.object)]
        if has_rules and self.schemas is not None:
            results.append(NotChecked(KIND, f"no CRD for {request.kind} was found"))
        return [(SCHEMA.id, result) for result in results] or None

    def _mutated(self, request: Request) -> Json:
        patch = self.engine.mutate(request, self.cluster).patch
        mutated = request.object
        if patch:
            import jsonpatch  # Imported here, since few checks have a patch to apply.

            mutated = jsonpatch.apply_patch(mutated, patch)
        return mutated

    def _repeated_keys(self, document: Document, request: Request) -> Iterator[Finding]:
        if not document.repeated_keys:
            return
        mode = self.engine.modes(request, self.cluster)[REPEATED_KEY.id]
        for key in document.repeated_keys if mode is not Mode.OFF else ():
            message = f"repeats the key on line {key.earlier_line}, whose value is lost; keep one"
            where, position = Field.of(key.path), (key.line, key.column)
            yield Finding(REPEATED_KEY.id, Severity(mode), where, message, position=position)


def _without_deletions(patch: Any) -> Any:
    """What a merge patch sets. Nulls remove fields, and directives only steer the merge."""
    if isinstance(patch, list):
        return [_without_deletions(item) for item in patch]
    if not isinstance(patch, dict):
        return patch
    return {
        key: _without_deletions(value)
        for key, value in patch.items()
        if value is not None and not key.startswith(_DIRECTIVES)
    }


def _not_yet_told(by_schema: Iterable[Finding], by_rules: list[Finding]) -> Iterator[Finding]:
    """Rules word a fault better than a schema can, so theirs is the one to keep."""
    told = {finding.field.path for finding in by_rules if finding.refuses}
    around = {path[:depth] for path in told for depth in range(len(path))}
    mentioned = {(finding.field.path, finding.severity) for finding in by_rules}
    for finding in by_schema:
        path = finding.field.path
        if (path, finding.severity) in mentioned:
            continue
        # These concern a field as a whole, where a rule may name a part of it.
        whole = finding.reason in (Reason.DUPLICATE, Reason.FORBIDDEN, Reason.REQUIRED)
        if path not in told and not (whole and path in around):
            yield finding
