"""Whether a cluster, control plane or template may use the identity that it names."""

from collections.abc import Iterator
from functools import partial

from keelhook.objects.fields import LABELS, ROOT, SPEC
from keelhook.objects.variables import holds_variable
from keelhook.webhooks.model.checks import NO_NAMESPACE
from keelhook.webhooks.model.cluster import ReadFailed, Reads
from keelhook.webhooks.model.faults import Fault, Mode, NotChecked, Reason, one_of
from keelhook.webhooks.model.kinds import NAMESPACE_KIND
from keelhook.webhooks.model.rule import Context, Rule
from keelhook.webhooks.model.wording import quote
from keelhook.webhooks.rules.tenancy.identities import IdentityRef, IdentitySpec
from keelhook.webhooks.rules.tenancy.identity_chains import (
    Access,
    Chain,
    Directory,
    IdentityKey,
    key_of,
)
from keelhook.webhooks.rules.tenancy.identity_providers import (
    AWS_CONTROLLER,
    HOLDERS,
    IDENTITY_KINDS,
    SECRET,
    configured_kind,
    contract_references,
    find_provider,
    provider_of,
)

#: CAPA creates this one when it is first needed, open to every namespace.
_MADE_ON_DEMAND = IdentityKey(AWS_CONTROLLER, "default")

_GATES = tuple(SPEC / str(field.alias) for field in IdentitySpec.model_fields.values())

IDENTITY_READS = (
    *(Reads(kind, watch=True, fields=_GATES) for kind in IDENTITY_KINDS),
    Reads(NAMESPACE_KIND, watch=True, metadata_only=True, fields=(LABELS,)),
)


def identity_admits_namespace(
    reference: IdentityRef, context: Context
) -> Iterator[Fault | NotChecked]:
    """An object may only name an identity that admits its namespace.

    Providers check this when they reconcile, so the cluster is accepted and then never comes
    up. Keelhook gives each provider's own answer. Every identity of an AWS role chain must
    admit the namespace, and the chain may not loop. An AWS cluster that names no identity uses
    the controller's. A reference that an update leaves alone is not judged again.
    """
    access = _access(reference, context)
    if access is None:
        return
    chain = access.chain
    if access.is_refused:
        named = next(iter(chain.links))
        message = _refusal(access, named, context.request.namespace)
        if not reference.name:
            message = f"with no reference the default applies, and {message}"
        yield Fault(ROOT, message, Reason.FORBIDDEN, (named.kind.name, named.namespace, named.name))
    elif access.doubt:
        yield NotChecked(ROOT, access.doubt)
    elif chain.missing and not context.cluster.complete:
        yield NotChecked(ROOT, f"{chain.missing} was not given")


def identity_exists(reference: IdentityRef, context: Context) -> Iterator[Fault]:
    """The identity that an object names should exist.

    It may be applied later, so this is no refusal. But Keelhook cannot tell whether it will
    admit the namespace, and the cluster waits until it does.
    """
    if not context.cluster.complete:
        return  # identity-allowed reports it as not checked.
    access = _access(reference, context)
    # What lies behind an identity that refuses a namespace is none of that namespace's business.
    if access is None or access.is_refused:
        return
    if (missing := access.chain.missing) and missing != _MADE_ON_DEMAND:
        fix = "create it so that it admits this namespace, or correct the name"
        yield Fault(ROOT, f"{missing} does not exist yet; {fix}", value=str(missing))


def reference_is_well_made(reference: IdentityRef, context: Context) -> Iterator[Fault]:
    """A reference names one of its provider's identity kinds, and has the contract's shape.

    For any provider but AWS, Azure, vSphere and OpenStack, that shape is a kind and a name with
    no namespace, so that no cluster can reach for another tenant's credentials.
    """
    request = context.request
    if provider := provider_of(request.kind):
        if word := provider.word(reference):
            yield from one_of(ROOT / provider.discriminator, word, tuple(provider.identities))
    elif reference.namespace and (
        reference.kind == SECRET
        or find_provider(context, reference.kind)
        or configured_kind(context.settings, request.group, request.kind)
    ):
        message = f"{quote(reference.namespace)} is set, but a reference has no namespace"
        yield Fault(ROOT / "namespace", f"{message}; remove it", Reason.FORBIDDEN)


def _access(reference: IdentityRef, context: Context) -> Access | None:
    """None where no identity is involved."""
    request, provider = context.request, find_provider(context, reference.kind)
    if provider is None:
        return None
    is_cluster = any(target.kind.name == request.kind for target in provider.clusters)
    # A patch that names no identity says nothing about which one is used.
    if provider.default and is_cluster and not (reference.name or request.partial):
        reference = provider.default
    key = key_of(provider, reference, request.namespace)
    if key is None:
        return None
    if request.from_file and holds_variable(f"{key.namespace}/{key.name}"):
        return Access(Chain(), doubt="its value holds a ${VARIABLE}")
    if key.namespace == "" and context.cluster.complete:
        return Access(Chain(), doubt=NO_NAMESPACE)
    directory = Directory(provider, context.cluster, from_file=request.from_file)
    try:
        access = directory.access(key, request.namespace)
        if access.is_refused:
            # A watch may lag behind the very change that lets this namespace in.
            access = directory.reread().access(key, request.namespace)
    except ReadFailed:
        kind = key.kind
        if kind in IDENTITY_KINDS or configured_kind(context.settings, kind.group, kind.name):
            raise
        return Access(Chain(), doubt=f"{kind.name} cannot be read; add it to extraKinds")
    return access


def _refusal(access: Access, named: IdentityKey, namespace: str) -> str:
    fix = "or use another identity"
    if access.refuser is None:
        loop = f"the sources of {named} loop back to {access.chain.repeated}"
        return f"{loop}; ask its owner to break the cycle, {fix}"
    who = named if access.refuser == named else f"{named} relies on {access.refuser}, which"
    whom = f"namespace {quote(namespace)}" if namespace else "any namespace"
    return f"{who} does not admit {whom}; ask its owner to allow it, {fix}"


_rule = partial(Rule, view=IdentityRef, targets=HOLDERS, adopts=contract_references)
_reading_rule = partial(_rule, only_when_changed=True, reads=IDENTITY_READS)

RULES = (
    _reading_rule("identity-allowed", check=identity_admits_namespace),
    _reading_rule("identity-exists", check=identity_exists, mode=Mode.WARN),
    _rule("identity-reference", check=reference_is_well_made),
)
