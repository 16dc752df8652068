"""The verdict on one document of a file: the server's, and what CRDs and versions add to it."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from keelhook.objects.documents.document import Document, is_manifest
from keelhook.objects.fields import KIND
from keelhook.objects.paths import Json
from keelhook.tools.remaining.deprecated import Deprecations
from keelhook.webhooks.engine.documents import DocumentJudge, RuleResults
from keelhook.webhooks.model.faults import Fault, NotChecked
from keelhook.webhooks.model.metadata import label_faults
from keelhook.webhooks.model.rule import Request
from keelhook.webhooks.model.shape import (
    DEPRECATED_VERSION,
    SCHEMA,
    UNKNOWN_FIELD,
)
from keelhook.webhooks.model.verdict import Verdict

if TYPE_CHECKING:
    from keelhook.tools.check.crds import Crds

_DIRECTIVES = ("$patch", "$retainKeys", "$setElementOrder/", "$deleteFromPrimitiveList/")


class FileJudge(DocumentJudge, frozen=True, kw_only=True):
    deprecations: Deprecations
    crds: Crds | None = None
    #: The documents are patches, whose missing fields are no fault.
    partial: bool = False

    def request(self, document: Document, old: Json | None = None) -> Request:
        obj = _without_deletions(document.value) if self.partial else document.value
        partial = self.partial or document.has_gaps
        return self.engine.manifest_request(obj, namespace=self.namespace, partial=partial, old=old)

    def judge(self, document: Document, old: Json | None = None) -> Verdict:
        verdict, request = super().judge(document, old), self.request(document, old)
        is_no_kind = any(each.refuses and each.field == KIND for each in verdict.findings)
        if is_manifest(request.object) and not is_no_kind:
            uses = self.deprecations.of_manifest(request.object)
            verdict.findings += self.engine.graded(
                DEPRECATED_VERSION.id, uses, request, self.cluster
            )
        return verdict

    def admitted(self, request: Request) -> Request:
        """The request as validating admission gets it: mutated, pruned and with defaults."""
        obj = self._mutated(request)
        return replace(request, object=self.crds.as_stored(request, obj) if self.crds else obj)

    def _lacks_fields(self, document: Document) -> bool:
        return document.has_gaps and not self.partial

    def _schema_faults(self, request: Request, has_rules: bool) -> RuleResults | None:
        if self.crds is None:
            return super()._schema_faults(request, has_rules)
        faults = self.crds.faults(request, request.object)
        if faults is None:
            results: list[Fault | NotChecked] = [*label_faults(request.object)]
            if has_rules:
                results.append(NotChecked(KIND, f"no CRD for {request.kind} was found"))
            return [(SCHEMA.id, result) for result in results] or None
        if not faults or (mutated := self._mutated(request)) is request.object:
            return faults
        # Mutating webhooks run before validation, so a default of ours may mend a fault.
        # Unknown fields are refused before that.
        return [
            *(each for each in faults if each[0] == UNKNOWN_FIELD.id),
            *(each for each in self.crds.faults(request, mutated) or () if each[0] == SCHEMA.id),
        ]

    def _mutated(self, request: Request) -> Json:
        patch = self.engine.mutate(request, self.cluster).patch
        mutated = request.object
        if patch:
            import jsonpatch  # Imported here, since few checks have a patch to apply.

            mutated = jsonpatch.apply_patch(mutated, patch)
        return mutated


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
