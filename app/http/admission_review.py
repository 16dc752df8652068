"""The AdmissionReview wire format, v1 and v1beta1."""

from collections import defaultdict
from typing import Any, Literal

import msgspec

from keelhook.app.http import review_warnings
from keelhook.app.http.answers import BadRequest
from keelhook.objects import deep_json
from keelhook.objects.fields import NAME, NAMESPACE, text_at
from keelhook.objects.kinds import split_api_version
from keelhook.objects.paths import Json
from keelhook.webhooks.engine.limits import MOST_LEVELS
from keelhook.webhooks.model.rule import Request
from keelhook.webhooks.model.verdict import MORE_FAULTS, Finding, Mutation, Severity, Verdict

#: Nobody reads more, and the answer must stay small whatever the object holds.
MOST_FINDINGS = 200


class GroupVersionKind(msgspec.Struct, gc=False):
    kind: str
    version: str
    group: str = ""


class UserInfo(msgspec.Struct, gc=False):
    username: str = ""
    groups: list[str] | None = None
    uid: str = ""
    extra: dict[str, list[str]] | None = None


class AdmissionRequest(msgspec.Struct, rename="camel", gc=False):
    """The API server sends more fields; these are the ones that Keelhook reads."""

    uid: str
    operation: Literal["CREATE", "UPDATE", "DELETE", "CONNECT"] = "CREATE"
    kind: GroupVersionKind | None = None
    request_kind: GroupVersionKind | None = None
    sub_resource: str = ""
    name: str = ""
    namespace: str = ""
    user_info: UserInfo | None = None
    object: dict[str, Any] | None = None
    old_object: dict[str, Any] | None = None
    dry_run: bool | None = None


class AdmissionReview(msgspec.Struct, rename="camel", gc=False):
    api_version: Literal["admission.k8s.io/v1", "admission.k8s.io/v1beta1"]
    kind: Literal["AdmissionReview"]
    request: AdmissionRequest


class DeepReview(AdmissionReview, gc=False):
    """An object in it is nested past admission's limit."""


_decode = msgspec.json.Decoder(AdmissionReview).decode
_encode = msgspec.json.Encoder().encode
_NOBODY = UserInfo()
_PLAIN_YES = b'{"apiVersion":"%b","kind":"AdmissionReview","response":{"uid":%b,"allowed":true}}'


def decode(body: bytes, most_levels: int | None = None) -> AdmissionReview:
    """Raises `msgspec.DecodeError` or `UnicodeDecodeError`.

    `most_levels` is a bound on the body's depth, where the caller has one.
    """
    try:
        review = _decode(body)
        if most_levels is not None and most_levels <= MOST_LEVELS:
            return review
        objects = [review.request.object, review.request.old_object]
        if not deep_json.is_deeper(objects, MOST_LEVELS + 1):
            return review
    except RecursionError:
        pass
    return msgspec.convert(deep_json.decode(body), DeepReview)


def request_of(asked: AdmissionRequest) -> Request | None:
    """What the engine should judge; None for an operation that writes no object."""
    operation, obj = asked.operation, asked.object
    if operation in ("DELETE", "CONNECT"):
        return None
    if obj is None:
        raise BadRequest(f"the AdmissionReview of a {operation} has no request.object")
    kind = asked.kind or _kind_of(obj)
    user = asked.user_info or _NOBODY
    return Request(
        kind.group,
        kind.version,
        kind.kind,
        obj,
        asked.old_object if operation == "UPDATE" else None,
        asked.namespace or text_at(NAMESPACE, obj),
        (asked.request_kind or kind).version,
        asked.sub_resource,
        bool(asked.dry_run),
        user.username,
        user.groups or [],
        user_uid=user.uid,
        user_extra=user.extra,
    )


def _kind_of(obj: Json) -> GroupVersionKind:
    group, version = split_api_version(str(obj.get("apiVersion", "")))
    return GroupVersionKind(str(obj.get("kind", "")), version, group)


def answer(review: AdmissionReview, verdict: Verdict) -> bytes:
    patch = verdict.patch if isinstance(verdict, Mutation) else None
    if not verdict.findings and not patch:
        return _PLAIN_YES % (review.api_version.encode(), _encode(review.request.uid))
    response: Json = {"uid": review.request.uid, "allowed": True}
    if verdict.findings:
        _report(review.request, verdict, response)
    if patch:
        response["patchType"] = "JSONPatch"
        response["patch"] = _encode(patch)  # Bytes are encoded as base64.
    return _encode({"apiVersion": review.api_version, "kind": review.kind, "response": response})


def _report(asked: AdmissionRequest, verdict: Verdict, response: Json) -> None:
    refusals, warnings = [], []
    audited: defaultdict[str, list[str]] = defaultdict(list)
    for finding in verdict.findings:
        if finding.refuses:
            refusals.append(finding)
        elif finding.severity is Severity.AUDIT:
            audited[finding.rule].append(f"{finding.field}: {finding.message}")
        else:
            warnings.append(finding)
    if refusals:
        response["allowed"] = False
        response["status"] = _status(asked, refusals)
    if warnings:
        mutating = isinstance(verdict, Mutation)
        room = review_warnings.MUTATOR_ROOM if mutating else review_warnings.VALIDATOR_ROOM
        response["warnings"] = review_warnings.fit(warnings, room)
    if audited:
        response["auditAnnotations"] = {
            rule: "; ".join(messages[:MOST_FINDINGS]) for rule, messages in audited.items()
        }


def _status(asked: AdmissionRequest, refusals: list[Finding]) -> Json:
    shown = refusals[:MOST_FINDINGS]
    status: Json = {"status": "Failure", "message": "; ".join(map(str, shown))}
    if all(finding.severity is Severity.ERROR for finding in refusals):
        # Not the object's fault, so not Invalid: clients give up on that.
        return {**status, "code": 503, "reason": "ServiceUnavailable"}
    causes = [
        {
            "reason": finding.reason,
            "field": str(finding.field) or "<root>",
            "message": finding.signed,
        }
        for finding in shown
    ]
    if hidden := len(refusals) - len(shown):
        stopped_early = any(finding.message == MORE_FAULTS for finding in refusals)
        causes[-1]["message"] += f" (and {'at least ' * stopped_early}{hidden} more)"
    kind = asked.kind or _kind_of(asked.object or {})
    name = asked.name or text_at(NAME, asked.object)
    details = {"group": kind.group, "kind": kind.kind, "name": name, "causes": causes}
    return {**status, "code": 422, "reason": "Invalid", "details": details}
