"""Whether an identity's writer may lend out the Secret that it names."""

from collections.abc import Iterator

from keelhook.objects.fields import ROOT, Field
from keelhook.objects.kinds import Kind
from keelhook.webhooks.model.checks import NO_NAMESPACE, foreign_object, namespace_is_known
from keelhook.webhooks.model.cluster import FactsMissing
from keelhook.webhooks.model.faults import Fault, NotChecked, Reason
from keelhook.webhooks.model.rule import Context, Rule, Target
from keelhook.webhooks.model.views import Reference
from keelhook.webhooks.model.wording import quote
from keelhook.webhooks.rules.tenancy.identity_providers import (
    AZURE_IDENTITY,
    OPENSTACK_IDENTITY,
    SECRET,
)

_SECRET_KIND = Kind("", SECRET, "secrets", ("v1",))
_NAMESPACE = ROOT / "namespace"


def writer_may_read_secret(secret: Reference, context: Context) -> Iterator[Fault | NotChecked]:
    """An Azure or OpenStack identity names a Secret elsewhere only if its writer may read it.

    The provider reads that Secret with its own rights, so a tenant could otherwise spend another
    tenant's credentials. Keelhook asks the API server whether the writer may `get` the Secret,
    and refuses the write if it gets no answer. A file or a stored object has no writer, so there
    this only warns. A server with no cluster says "not checked". A reference that an update leaves
    alone is not judged again.
    """
    request = context.request
    if not secret.name or secret.namespace in ("", request.namespace):
        return
    if request.kind == AZURE_IDENTITY.name and not namespace_is_known(context):
        yield NotChecked(_NAMESPACE, NO_NAMESPACE)
        return
    named = f"Secret {quote(f'{secret.namespace}/{secret.name}')}"
    try:
        if context.writer_may_read(_SECRET_KIND, secret.name, secret.namespace):
            return
        fix = "name one that you may read, or ask its owner to write this identity"
        message, excuse = f"you may not read {named}; {fix}", ""
    except FactsMissing:
        if request.user:
            raise  # There is a writer, but no cluster to ask.
        message = f"this identity lends out {named}; whoever writes it must be allowed to read that"
        excuse = "the writer's rights are not known here"
    value = foreign_object(secret.namespace, secret.name)
    yield Fault(_NAMESPACE, message, Reason.FORBIDDEN, value, excuse)


RULES = (
    Rule(
        "identity-secret",
        Reference,
        writer_may_read_secret,
        (
            Target(AZURE_IDENTITY, Field.at("spec.clientSecret")),
            Target(OPENSTACK_IDENTITY, Field.at("spec.secretRef")),
        ),
        only_when_changed=True,
        reviews_access=True,
    ),
)
