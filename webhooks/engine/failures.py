"""What becomes of a rule or mutator that could not finish."""

from keelhook.objects.fields import Field
from keelhook.webhooks.model.cluster import FactsMissing, ReadFailed, WouldBlock
from keelhook.webhooks.model.faults import Reason
from keelhook.webhooks.model.rule import Refusal
from keelhook.webhooks.model.verdict import Finding, Severity

INTERNAL_ERROR = "internal error"


def unfinished(rule_id: str, where: Field, error: Exception, *, fails_closed: bool) -> Finding:
    if isinstance(error, WouldBlock | RecursionError):
        raise error
    why = str(error)
    if isinstance(error, Refusal):
        return Finding(rule_id, Severity.DENY, where, why, Reason.FORBIDDEN)
    if not isinstance(error, FactsMissing | ReadFailed):
        import logging  # Imported here, since `check` logs nothing else.

        logging.getLogger(__name__).error(
            "a rule crashed", exc_info=error, extra={"rules": [rule_id]}
        )
        why = f"{INTERNAL_ERROR} ({type(error).__name__}); see Keelhook's log"
    if fails_closed and not isinstance(error, FactsMissing):
        return Finding(rule_id, Severity.ERROR, where, why)
    return not_checked(rule_id, where, why)


def not_checked(rule_id: str, where: Field, why: str) -> Finding:
    return Finding(rule_id, Severity.NOT_CHECKED, where, f"not checked: {why}")
