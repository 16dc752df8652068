"""How a step of the conversion says that it needs a person."""

from keelhook.tools.migrate.classes import go
from keelhook.webhooks.model.wording import quote


class ByHand(Exception):
    """The operation is left as it is. The message gives the reason, and then the edit to make."""


def condition_of(enabled_if: str) -> str:
    if (expression := go.condition(enabled_if)) is None:
        raise ByHand(
            f"its new form depends on whether {quote(enabled_if)} enables a patch; "
            "write that enabledIf as {{ if CONDITION }}true{{ end }}"
        )
    return expression
