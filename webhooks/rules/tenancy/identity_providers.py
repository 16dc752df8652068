"""Each provider's identity kinds, and the kinds that refer to them."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from keelhook.objects.fields import SPEC, Field
from keelhook.objects.kinds import Kind, kind_named
from keelhook.webhooks.model.kinds import INFRASTRUCTURE
from keelhook.webhooks.model.rule import Context, Target
from keelhook.webhooks.model.settings import Settings
from keelhook.webhooks.rules.tenancy import identities
from keelhook.webhooks.rules.tenancy.identities import Audience, IdentityRef, IdentitySpec

CONTROL_PLANE = "controlplane.cluster.x-k8s.io"
SECRET = "Secret"

REFERENCE = Field.at("spec.identityRef")
ALLOWED_NAMESPACES = Field.at("allowedNamespaces")
_TEMPLATE = Field.at("spec.template")


@dataclass(frozen=True, slots=True)
class Provider:
    """How one provider's clusters name identities, and who may use those."""

    audience: Callable[[IdentitySpec], Audience]
    #: By the word that a reference uses for each. None is a Secret beside the holder.
    identities: Mapping[str, Kind | None]
    #: The references of clusters and control planes.
    clusters: tuple[Target, ...]
    #: The references of templates and of everything else.
    others: tuple[Target, ...] = ()
    #: The field of a reference that holds that word.
    discriminator: str = "kind"
    #: Where an identity's spec says whom it admits.
    gate: Field = ALLOWED_NAMESPACES
    #: What a cluster with no reference uses.
    default: IdentityRef | None = None

    @property
    def identity_kinds(self) -> tuple[Kind, ...]:
        return tuple(kind for kind in self.identities.values() if kind)

    def word(self, reference: IdentityRef) -> str:
        return reference.type if self.discriminator == "type" else reference.kind

    def kind_of(self, reference: IdentityRef) -> Kind | None:
        # CAPZ's controller never looks at the kind, so neither may its guard.
        return AZURE_IDENTITY if self is AZURE else self.identities.get(self.word(reference))


def _identity(name: str, *versions: str) -> Kind:
    return kind_named(INFRASTRUCTURE, name, *versions, namespaced=False)


def _holders(
    names: str, *versions: str, group: str = INFRASTRUCTURE, at: Field = REFERENCE
) -> tuple[Target, ...]:
    kinds = (kind_named(group, name, *versions) for name in names.split())
    return tuple(Target(it, _TEMPLATE / at if it.name.endswith("Template") else at) for it in kinds)


_BOTH = ("v1beta2", "v1beta1")
_BASTION = Field.at("spec.bastion") / REFERENCE

AWS_CONTROLLER = _identity("AWSClusterControllerIdentity", *_BOTH)
AWS_ROLE = _identity("AWSClusterRoleIdentity", *_BOTH)
_AWS_STATIC = _identity("AWSClusterStaticIdentity", *_BOTH)
AZURE_IDENTITY = replace(_identity("AzureClusterIdentity", "v1beta1"), namespaced=True)
OPENSTACK_IDENTITY = _identity("OpenStackClusterIdentity", "v1alpha1")

AWS = Provider(
    identities.aws_audience,
    {kind.name: kind for kind in (AWS_CONTROLLER, AWS_ROLE, _AWS_STATIC)},
    clusters=(
        *_holders("AWSCluster", *_BOTH),
        *_holders("AWSManagedControlPlane", *_BOTH, group=CONTROL_PLANE),
        *_holders("ROSAControlPlane", "v1beta2", group=CONTROL_PLANE),
    ),
    others=(
        *_holders("AWSClusterTemplate", *_BOTH),
        *_holders("AWSManagedControlPlaneTemplate", "v1beta2", group=CONTROL_PLANE),
        *_holders("ROSANetwork ROSARoleConfig", "v1beta2"),
    ),
    default=IdentityRef.model_construct(kind=AWS_CONTROLLER.name, name="default"),
)
AZURE = Provider(
    identities.azure_audience,
    {AZURE_IDENTITY.name: AZURE_IDENTITY},
    clusters=_holders("AzureCluster AzureManagedControlPlane", "v1beta1"),
    others=_holders("AzureClusterTemplate AzureManagedControlPlaneTemplate", "v1beta1"),
)
VSPHERE = Provider(
    identities.vsphere_audience,
    {"VSphereClusterIdentity": _identity("VSphereClusterIdentity", *_BOTH), SECRET: None},
    clusters=_holders("VSphereCluster", *_BOTH),
    others=_holders("VSphereClusterTemplate", *_BOTH),
)
OPENSTACK = Provider(
    identities.openstack_audience,
    {"ClusterIdentity": OPENSTACK_IDENTITY, SECRET: None},
    clusters=(
        *_holders("OpenStackCluster", *_BOTH),
        *_holders("OpenStackCluster", *_BOTH, at=_BASTION),
    ),
    others=(
        *_holders("OpenStackClusterTemplate OpenStackMachine OpenStackMachineTemplate", *_BOTH),
        *_holders("OpenStackClusterTemplate", *_BOTH, at=_BASTION),
        *_holders("OpenStackServer OpenStackFloatingIPPool", "v1alpha1"),
    ),
    discriminator="type",
    gate=Field.at("namespaceSelector"),
)

PROVIDERS = (AWS, AZURE, VSPHERE, OPENSTACK)
HOLDERS = tuple(target for provider in PROVIDERS for target in provider.clusters + provider.others)
IDENTITY_KINDS = tuple(kind for provider in PROVIDERS for kind in provider.identity_kinds)

_BY_KIND = {
    name: provider
    for provider in PROVIDERS
    for name in (
        *(kind.name for kind in provider.identity_kinds),
        *(target.kind.name for target in provider.clusters + provider.others),
    )
}

# These have conventions of their own, also in the versions and groups that no rule lists.
_OTHER_PROVIDER = r"(?!AWS|ROSA|Azure|VSphere|OpenStack|Nutanix|Metal3)[A-Z][A-Za-z0-9]*"
_CONTRACT_HOLDER = re.compile(_OTHER_PROVIDER + r"Cluster(Template)?")
_CONTRACT_IDENTITY = re.compile(_OTHER_PROVIDER + r"Cluster([A-Z][A-Za-z0-9]*)?Identity")


def provider_of(kind: str) -> Provider | None:
    """The known provider of a holder or an identity."""
    return _BY_KIND.get(kind)


def contract_references(group: str, version: str, kind: str) -> Iterator[Field]:
    """Where another provider's cluster, or its template, names an identity."""
    if "infrastructure" in group.split(".") and (match := _CONTRACT_HOLDER.fullmatch(kind)):
        yield _TEMPLATE / REFERENCE if match[1] else REFERENCE


def contract_specs(group: str, version: str, kind: str) -> Iterator[Field]:
    """The spec of another provider's identity."""
    if _CONTRACT_IDENTITY.fullmatch(kind):
        yield SPEC


def configured_kind(settings: Settings, group: str, name: str) -> Kind | None:
    for extra in settings.extra_kinds:
        if (extra.group, extra.kind) == (group, name):
            return extra.as_kind()
    return None


def find_provider(context: Context, identity_kind: str) -> Provider | None:
    """The request's own provider, or else that of an identity which follows the contract."""
    request, settings = context.request, context.settings
    if known := provider_of(request.kind):
        return known
    identity = _contract_identity(settings, request.group, request.version, identity_kind)
    return _contract_provider(settings, identity) if identity else None


def _contract_identity(settings: Settings, group: str, version: str, name: str) -> Kind | None:
    """The kind of that name, if it follows the contract.

    `<Provider>ClusterIdentity`, with no type, must be configured to count: the providers that
    name theirs so mostly follow Azure.
    """
    match, configured = _CONTRACT_IDENTITY.fullmatch(name), configured_kind(settings, group, name)
    if match is None or not match[1]:
        return configured if match else None
    return replace(configured or kind_named(group, name, version), namespaced=False)


def _contract_provider(settings: Settings, identity: Kind) -> Provider:
    """The provider of an identity that follows the contract, with its configured clusters."""
    clusters = [
        Target(kind, REFERENCE)
        for extra in settings.extra_kinds
        if REFERENCE in contract_references(extra.group, "", extra.kind)
        and (kind := configured_kind(settings, identity.group, extra.kind))
    ]
    return Provider(identities.contract_audience, {identity.name: identity}, tuple(clusters))
