"""What the owner of an identity is told when creating or changing it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice

from keelhook.objects.fields import NAME, NAMESPACE, SPEC, Field, text_at
from keelhook.objects.paths import Json
from keelhook.webhooks.model.cluster import ObjectKey, Reads, prefetch
from keelhook.webhooks.model.faults import Fault, Mode, NotChecked, Reason, one_of
from keelhook.webhooks.model.rule import UPDATE, Context, Rule, Target
from keelhook.webhooks.model.views import read_view
from keelhook.webhooks.model.wording import quote
from keelhook.webhooks.rules.tenancy.identities import (
    MATCH_ALL,
    MATCH_NONE,
    IdentityRef,
    IdentitySpec,
)
from keelhook.webhooks.rules.tenancy.identity_chains import Directory, IdentityKey, key_of
from keelhook.webhooks.rules.tenancy.identity_providers import (
    ALLOWED_NAMESPACES,
    AWS,
    AWS_ROLE,
    IDENTITY_KINDS,
    OPENSTACK,
    PROVIDERS,
    VSPHERE,
    Provider,
    contract_specs,
    find_provider,
)
from keelhook.webhooks.rules.tenancy.identity_use import IDENTITY_READS

_SOURCE = Field.at("sourceIdentityRef")
#: Each may cost a read, and tenants choose how many there are.
_MOST_USES_JUDGED = 256
_MOST_CLUSTERS_COUNTED = 5000


def selector_is_valid(spec: IdentitySpec, context: Context) -> Iterator[Fault]:
    """An identity's namespace selector is a valid label selector.

    The providers' schemas accept an invalid one, which then silently matches no namespace.
    """
    provider, allowed = _provider(context), spec.allowed_namespaces
    if provider is OPENSTACK:
        if spec.namespace_selector:
            yield from spec.namespace_selector.faults(provider.gate)
    elif provider and allowed and allowed.selector:
        yield from allowed.selector.faults(provider.gate / "selector")


def identity_follows_contract(spec: IdentitySpec, context: Context) -> Iterator[Fault]:
    """Another provider's identity follows Cluster API's proposed contract.

    This covers each `<Provider>Cluster<Type>Identity` but those of AWS, Azure, vSphere and
    OpenStack. In `allowedNamespaces`, `list` and `selector` exclude each other, and
    `emptySelectorMatch` is MatchNone or MatchAll. An `identityRef` has no namespace.
    """
    if _provider(context) is None:
        return
    namespace = Field.at("identityRef.namespace")
    if written := text_at(namespace, context.part):
        message = f"{quote(written)} is set, but a reference has no namespace; remove it"
        yield Fault(namespace, message, Reason.FORBIDDEN)
    allowed = spec.allowed_namespaces
    if allowed is None:
        return
    if allowed.names and allowed.selector and not allowed.selector.is_empty:
        message = "list and selector exclude each other; keep one"
        yield Fault(ALLOWED_NAMESPACES, message, Reason.FORBIDDEN)
    if allowed.empty_selector_match:
        where = ALLOWED_NAMESPACES / "emptySelectorMatch"
        yield from one_of(where, allowed.empty_selector_match, (MATCH_NONE, MATCH_ALL))


def identity_is_not_open(spec: IdentitySpec, context: Context) -> Iterator[Fault]:
    """An identity should not admit every namespace.

    Whoever can create a cluster anywhere can then spend its credentials. This is easy to do by
    accident: `allowedNamespaces: {}` means everyone, as does an OpenStack identity with no
    selector, and a vSphere identity with only a `list`, which that provider does not have.
    """
    provider, allowed = _provider(context), spec.allowed_namespaces
    if provider is None or not provider.audience(spec).everyone:
        return
    if read_view(IdentitySpec, context.part)[1]:
        return  # A malformed list or selector, such as a ${VARIABLE}, only seems absent.
    fix = "select the ones that need it"
    if provider is VSPHERE and allowed and allowed.names:
        fix = "vSphere ignores list, so use a selector"
    message = f"every namespace may use this identity; {fix}"
    # What is lacking is a selector, and a patch may leave that to its base.
    yield Fault(provider.gate, message, Reason.REQUIRED, True)


def role_chain_ends(spec: IdentitySpec, context: Context) -> Iterator[Fault]:
    """An AWS role should not be assumed, however indirectly, from itself.

    CAPA follows sources with no guard against a loop. A new cluster that names such a role is
    refused; this tells the role's owner, who may be half-way through reordering a chain.
    """
    if spec.source_identity_ref is None or spec.source_identity_ref.kind != AWS_ROLE.name:
        return
    own = _own_key(AWS, context)
    chain = Directory(AWS, context.cluster, known={own: context.request.object}).chain(own)
    if chain.repeated:
        fix = "end the chain at a static or controller identity"
        yield Fault(_SOURCE, f"the sources loop back to {chain.repeated}; {fix}")


def clusters_keep_their_identity(
    spec: IdentitySpec, context: Context
) -> Iterator[Fault | NotChecked]:
    """Narrowing an identity should not shut out clusters that use it.

    They stop reconciling, and cannot even be deleted cleanly. The warning only counts them,
    since they may be other tenants'; `keelhook audit` lists them. It looks at up to 5,000 clusters
    and 256 pairs of a namespace and an identity, and says so if there are more.
    """
    request, provider = context.request, _provider(context)
    if provider is None or request.old is None:
        return
    old_spec, _ = read_view(IdentitySpec, request.old.get("spec"))
    audience = provider.audience(spec)
    no_narrower = audience.everyone or audience == provider.audience(old_spec)
    if no_narrower and spec.source_identity_ref == old_spec.source_identity_ref:
        return
    own = _own_key(provider, context)
    before = Directory(provider, context.cluster, known={own: request.old})
    after = Directory(provider, context.cluster, known={own: request.object})
    listed = (
        (it, cluster) for it in provider.clusters for cluster in context.cluster.list(it.kind)
    )
    counted = _uses(provider, islice(listed, _MOST_CLUSTERS_COUNTED))
    # Only a role can lead to another identity.
    uses = Counter(use for use in counted if use[0] == own or use[0].kind == AWS_ROLE)
    judged = [*islice(uses, _MOST_USES_JUDGED)]
    prefetch(context.cluster, {ObjectKey(key.kind, key.name) for key, _ in judged if key != own})
    lost = sum(
        uses[key, namespace]
        for key, namespace in judged
        if own in before.chain(key).links
        and after.access(key, namespace).is_refused
        and not before.access(key, namespace).is_refused
    )
    where = _SOURCE if no_narrower else provider.gate
    if lost:
        who = "1 existing cluster" if lost == 1 else f"{lost} existing clusters"
        fix = 'run "keelhook audit" to see which, and move them to another'
        yield Fault(where, f"{who} can no longer use this identity; {fix}", value=lost)
    if len(uses) > len(judged) or next(listed, None):
        yield NotChecked(where, 'it may have too many users to count; run "keelhook audit"')


def _uses(
    provider: Provider, clusters: Iterable[tuple[Target, Json]]
) -> Iterator[tuple[IdentityKey, str]]:
    """The identity and namespace of each of the provider's clusters."""
    # A cluster and its control plane may have one name and one identity, and then count once.
    seen = set()
    for target, cluster in clusters:
        reference, _ = read_view(IdentityRef, target.at.read(cluster))
        if provider.default and not reference.name:
            reference = provider.default
        namespace = text_at(NAMESPACE, cluster)
        key, name = key_of(provider, reference, namespace), text_at(NAME, cluster)
        if key and (key, namespace, name) not in seen:
            seen.add((key, namespace, name))
            yield key, namespace


def _provider(context: Context) -> Provider | None:
    return find_provider(context, context.request.kind)


def _own_key(provider: Provider, context: Context) -> IdentityKey:
    request = context.request
    kind = next(kind for kind in provider.identity_kinds if kind.name == request.kind)
    name = text_at(NAME, request.object)
    return IdentityKey(kind, name, request.namespace if kind.namespaced else None)


_IDENTITIES = tuple(Target(kind, SPEC) for kind in IDENTITY_KINDS)
_CLUSTERS = [Reads(it.kind, fields=(it.at,)) for provider in PROVIDERS for it in provider.clusters]
_rule = partial(Rule, view=IdentitySpec, targets=_IDENTITIES, adopts=contract_specs)

RULES = (
    _rule("identity-selector", check=selector_is_valid),
    Rule("identity-contract", IdentitySpec, identity_follows_contract, (), adopts=contract_specs),
    _rule("identity-open", check=identity_is_not_open, mode=Mode.WARN),
    Rule(
        "identity-cycle",
        IdentitySpec,
        role_chain_ends,
        (Target(AWS_ROLE, SPEC),),
        mode=Mode.WARN,
        only_when_changed=True,
        reads=IDENTITY_READS,
    ),
    _rule(
        "identity-narrowed",
        check=clusters_keep_their_identity,
        mode=Mode.WARN,
        operations=(UPDATE,),
        only_when_changed=True,
        reads=(*IDENTITY_READS, *_CLUSTERS),
    ),
)
