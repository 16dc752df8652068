"""A metadata endpoint that is switched off."""

from collections.abc import Iterator

from keelhook.objects.fields import ROOT
from keelhook.webhooks.model.faults import Fault, Mode
from keelhook.webhooks.model.rule import Context, Rule, Target
from keelhook.webhooks.model.views import View
from keelhook.webhooks.model.wording import quote
from keelhook.webhooks.rules.imds.dialects import HOLDERS, Feature, Options
from keelhook.webhooks.rules.imds.options import disabled_endpoint_stands_alone


def endpoint_is_on(view: View, context: Context) -> Iterator[Fault]:
    """The metadata endpoint should stay on.

    A node reads its user data and its role's credentials from it, so without it the node does not
    join its cluster. To keep pods away from it, require tokens and set the hop limit to 1.
    """
    options = Options.of(context.request.kind, context.request.object)
    # With other options beside it, imds-disabled-endpoint has said so already.
    if options.is_disabled and not any(disabled_endpoint_stands_alone(view, context)):
        endpoint = options.switch(Feature.ENDPOINT)
        why = f"with {quote(endpoint.off)} a node gets neither its user data nor its role"
        yield Fault(ROOT / endpoint.key, f"{why}; use {quote(endpoint.on)}")


_BLOCKS = tuple(Target(holder.kind, holder.block) for holder in HOLDERS.values())

RULES = (Rule("imds-endpoint-off", View, endpoint_is_on, _BLOCKS, mode=Mode.WARN),)
