"""Judges one document, by the rules, its CRD and the policies."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Self

from msgspec import Struct, structs

from keelhook.objects.documents.document import Document, is_manifest
from keelhook.objects.fields import ROOT
from keelhook.objects.paths import Json
from keelhook.tools.check.applying import applied
from keelhook.tools.check.encrypted import note_encryption
from keelhook.tools.check.groups import is_custom_group
from keelhook.tools.check.judge import FileJudge
from keelhook.tools.check.reading import Manifest
from keelhook.tools.check.unchecked import NamespaceNeed, failed_read_as_unchecked, failing
from keelhook.webhooks.engine.failures import not_checked
from keelhook.webhooks.model.cluster import Cluster, FactsMissing, ReadFailed
from keelhook.webhooks.model.faults import Mode
from keelhook.webhooks.model.rule import Request
from keelhook.webhooks.model.shape import WELL_FORMED
from keelhook.webhooks.model.verdict import Verdict

if TYPE_CHECKING:
    from keelhook.tools.check.crds import Crds
    from keelhook.tools.check.policies.validator import PolicyValidator
    from keelhook.tools.check.stored import StoredObjects


class ObjectChecker(Struct, frozen=True):
    judge: FileJudge
    namespace_need: NamespaceNeed
    crds: Crds | None = None
    #: With `--update`.
    stored: StoredObjects | None = None
    policies: PolicyValidator | None = None

    def with_facts(self, facts: Cluster) -> Self:
        return structs.replace(self, judge=structs.replace(self.judge, cluster=facts))

    def for_fragments(self) -> Self:
        return structs.replace(self, judge=structs.replace(self.judge, partial=True))

    def check(self, manifest: Manifest) -> Verdict | None:
        """None when nothing applies to the object."""
        document = manifest.document
        request = self.judge.request(document)
        old, unread = None, None
        under_policy = self._is_under_policy(request)
        # Only a policy judges an edit of a built-in kind, and a Secret is not read in vain.
        edit_matters = under_policy or is_custom_group(request.group)
        if self.stored and edit_matters and is_manifest(document.value):
            try:
                old = self.stored.find(request)
            except (FactsMissing, ReadFailed) as error:
                why = f"the edit, so the object is judged as a new one: {error}"
                unread = not_checked(WELL_FORMED.id, ROOT, why)
                if isinstance(error, ReadFailed):
                    unread = failing(unread)
        verdict = self._verdict(document, old, whole=not request.partial)
        if unread and (verdict.applied or under_policy):
            verdict.findings.append(unread)
        if not verdict.applied and not verdict.findings:
            return None
        self._fail_what_is_undecided(verdict, document, request)
        if manifest.is_encrypted:
            note_encryption(verdict)
        return verdict

    def _fail_what_is_undecided(
        self, verdict: Verdict, document: Document, request: Request
    ) -> None:
        verdict.findings = [*map(failed_read_as_unchecked, verdict.findings)]
        if not request.namespace:
            self.namespace_need.add_to(verdict, self.judge, document)
        for index, finding in enumerate(verdict.findings):
            if not (self.crds and self.crds.could_not_run(finding)):
                continue
            if self.judge.engine.modes(request, self.judge.cluster)[finding.rule] is Mode.DENY:
                verdict.findings[index] = failing(finding)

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
