"""What /openapi.json says of the bodies. A test holds real answers against these models.

They describe and never parse: msgspec reads the bodies, at a fraction of the cost.
"""

from typing import Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from keelhook.app.http import api_examples
from keelhook.objects.paths import Json
from keelhook.webhooks.model.verdict import Severity


class _Model(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, defer_build=True)


class GroupVersionKind(_Model):
    group: str = ""
    version: str
    kind: str


class AdmissionRequest(_Model):
    """The API server sends more fields; these are the ones that Keelhook reads."""

    uid: str
    operation: Literal["CREATE", "UPDATE", "DELETE", "CONNECT"] = "CREATE"
    kind: GroupVersionKind | None = Field(None, description="That of the enclosed objects.")
    request_kind: GroupVersionKind | None = Field(None, description="What the client wrote.")
    sub_resource: str = ""
    name: str = ""
    namespace: str = ""
    user_info: Json | None = None
    object: Json | None = None
    old_object: Json | None = None
    dry_run: bool | None = None


class AdmissionResponse(_Model):
    uid: str
    allowed: bool
    status: Json | None = Field(None, description="Why not: a Status with a cause for each fault.")
    warnings: list[str] = []
    audit_annotations: dict[str, str] = {}
    patch_type: Literal["JSONPatch"] | None = None
    patch: str | None = Field(None, description="A JSON patch, in base64.")


class AdmissionReview(_Model):
    """It comes with `request`, and is answered with `response`."""

    api_version: Literal["admission.k8s.io/v1", "admission.k8s.io/v1beta1"]
    kind: Literal["AdmissionReview"]
    request: AdmissionRequest | None = None
    response: AdmissionResponse | None = None


class ConversionRequest(_Model):
    uid: str
    desired_api_version: str = Field(alias="desiredAPIVersion")
    objects: list[Json] = []


class ConversionResponse(_Model):
    uid: str
    result: dict[str, str] = Field(description="`status` is Success, or Failure with a `message`.")
    converted_objects: list[Json] = []


class ConversionReview(_Model):
    """It comes with `request`, and is answered with `response`."""

    api_version: Literal["apiextensions.k8s.io/v1", "apiextensions.k8s.io/v1beta1"]
    kind: Literal["ConversionReview"]
    request: ConversionRequest | None = None
    response: ConversionResponse | None = None


class Finding(_Model):
    rule: str = Field(description="`keelhook explain RULE` describes it.")
    severity: Severity
    field: str
    message: str


class ManifestResult(_Model):
    """For some kinds, `/validate` adds what is worth knowing under further keys."""

    kind: str
    name: str
    allowed: bool
    findings: list[Finding]
    note: str | None = Field(None, description="Says that nothing applies to this kind.")
    patch: list[Json] | None = Field(None, description="From `/mutate`.")
    object: Json | None = Field(None, description="From `/mutate` and `/convert`.")


class ManifestResults(_Model):
    """The answer to plain manifests: one result for each."""

    allowed: bool
    results: list[ManifestResult]


class Refusal(_Model):
    """The request was refused unread."""

    allowed: Literal[False]
    error: str


_JSON = "application/json"
_REFUSALS = {
    400: "The body cannot be read, or holds no manifest.",
    403: "The server has `--client-ca`, and the caller showed no certificate.",
    413: "The body is too large.",
    429: "Too many large or costly requests at once. Try again after `Retry-After`.",
    503: "The request could not be finished.",
}


def admission_route(example: Json, *, takes_manifests: bool = True) -> dict[str, Any]:
    review = api_examples.admission_review(example)
    return _route(AdmissionReview, review, example if takes_manifests else None)


def conversion_route(example: Json) -> dict[str, Any]:
    return _route(ConversionReview, api_examples.conversion_review(example), example)


def _reference(model: type[BaseModel]) -> Json:
    return {"$ref": f"#/components/schemas/{model.__name__}"}


def _route(model: type[BaseModel], review: Json, manifest: Json | None) -> dict[str, Any]:
    """FastAPI's arguments for a route that takes this review, and perhaps plain manifests."""
    content: Json = {}
    responses: dict[int, Json] = {
        status: {"description": meaning, "content": {_JSON: {"schema": _reference(Refusal)}}}
        for status, meaning in _REFUSALS.items()
    }
    # Each mention of a model slows the start, and one is enough to have it described.
    responses[400] = {"model": Refusal, "description": _REFUSALS[400]}
    responses[200] = {"model": model, "description": "The review's answer, even if it denies."}
    if manifest is not None:
        # First, so that /docs opens with it.
        content["application/yaml"] = {
            "schema": {"type": "string", "description": "One or more manifests, in YAML or JSON."},
            "example": yaml.safe_dump(manifest, sort_keys=False),
        }
        responses[200] = {
            "model": ManifestResults | model,
            "description": "No manifest is denied; or the review's answer, even if it denies.",
        }
        responses[422] = {"model": ManifestResults, "description": "A manifest is denied."}
    content[_JSON] = {"schema": _reference(model), "example": review}
    return {
        "tags": ["Reviews"],
        "responses": dict(sorted(responses.items())),
        "openapi_extra": {"requestBody": {"required": True, "content": content}},
    }
