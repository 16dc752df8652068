"""What the engine answers."""

from dataclasses import dataclass, field
from enum import StrEnum

from keelhook.objects.fields import Field
from keelhook.objects.paths import Json
from keelhook.webhooks.model.faults import Reason
from keelhook.webhooks.model.rule import Event

#: The message of the last finding of a rule that was stopped early.
MORE_FAULTS = "there are more faults than are listed; mend these first"


class Severity(StrEnum):
    DENY = "deny"
    WARN = "warn"
    AUDIT = "audit"
    NOT_CHECKED = "not-checked"
    #: The rule could not be run, so the write is refused; a retry may succeed.
    ERROR = "error"


@dataclass(frozen=True, slots=True)
class Finding:
    """A fault with its rule and its severity."""

    rule: str
    severity: Severity
    #: From the object's root, in the field names of the version that was written.
    field: Field
    message: str
    reason: Reason = Reason.INVALID
    #: The line and column, where the field alone does not tell: it was written twice.
    position: tuple[int, int] | None = None

    @property
    def refuses(self) -> bool:
        return self.severity in (Severity.DENY, Severity.ERROR)

    @property
    def signed(self) -> str:
        """The message with its source, since kubectl does not say which webhook refused."""
        return f"{self.message} [keelhook: {self.rule}]"

    def __str__(self) -> str:
        return f"{self.field}: {self.signed}".removeprefix(": ")


@dataclass(slots=True)
class Verdict:
    """All that the rules say of one object."""

    findings: list[Finding] = field(default_factory=list)
    #: False for a kind or version that no rule knows.
    applied: bool = True
    #: What the catalog's details say of a manifest, by their keys.
    details: Json = field(default_factory=dict, kw_only=True)

    @property
    def allowed(self) -> bool:
        return not any(finding.refuses for finding in self.findings)


@dataclass(slots=True)
class Mutation(Verdict):
    """What the mutators say of one object, and how they change it."""

    #: RFC 6902, against the object as it arrived.
    patch: list[Json] = field(default_factory=list)
    #: With the id of the mutator that reported each.
    events: list[tuple[str, Event]] = field(default_factory=list)
