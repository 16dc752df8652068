"""Judges one document, and says where in its file each finding is."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from msgspec import Struct

from keelhook.objects.documents.document import Document, FieldPath, is_manifest
from keelhook.objects.documents.text import Source
from keelhook.objects.fields import API_VERSION, KIND, NAME, ROOT, Field, text_at
from keelhook.objects.paths import Json
from keelhook.tools.check.applying import applied
from keelhook.tools.check.groups import is_custom_group
from keelhook.tools.report.model import Place, ReportedFinding, Result
from keelhook.webhooks.engine.documents import DocumentJudge
from keelhook.webhooks.engine.failures import not_checked
from keelhook.webhooks.model.cluster import FactsMissing, ReadFailed
from keelhook.webhooks.model.rule import Request
from keelhook.webhooks.model.shape import WELL_FORMED
from keelhook.webhooks.model.verdict import Verdict

if TYPE_CHECKING:
    from keelhook.tools.check.policies.validator import PolicyValidator
    from keelhook.tools.check.stored import StoredObjects

_EXCERPT_WIDTH = 160


class ObjectChecker(Struct, frozen=True):
    judge: DocumentJudge
    #: With `--update`.
    stored: StoredObjects | None = None
    policies: PolicyValidator | None = None

    def check(self, file: str, document: Document) -> Result | None:
        """None when nothing applies to the object."""
        request = self.judge.request(document)
        old, unread = None, ""
        under_policy = self._is_under_policy(request)
        # Only a policy judges an edit of a built-in kind, and a Secret is not read in vain.
        edit_matters = under_policy or is_custom_group(request.group)
        if self.stored and edit_matters and is_manifest(document.value):
            try:
                old = self.stored.find(request)
            except (FactsMissing, ReadFailed) as error:
                unread = f"the edit, so the object is judged as a new one: {error}"
        verdict = self._verdict(document, old, whole=not request.partial)
        if unread and (verdict.applied or under_policy):
            verdict.findings.append(not_checked(WELL_FORMED.id, ROOT, unread))
        if not verdict.applied and not verdict.findings:
            return None
        return located(verdict, request.namespace, file, document)

    def _verdict(self, document: Document, old: Json | None, *, whole: bool) -> Verdict:
        if old is not None:
            document = replace(document, value=applied(document.value, old, whole=whole))
        verdict = self.judge.judge(document, old)
        if self.policies and self._is_under_policy(request := self.judge.request(document, old)):
            by_policies = self.policies.validate(self.judge.admitted(request))
            verdict.findings += by_policies.findings
            verdict.applied |= by_policies.applied
        return verdict

    def _is_under_policy(self, request: Request) -> bool:
        policies = self.policies
        return policies is not None and is_manifest(request.object) and policies.names_kind(request)


def located(
    verdict: Verdict, namespace: str, file: str, document: Document, at: FieldPath = ()
) -> Result:
    """`at` is where the judged object stands in the document."""
    positions = [
        (finding.position or document.locate((*at, *finding.field.path)), finding)
        for finding in verdict.findings
    ]
    findings = tuple(
        ReportedFinding.of(finding, _place(file, document, *position))
        for position, finding in sorted(positions, key=lambda pair: pair[0])
    )
    obj = Field.of(at).read(document.value)
    return Result(
        text_at(API_VERSION, obj),
        text_at(KIND, obj),
        namespace,
        text_at(NAME, obj),
        findings,
        Place(file, *document.locate(())),
    )


def place_in(file: str, source: Source, line: int, column: int) -> Place:
    # Minified JSON is one line, however large.
    first = 1 if column < _EXCERPT_WIDTH else column - _EXCERPT_WIDTH // 4
    excerpt = source.line_text(line, first, first + _EXCERPT_WIDTH)
    return Place(file, line, column, excerpt, column - first)


def _place(file: str, document: Document, line: int, column: int) -> Place:
    # A Secret must not reach a CI log, not even from a line that it shares in minified JSON.
    shared = line == document.line and line in document.source.lines_with_secrets
    if shared or document.value.get("kind") == "Secret":
        return Place(file, line, column)
    return place_in(file, document.source, line, column)
