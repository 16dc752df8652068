"""Answer a ConversionReview, v1 or v1beta1."""

import logging
from typing import Any, Literal

import msgspec

from keelhook.app.http.answers import Answer
from keelhook.conversion import Registry
from keelhook.objects import deep_json
from keelhook.objects.paths import Json

_log = logging.getLogger(__name__)


class ConversionRequest(msgspec.Struct, gc=False):
    uid: str
    desired: str = msgspec.field(name="desiredAPIVersion")
    objects: list[Any] | None = None


class ConversionReview(msgspec.Struct, rename="camel", gc=False):
    api_version: Literal["apiextensions.k8s.io/v1", "apiextensions.k8s.io/v1beta1"]
    kind: Literal["ConversionReview"]
    request: ConversionRequest


class _UndecodedRequest(ConversionRequest, gc=False):
    objects: list[msgspec.Raw] | None = None


class _Envelope(ConversionReview, gc=False):
    """Its objects are decoded one by one, so that a large batch is never in memory as objects."""

    request: _UndecodedRequest


_decode_whole = msgspec.json.Decoder(ConversionReview).decode
_decode_envelope = msgspec.json.Decoder(_Envelope).decode
_encode = msgspec.json.Encoder().encode
_SUCCESS = msgspec.Raw(b'{"status":"Success"}')


def decode(body: bytes, most_levels: int) -> ConversionReview:
    """Raises `msgspec.DecodeError` or `UnicodeDecodeError`. `most_levels` bounds the depth."""
    if most_levels <= deep_json.DECODED_DEPTH:
        try:
            return _decode_whole(body)
        except (msgspec.DecodeError, UnicodeDecodeError):
            pass  # If one object is at fault, the answer can still name it.
    try:
        return _decode_envelope(body)
    except RecursionError:
        review = deep_json.decode(body)
    request = review.get("request") if isinstance(review, dict) else None
    if isinstance(request, dict) and isinstance(request.get("objects"), list):
        request["objects"] = [msgspec.Raw(_encode(obj)) for obj in request["objects"]]
    return msgspec.convert(review, _Envelope)


def answer(review: ConversionReview, registry: Registry) -> Answer:
    request = review.request
    response: Json = {"uid": request.uid, "result": _SUCCESS}
    converted, counted, notes_left_out = [], [], 0
    try:
        for item in request.objects or ():
            obj = deep_json.decode(bytes(item)) if isinstance(item, msgspec.Raw) else item
            if not isinstance(obj, dict):
                raise ValueError("it is not an object")
            result = registry.convert(obj, request.desired)
            converted.append(msgspec.Raw(_encode(result.object)))
            counted.append((obj["kind"], request.desired))
            if result.left_out:
                notes_left_out += result.left_out
                _log.warning(
                    "notes were left out, as the annotations would be too large",
                    extra={"uid": request.uid, "kind": obj["kind"]},
                )
        response["convertedObjects"] = converted
    except (ValueError, msgspec.DecodeError) as error:
        _log.error("a conversion failed", extra={"uid": request.uid})
        message = f"objects[{len(converted)}]: {error}"
        response["result"] = {"status": "Failure", "message": message}
    body = _encode({"apiVersion": review.api_version, "kind": review.kind, "response": response})
    failed = "convertedObjects" not in response
    return Answer(
        body, conversions=counted, notes_left_out=notes_left_out, conversion_failed=failed
    )
