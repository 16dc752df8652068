"""What /openapi.json says of the review routes. A test holds real answers against it."""

from typing import Annotated, Any, Literal

import msgspec
import yaml
from msgspec import Meta, Struct

from keelhook.app.http import api_examples
from keelhook.app.http.admission_review import AdmissionReview
from keelhook.app.http.conversion_review import ConversionReview
from keelhook.objects.paths import Json
from keelhook.webhooks.model.verdict import Severity


class AdmissionResponse(Struct, rename="camel"):
    uid: str
    allowed: bool
    status: Annotated[Json, Meta(description="Why not: a Status with a cause for each fault.")] = {}
    warnings: list[str] = []
    audit_annotations: dict[str, str] = {}
    patch_type: Literal["JSONPatch"] | None = None
    patch: Annotated[str, Meta(description="A JSON patch, in base64.")] = ""


class AnsweredAdmissionReview(Struct, rename="camel"):
    api_version: Literal["admission.k8s.io/v1", "admission.k8s.io/v1beta1"]
    kind: Literal["AdmissionReview"]
    response: AdmissionResponse


class ConversionResponse(Struct, rename="camel"):
    uid: str
    result: Annotated[
        dict[str, str], Meta(description="`status` is Success, or Failure with a `message`.")
    ]
    converted_objects: list[Json] = []


class AnsweredConversionReview(Struct, rename="camel"):
    api_version: Literal["apiextensions.k8s.io/v1", "apiextensions.k8s.io/v1beta1"]
    kind: Literal["ConversionReview"]
    response: ConversionResponse


class ManifestFinding(Struct):
    rule: Annotated[str, Meta(description="`keelhook explain RULE` describes it.")]
    severity: Severity
    field: str
    message: str


class ManifestResult(Struct):
    """For some kinds, `/validate` adds what is worth knowing under further keys."""

    kind: str
    name: str
    allowed: bool
    findings: list[ManifestFinding]
    note: Annotated[str, Meta(description="Says that nothing applies to this kind.")] = ""
    patch: Annotated[list[Json], Meta(description="From `/mutate`.")] = []
    object: Annotated[Json, Meta(description="From `/mutate` and `/convert`.")] = {}


class ManifestResults(Struct):
    """The answer to plain manifests: one result for each."""

    allowed: bool
    results: list[ManifestResult]


class RefusedRequest(Struct):
    """The request was refused unread."""

    allowed: Annotated[bool, Meta(extra_json_schema={"const": False})]
    error: str


_JSON = "application/json"
_REFERENCE = "#/components/schemas/{name}"
_ANSWERS: dict[type, type] = {
    AdmissionReview: AnsweredAdmissionReview,
    ConversionReview: AnsweredConversionReview,
}
_REFUSALS = {
    "400": "The body cannot be read, or holds no manifest.",
    "403": "The server has `--client-ca`, and the caller showed no certificate.",
    "413": "The body is too large.",
    "429": "Too many large or costly requests at once. Try again after `Retry-After`.",
    "503": "The request could not be finished.",
}

_TEXT: Json = {"schema": {"type": "string"}}
_NAMESPACE = _TEXT | {
    "name": "namespace",
    "in": "query",
    "description": "For manifests that name no namespace.",
}
_RESOURCE = _TEXT | {
    "name": "resource",
    "in": "path",
    "required": True,
    "description": "`<group>-<version>-<kind>`; any text will do.",
}
_VERSION = _TEXT | {
    "name": "to",
    "in": "query",
    "description": "For manifests: the version to convert to.",
    "examples": {name: {"value": name} for name in api_examples.VERSIONS},
}


def review_schemas() -> Json:
    bodies = [*_ANSWERS, *_ANSWERS.values(), ManifestResults, RefusedRequest]
    return msgspec.json.schema_components(bodies, ref_template=_REFERENCE)[1]


def review_paths() -> Json:
    denied, defaulted, old = api_examples.DENIED, api_examples.DEFAULTED, api_examples.OLD_VERSION
    operations = {
        "/validate": _admission(
            "Judges manifests, or an AdmissionReview, by every rule.", denied, _NAMESPACE
        ),
        "/mutate": _admission(
            "Gives the JSON patch that fills in defaults and places a machine.",
            defaulted,
            _NAMESPACE,
        ),
        "/convert": _operation(
            "Converts manifests, or a ConversionReview's objects, to another version.",
            ConversionReview,
            api_examples.conversion_review(old),
            old,
            _VERSION,
        ),
        "/observe": _operation(
            "Judges an AdmissionReview, but always allows it: each refusal becomes a warning.",
            AdmissionReview,
            api_examples.admission_review(denied),
            None,
        ),
        "/validate-{resource}": _admission(
            "/validate at controller-runtime's path.", denied, _RESOURCE, _NAMESPACE
        ),
        "/mutate-{resource}": _admission(
            "/mutate at controller-runtime's path.", defaulted, _RESOURCE, _NAMESPACE
        ),
    }
    return {path: {"post": operation} for path, operation in operations.items()}


def _admission(summary: str, manifest: Json, *parameters: Json) -> Json:
    review = api_examples.admission_review(manifest)
    return _operation(summary, AdmissionReview, review, manifest, *parameters)


def _operation(
    summary: str, review: type, example: Json, manifest: Json | None, *parameters: Json
) -> Json:
    """A route that takes this sort of review, and plain manifests if one is given."""
    content: Json = {}
    responses = {status: _response(why, RefusedRequest) for status, why in _REFUSALS.items()}
    responses["200"] = _response("The review's answer, even if it denies.", _ANSWERS[review])
    if manifest is not None:
        # First, so that /docs opens with it.
        content["application/yaml"] = {
            "schema": {"type": "string", "description": "One or more manifests, in YAML or JSON."},
            "example": yaml.safe_dump(manifest, sort_keys=False),
        }
        responses["200"] = _response(
            "No manifest is denied; or the review's answer, even if it denies.",
            ManifestResults,
            _ANSWERS[review],
        )
        responses["422"] = _response("A manifest is denied.", ManifestResults)
    content[_JSON] = {"schema": _reference(review), "example": example}
    return {
        "tags": ["Reviews"],
        "summary": summary,
        "parameters": parameters,
        "requestBody": {"required": True, "content": content},
        "responses": dict(sorted(responses.items())),
    }


def _response(description: str, *bodies: type) -> Json:
    schema: Any = {"anyOf": [*map(_reference, bodies)]} if bodies[1:] else _reference(bodies[0])
    return {"description": description, "content": {_JSON: {"schema": schema}}}


def _reference(body: type) -> Json:
    return {"$ref": _REFERENCE.format(name=body.__name__)}
