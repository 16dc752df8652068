"""The one name that CAPA allows for the identity of its own controller."""

from collections.abc import Iterator

from keelhook.objects.fields import METADATA, ROOT, Field
from keelhook.webhooks.model.faults import Fault
from keelhook.webhooks.model.inputs import Inputs
from keelhook.webhooks.model.rule import Context, Rule, Target
from keelhook.webhooks.model.wording import quote
from keelhook.webhooks.rules.moves import tolerated_in_a_move
from keelhook.webhooks.rules.tenancy.identities import IdentityRef
from keelhook.webhooks.rules.tenancy.identity_providers import AWS, AWS_CONTROLLER, AWS_ROLE

_ONLY_NAME = "default"


@tolerated_in_a_move
def controller_identity_is_named_default(named: IdentityRef, context: Context) -> Iterator[Fault]:
    """An AWSClusterControllerIdentity is named `default`, and is referred to by that name.

    CAPA refuses to create one with any other name. It accepts a cluster or a role identity that
    refers to another name, and then never obtains credentials for it.
    """
    is_controller = AWS_CONTROLLER.name in (named.kind, context.request.kind)
    if is_controller and named.name not in ("", _ONLY_NAME):
        why = f"CAPA allows no {AWS_CONTROLLER.name} named {quote(named.name)}"
        yield Fault(ROOT / "name", f"{why}; use {quote(_ONLY_NAME)}, or another kind of identity")


RULES = (
    Rule(
        "identity-controller-name",
        IdentityRef,
        controller_identity_is_named_default,
        (
            *AWS.clusters,
            *AWS.others,
            Target(AWS_ROLE, Field.at("spec.sourceIdentityRef")),
            Target(AWS_CONTROLLER, METADATA),
        ),
        inputs=Inputs.of(IdentityRef),
    ),
)
