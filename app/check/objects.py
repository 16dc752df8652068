"""Everything that `check` has to say about one document."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import jsonpatch

from keelhook.app.files.document import Document, RepeatedKey, is_manifest
from keelhook.app.files.text import Source
from keelhook.app.report.model import Entry, Place, Result
from keelhook.webhooks import catalog
from keelhook.webhooks.cluster import Cluster
from keelhook.webhooks.engine import Engine
from keelhook.webhooks.failures import not_checked
from keelhook.webhooks.fields import NAME, ROOT, Field, text_at
from keelhook.webhooks.judging import grade
from keelhook.webhooks.kinds import split_api_version
from keelhook.webhooks.ratchet import Ratchet
from keelhook.webhooks.rule import Mode, NotChecked, Reason, Request
from keelhook.webhooks.shape import REPEATED_KEY, SCHEMA, UNKNOWN_FIELD, WELL_FORMED
from keelhook.webhooks.verdict import Finding, Severity
from keelhook.webhooks.wording import quote

if TYPE_CHECKING:
    from keelhook.app.check.crds import Crds

_API_VERSION, _KIND = Field.at("apiVersion"), Field.at("kind")
_KINDS = {kind.name: kind for kind in catalog.judged_kinds()}
_GROUPS = {kind.group for kind in catalog.judged_kinds()} - {""}
_GAP = "missing fields, since a line holds only a ${VARIABLE}"
_EXCERPT_WIDTH = 160


def is_meant_as_manifest(value: Any) -> bool:
    """Also true for an object of ours that lacks its apiVersion or its kind."""
    return (
        is_manifest(value)
        or text_at(_KIND, value) in _KINDS
        or split_api_version(text_at(_API_VERSION, value))[0] in _GROUPS
    )


def place_in(file: str, source: Source, line: int, column: int) -> Place:
    # Minified JSON is one line, however large.
    first = 1 if column < _EXCERPT_WIDTH else column - _EXCERPT_WIDTH // 4
    excerpt = source.line_text(line, first, first + _EXCERPT_WIDTH)
    return Place(file, line, column, excerpt, column - first)


@dataclass(frozen=True, slots=True)
class ObjectChecker:
    engine: Engine
    cluster: Cluster
    crds: Crds | None = None
    namespace: str = ""
    partial: bool = False

    def check(self, file: str, document: Document) -> Result | None:
        """None when nothing applies to the object."""
        obj = document.value
        partial = self.partial or document.has_gaps
        request = self.engine.manifest_request(obj, namespace=self.namespace, partial=partial)
        findings = self._findings(request, document.has_gaps)
        entries = [
            _entry(finding, _place(file, document, key.line, key.column))
            for key, finding in repeated_keys(document, self.engine, request, self.cluster)
        ]
        if findings is None and not entries:
            return None
        for finding in findings or ():
            place = _place(file, document, *document.locate(finding.field.path))
            entries.append(_entry(finding, place))
        entries.sort(
            key=lambda entry: (entry.place.line, entry.place.column) if entry.place else ()
        )
        return Result(
            text_at(_API_VERSION, obj),
            text_at(_KIND, obj),
            request.namespace,
            text_at(NAME, obj),
            tuple(entries),
            Place(file, *document.locate(())),
        )

    def _findings(self, request: Request, has_gaps: bool) -> list[Finding] | None:
        if not is_manifest(request.object):
            return [*_missing_type(request)]
        verdict = self.engine.judge_manifest(
            request.object, self.cluster, namespace=self.namespace, partial=request.partial
        )
        findings = verdict.findings
        by_schema = self.schema_findings(request, verdict.applied)
        if by_schema is not None:
            findings = [*findings, *_not_yet_told(by_schema, findings)]
        elif not verdict.applied:
            return [*_unknown_version(request)] or None
        if has_gaps and not self.partial:
            findings = [*findings, not_checked(WELL_FORMED.id, ROOT, _GAP)]
        return findings

    def schema_findings(self, request: Request, has_rules: bool) -> list[Finding] | None:
        """None when no CRD has a say."""
        if self.crds is None:
            return None
        faults = self.crds.faults(request, request.object)
        if faults is None:
            why = f"no CRD for {request.kind} was found"
            faults = [(SCHEMA.id, NotChecked(_KIND, why))] if has_rules else None
        elif faults and (patch := self.engine.mutate(request, self.cluster).patch):
            # Mutating webhooks run before validation, so a default of ours may mend a fault.
            remaining = self.crds.faults(request, jsonpatch.apply_patch(request.object, patch))
            paths = {fault.field.path for _, fault in remaining or ()}
            faults = [
                (rule, fault)
                for rule, fault in faults
                if rule == UNKNOWN_FIELD.id or fault.field.path in paths
            ]
        if not faults:
            return None if faults is None else []
        modes = self.engine.modes(request, self.cluster)
        return [
            finding
            for rule, fault in faults
            for finding in grade(rule, modes, ROOT, [fault], request, Ratchet())
        ]


def repeated_keys(
    document: Document, engine: Engine, request: Request, cluster: Cluster
) -> Iterator[tuple[RepeatedKey, Finding]]:
    if not document.repeated_keys:
        return
    mode = engine.modes(request, cluster)[REPEATED_KEY.id]
    for key in document.repeated_keys if mode is not Mode.OFF else ():
        message = f"repeats the key on line {key.earlier_line}, whose value is lost; keep one"
        yield key, Finding(REPEATED_KEY.id, Severity(mode), Field.of(key.path), message)


def _entry(finding: Finding, place: Place) -> Entry:
    return Entry(finding.rule, finding.severity, finding.message, str(finding.field), place)


def _place(file: str, document: Document, line: int, column: int) -> Place:
    if document.value.get("kind") == "Secret":
        return Place(file, line, column)  # Its lines must not reach a CI log.
    return place_in(file, document.source, line, column)


def _missing_type(request: Request) -> Iterator[Finding]:
    field, fix = _KIND, "add it"
    if kind := _KINDS.get(text_at(_KIND, request.object)):
        field, fix = _API_VERSION, f"add it, such as {quote(kind.api_version())}"
    message = f"is missing, so the object cannot be judged or applied; {fix}"
    yield Finding(WELL_FORMED.id, Severity.DENY, field, message, Reason.REQUIRED)


def _unknown_version(request: Request) -> Iterator[Finding]:
    """A kind of ours in a version that no rule knows must not pass in silence."""
    kind = _KINDS.get(request.kind)
    if kind and kind.group == request.group:
        why = f"no rule knows {quote(request.version)}; use {quote(kind.api_version())}"
        yield not_checked(WELL_FORMED.id, _API_VERSION, why)


def _not_yet_told(by_schema: Iterable[Finding], by_rules: list[Finding]) -> Iterator[Finding]:
    """Rules word a fault better than a schema can, so theirs is the one to keep."""
    told = {finding.field.path for finding in by_rules if finding.refuses}
    around = {path[:depth] for path in told for depth in range(len(path))}
    mentioned = {(finding.field.path, finding.severity) for finding in by_rules}
    for finding in by_schema:
        path = finding.field.path
        if (path, finding.severity) in mentioned:
            continue
        mentioned.add((path, finding.severity))
        # These concern a field as a whole, where a rule may name a part of it.
        whole = finding.reason in (Reason.DUPLICATE, Reason.FORBIDDEN, Reason.REQUIRED)
        if path not in told and not (whole and path in around):
            yield finding
