"""The verdict on one document that was posted with curl. `check` builds on it."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter

from msgspec import Struct

from keelhook.objects.documents.document import Document, is_manifest
from keelhook.objects.fields import ROOT, Field
from keelhook.objects.paths import Json
from keelhook.webhooks.engine.engine import Engine
from keelhook.webhooks.engine.failures import not_checked
from keelhook.webhooks.model.cluster import Cluster
from keelhook.webhooks.model.faults import Fault, Mode, NotChecked, Reason
from keelhook.webhooks.model.metadata import label_faults
from keelhook.webhooks.model.rule import Request
from keelhook.webhooks.model.shape import (
    REPEATED_KEY,
    SCHEMA,
    WELL_FORMED,
)
from keelhook.webhooks.model.verdict import Finding, Severity, Verdict

#: Each result with the id of the rule that it belongs to.
RuleResults = Sequence[tuple[str, Fault | NotChecked]]

_GAP = "missing fields, since a line holds only a ${VARIABLE}"


class DocumentJudge(Struct, frozen=True):
    engine: Engine
    cluster: Cluster
    #: For objects that name none.
    namespace: str = ""

    def request(self, document: Document, old: Json | None = None) -> Request:
        return self.engine.manifest_request(
            document.value, namespace=self.namespace, partial=document.has_gaps, old=old
        )

    def judge(self, document: Document, old: Json | None = None) -> Verdict:
        """The verdict on creating the document's object, or on updating `old` to it."""
        request = self.request(document, old)
        verdict = Verdict(applied=False)
        if is_manifest(request.object):
            verdict = self._by_rules_and_schema(request)
        if not verdict.applied:
            faults = self.engine.known_kinds.faults(request)
            verdict.findings += self.engine.graded(WELL_FORMED.id, faults, request, self.cluster)
        elif self._lacks_fields(document):
            verdict.findings.append(not_checked(WELL_FORMED.id, ROOT, _GAP))
        verdict.findings += self._repeated_keys(document, request)
        return verdict

    def _lacks_fields(self, document: Document) -> bool:
        return document.has_gaps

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
        """None when there is nothing to say. Without a CRD, only the metadata can be judged."""
        faults = label_faults(request.object) if has_rules else ()
        return [(SCHEMA.id, fault) for fault in faults] or None

    def _repeated_keys(self, document: Document, request: Request) -> Iterator[Finding]:
        if not document.repeated_keys:
            return
        mode = self.engine.modes(request, self.cluster)[REPEATED_KEY.id]
        for key in document.repeated_keys if mode is not Mode.OFF else ():
            message = f"repeats the key on line {key.earlier_line}, whose value is lost; keep one"
            where, position = Field.of(key.path), (key.line, key.column)
            yield Finding(REPEATED_KEY.id, Severity(mode), where, message, position=position)


def _not_yet_told(by_schema: Iterable[Finding], by_rules: list[Finding]) -> Iterator[Finding]:
    """Rules word a fault better than a schema can, so theirs is the one to keep."""
    told = {finding.field.path for finding in by_rules if finding.refuses}
    around = {path[:depth] for path in told for depth in range(len(path))}
    mentioned = {*map(_gist, by_rules)}
    for finding in by_schema:
        path = finding.field.path
        if _gist(finding) in mentioned:
            continue
        # These concern a field as a whole, where a rule may name a part of it.
        whole = finding.reason in (Reason.DUPLICATE, Reason.FORBIDDEN, Reason.REQUIRED)
        if path not in told and not (whole and path in around):
            yield finding


def _gist(finding: Finding) -> Hashable:
    """One check that was not made says nothing of another, though both concern one field."""
    reason = finding.message if finding.severity is Severity.NOT_CHECKED else ""
    return finding.field.path, finding.severity, reason
