"""What a request comes to: the reply, and what the server should count and log about it."""

from collections.abc import Sequence

import msgspec

from keelhook.objects.paths import Json
from keelhook.webhooks.model.rule import Event
from keelhook.webhooks.model.verdict import Severity


class Answer(msgspec.Struct, gc=False):
    body: bytes
    status: int = 200
    #: For an AdmissionReview: "allowed", "denied" or "error".
    outcome: str = ""
    #: The rule and severity of each finding.
    findings: Sequence[tuple[str, Severity]] = ()
    #: What the log says of a review with findings.
    subject: Json | None = None
    #: Each with its mutator's id and the object's identifying fields.
    events: Sequence[tuple[str, Json, Event]] = ()
    #: The kind and new apiVersion of each object that a ConversionReview converted.
    conversions: Sequence[tuple[str, str]] = ()
    notes_left_out: int = 0
    conversion_failed: bool = False


class BadRequest(Exception):
    """A request that cannot be answered, as opposed to an object that is denied."""

    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status

    def answer(self) -> Answer:
        return Answer(pretty({"allowed": False, "error": str(self)}), self.status)


def pretty(reply: Json) -> bytes:
    return msgspec.json.format(msgspec.json.encode(reply)) + b"\n"
