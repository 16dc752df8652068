"""What a rule yields, and the modes that say how much it matters."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from keelhook.objects.fields import Field
from keelhook.webhooks.model.wording import either, nearest, quote


class Mode(StrEnum):
    DENY = "deny"
    WARN = "warn"
    AUDIT = "audit"
    OFF = "off"


class Reason(StrEnum):
    """The API server's own names for the causes of a refusal."""

    INVALID = "FieldValueInvalid"
    REQUIRED = "FieldValueRequired"
    FORBIDDEN = "FieldValueForbidden"
    DUPLICATE = "FieldValueDuplicate"
    NOT_SUPPORTED = "FieldValueNotSupported"
    TOO_LONG = "FieldValueTooLong"
    TOO_MANY = "FieldValueTooMany"
    WRONG_TYPE = "FieldValueTypeInvalid"


@dataclass(frozen=True, slots=True)
class Fault:
    """What a rule found wrong, before its mode says how much that matters."""

    #: Relative to the rule's target.
    field: Field
    #: Quotes the offending value and says what to do next. The engine adds field and rule id.
    message: str
    #: REQUIRED faults are not reported for partial objects.
    reason: Reason = Reason.INVALID
    #: What must be unchanged for an old fault to be tolerated, and what is searched for a
    #: ${VARIABLE}. Left out, it is the value at `field`.
    value: Any = None
    #: Why a denying rule only warns this time. It completes "allowed, as ...". An update after
    #: which the object could not be created on an excuse makes the fault new again.
    excuse: str = ""
    #: The excuse is about how the object arrived, so no later update takes it away.
    excuse_lasts: bool = False


@dataclass(frozen=True, slots=True)
class NotChecked:
    """The rule lacks the facts to judge this field."""

    field: Field
    why: str


def one_of(where: Field, value: str, choices: Sequence[str]) -> Iterator[Fault]:
    """`value` is exactly one of `choices`. A near miss is told the right spelling."""
    if value not in choices:
        meant = nearest(value, choices)
        fix = quote(meant) if meant else either(choices)
        yield Fault(where, f"{quote(value)} is not supported; use {fix}", Reason.NOT_SUPPORTED)
