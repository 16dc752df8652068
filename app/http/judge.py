"""A request's body to its answer. Nothing here waits, so it runs in the server or in its worker."""

from dataclasses import replace

import msgspec

from keelhook.app.http import admission_review, conversion_review
from keelhook.app.http.answers import Answer, BadRequest, pretty
from keelhook.app.http.bare import BareManifests, MisreadReview
from keelhook.conversion import Registry, notes
from keelhook.objects import deep_json
from keelhook.objects.fields import LABELS, METADATA, ROOT, map_at
from keelhook.objects.paths import Json
from keelhook.webhooks.engine import Engine, limits
from keelhook.webhooks.model.catalog import Catalog
from keelhook.webhooks.model.cluster import Cluster
from keelhook.webhooks.model.rule import Request
from keelhook.webhooks.model.settings import Settings
from keelhook.webhooks.model.verdict import Finding, Mutation, Severity, Verdict

#: A webhook that fails open can show that it is alive only by a warning, which `status` looks for.
_PROBE_LABEL = "keelhook.io/probe"
_SIGN_OF_LIFE = Finding("probe", Severity.WARN, ROOT, "Keelhook answers")

# Within these bounds, even a body of nothing but faults is answered within about 20 ms.
_CHEAP_BYTES = 64 * 1024
_CHEAP_VALUES = 600
_CHEAP_MANIFEST_BYTES = 2048
_OUR_ANNOTATIONS = b'"keelhook.io/'
_PACKED_NOTE = notes.PACKED.encode()

_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError)


class Costly(Exception):
    """Answering might keep other callers waiting, so it is a job for the worker."""


class Judge:
    def __init__(self, settings: Settings, catalog: Catalog, registry: Registry) -> None:
        self.settings = settings
        self._engine = Engine(
            settings,
            catalog=catalog,
            registry=registry,
            most_findings=admission_review.MOST_FINDINGS,
        )
        self._registry = registry
        self._installable = registry.installable()

    def answer(
        self, route: str, body: bytes, query: bytes, cluster: Cluster, *, only_cheap: bool = False
    ) -> Answer:
        """Raises WouldBlock if the cluster does, and Costly if asked to."""
        if only_cheap and len(body) > _CHEAP_BYTES:
            raise Costly
        levels = deep_json.most_levels(body)
        if only_cheap and (levels > _CHEAP_VALUES or _has_many_values(body)):
            raise Costly
        try:
            try:
                if route == "convert":
                    conversion = conversion_review.decode(body, levels)
                else:
                    admission = admission_review.decode(body, levels)
            except _UNREADABLE as why_no_review:
                # YAML is slow to read, and its aliases can unfold to any size.
                if only_cheap and (len(body) > _CHEAP_MANIFEST_BYTES or b"*" in body):
                    raise Costly from None
                return self._manifests(route, body, query, cluster, why_no_review)
            if route == "convert":
                return conversion_review.answer(conversion, self._installable)
            return self._admit(route, admission, body, cluster)
        except BadRequest as error:
            return error.answer()
        except RecursionError:
            return BadRequest("the object is nested too deeply").answer()

    def _admit(
        self, route: str, review: admission_review.AdmissionReview, body: bytes, cluster: Cluster
    ) -> Answer:
        request = admission_review.request_of(review.request)
        if request is None:
            return Answer(admission_review.answer(review, Verdict()), outcome="allowed")
        # A status write is left alone: its controller could not mend the object.
        is_deep = isinstance(review, admission_review.DeepReview)
        measure = (is_deep or len(body) > limits.MOST_VALUES) and not request.subresource
        excesses = self._engine.past_limits(request, cluster) if measure else []
        if excesses and any(finding.refuses for finding in excesses):
            verdict = Verdict(excesses)
        elif route == "mutate":
            verdict = self._engine.mutate(request, cluster)
        else:
            verdict = self._engine.validate(request, cluster)
            verdict.findings += excesses
        if route == "observe":
            verdict.findings = _as_observed(verdict.findings, request)
        answer = Answer(admission_review.answer(review, verdict), outcome="allowed")
        if verdict.findings:
            answer.outcome = _outcome(verdict)
            answer.findings = [(finding.rule, finding.severity) for finding in verdict.findings]
            answer.subject = _subject(review.request, request, verdict)
        if isinstance(verdict, Mutation) and verdict.events:
            about = _identity(request.object)
            answer.events = [(mutator, about, event) for mutator, event in verdict.events]
        return answer

    def _manifests(
        self, route: str, body: bytes, query: bytes, cluster: Cluster, why_no_review: Exception
    ) -> Answer:
        try:
            if route == "observe":
                raise BadRequest(f"/observe takes only an AdmissionReview: {why_no_review}")
            reply = BareManifests(query, self._engine, self._registry, cluster).reply(route, body)
        except MisreadReview as kind:
            raise BadRequest(f"/{route} cannot read this {kind}: {why_no_review}") from None
        return Answer(pretty(reply), 200 if reply["allowed"] else 422)


def _has_many_values(body: bytes) -> bool:
    # Commas count JSON's values. Our own annotations hold more: packed, or on the lines of YAML.
    values = deep_json.count(body, b",")
    if _OUR_ANNOTATIONS in body:
        if _PACKED_NOTE in body:
            return True
        values += body.count(b"\\n")
    return values > _CHEAP_VALUES


def _as_observed(findings: list[Finding], request: Request) -> list[Finding]:
    observed = [
        replace(finding, severity=Severity.WARN, message=f"would be refused: {finding.message}")
        if finding.refuses
        else finding
        for finding in findings
    ]
    if _PROBE_LABEL in map_at(LABELS, request.object):
        observed.append(_SIGN_OF_LIFE)
    return observed


def _outcome(verdict: Verdict) -> str:
    severities = {finding.severity for finding in verdict.findings}
    if Severity.DENY in severities:
        return "denied"
    return "error" if Severity.ERROR in severities else "allowed"


def _subject(asked: admission_review.AdmissionRequest, request: Request, verdict: Verdict) -> Json:
    """Messages quote the object, so only the rules' ids are logged."""
    return {
        "uid": asked.uid,
        "kind": request.kind,
        "namespace": request.namespace,
        "object": asked.name,
        "operation": request.operation,
        "dryRun": request.dry_run,
        "user": request.user,
        "rules": sorted({finding.rule for finding in verdict.findings}),
        "refusedBy": sorted({finding.rule for finding in verdict.findings if finding.refuses}),
    }


def _identity(obj: Json) -> Json:
    metadata = map_at(METADATA, obj)
    return {
        "apiVersion": obj.get("apiVersion"),
        "kind": obj.get("kind"),
        "metadata": {key: metadata.get(key) for key in ("name", "namespace", "uid")},
    }
