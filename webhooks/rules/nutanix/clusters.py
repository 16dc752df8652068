"""NutanixCluster, NutanixClusterTemplate and NutanixFailureDomain."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from keelhook.objects.fields import ROOT, Field
from keelhook.objects.names import DNS_LABEL
from keelhook.webhooks.model.checks import repeats, stays_in_namespace
from keelhook.webhooks.model.endpoints import ControlPlaneEndpoint, host_faults
from keelhook.webhooks.model.faults import Fault, Mode, NotChecked, Reason, one_of
from keelhook.webhooks.model.rule import Context, Rule
from keelhook.webhooks.model.views import View
from keelhook.webhooks.model.wording import quote
from keelhook.webhooks.rules.moves import tolerated_in_a_move
from keelhook.webhooks.rules.nutanix.common import (
    CLUSTER,
    CLUSTER_TEMPLATE,
    FAILURE_DOMAIN,
    missing,
)

_PRISM = Field.at("prismCentral")
_CREDENTIALS = _PRISM / "credentialRef"
_TRUST_BUNDLE = _PRISM / "additionalTrustBundle"
_INLINE_DOMAINS = Field.at("failureDomains")
_NAMED_DOMAINS = Field.at("controlPlaneFailureDomains")

_DOMAIN_NAME = re.compile(DNS_LABEL)
_LONGEST_DOMAIN_NAME = 64


class PrismReference(View):
    """Where credentials or a trust bundle come from."""

    kind: str = ""
    name: str = ""
    namespace: str = ""
    data: str = ""


class PrismCentral(View):
    address: str = ""
    port: int = 9440
    credential_ref: PrismReference | None = None
    additional_trust_bundle: PrismReference | None = None


class Domain(View):
    name: str = ""
    cluster: Any = None
    subnets: list[Any] = []


class Spec(View):
    """A cluster's spec. The last two fields belong to a NutanixFailureDomain."""

    control_plane_endpoint: ControlPlaneEndpoint | None = None
    prism_central: PrismCentral | None = None
    failure_domains: list[Domain] | None = None
    control_plane_failure_domains: list[Domain] | None = None
    prism_element_cluster: Any = None
    subnets: list[Any] = []


def prism_sources_stay_in_namespace(spec: Spec, context: Context) -> Iterator[Fault | NotChecked]:
    """Prism Central's credentials and trust bundle come from the cluster's own namespace.

    CAPX authenticates with a Secret from whichever namespace is named, so a tenant could borrow
    another's. It also puts an owner and a finalizer on another namespace's ConfigMap.
    """
    prism = spec.prism_central
    if prism is None:
        return
    if secret := prism.credential_ref:
        yield from stays_in_namespace(
            _CREDENTIALS / "namespace", secret.namespace, secret.name, context
        )
    if (bundle := prism.additional_trust_bundle) and bundle.kind != "String":
        yield from stays_in_namespace(
            _TRUST_BUNDLE / "namespace", bundle.namespace, bundle.name, context
        )


def prism_can_be_reached(spec: Spec, context: Context) -> Iterator[Fault]:
    """`prismCentral` has an address and credentials, and its trust bundle can be found.

    Otherwise every reconcile fails. A template may leave them out, for a ClusterClass patch to
    fill. A cluster with no `prismCentral` at all uses the controller's.
    """
    prism = spec.prism_central
    if prism is None:
        return
    if not prism.address:
        yield from missing(_PRISM / "address", "there is no address; set Prism Central's", context)
    if not 1 <= prism.port <= 65535:
        yield Fault(_PRISM / "port", f"{prism.port} is not a port; use 1 to 65535")
    credentials, bundle = prism.credential_ref, prism.additional_trust_bundle
    if credentials is None or not credentials.name:
        message = "there are no credentials; name a Secret of this namespace"
        yield from missing(_CREDENTIALS / "name" if credentials else _CREDENTIALS, message, context)
    if credentials and credentials.kind:
        yield from one_of(_CREDENTIALS / "kind", credentials.kind, ("Secret",))
    if bundle and bundle.kind:
        yield from one_of(_TRUST_BUNDLE / "kind", bundle.kind, ("String", "ConfigMap"))
        if bundle.kind == "ConfigMap" and not bundle.name:
            yield from missing(_TRUST_BUNDLE / "name", "no ConfigMap is named; name one", context)


def inline_trust_bundle_has_data(spec: Spec, context: Context) -> Iterator[Fault]:
    """A trust bundle of kind String should hold certificates.

    An empty one adds no trust, so a Prism Central with a private certificate is not reached.
    """
    bundle = spec.prism_central.additional_trust_bundle if spec.prism_central else None
    if bundle and bundle.kind == "String" and not bundle.data:
        message = "the bundle is empty; give PEM certificates, or remove it"
        yield from missing(_TRUST_BUNDLE / "data", message, context)


def failure_domains_are_sound(spec: Spec, context: Context) -> Iterator[Fault]:
    """Each failure domain is listed once, in one of the two lists, and says where it is.

    Machines are placed by a domain's name, so a repeat is ambiguous. `failureDomains` excludes
    `controlPlaneFailureDomains` even when it is empty. A domain needs a cluster and a subnet.
    """
    if context.request.kind == FAILURE_DOMAIN.kind.name:
        cluster = ROOT / "prismElementCluster"
        yield from _gaps(cluster, spec.prism_element_cluster, ROOT, spec.subnets, context)
        return
    inline, named = spec.failure_domains, spec.control_plane_failure_domains
    if inline is not None and named is not None:
        message = "this excludes controlPlaneFailureDomains, even when empty; keep one of them"
        yield Fault(_INLINE_DOMAINS, message, Reason.FORBIDDEN, True)
    yield from _name_faults(_INLINE_DOMAINS, inline or [], context)
    yield from _name_faults(_NAMED_DOMAINS, named or [], context)
    for index, domain in enumerate(inline or []):
        item = _INLINE_DOMAINS.item(index, domain.name)
        if len(domain.name) > _LONGEST_DOMAIN_NAME:
            fix = f"use at most {_LONGEST_DOMAIN_NAME} characters"
            yield Fault(item / "name", f"{quote(domain.name)} is too long; {fix}", Reason.TOO_LONG)
        yield from _gaps(item / "cluster", domain.cluster, item, domain.subnets, context)


def _name_faults(where: Field, domains: list[Domain], context: Context) -> Iterator[Fault]:
    for index, domain in enumerate(domains):
        if not domain.name:
            yield from missing(where.item(index) / "name", "there is no name; give one", context)
    for index, first in repeats(domain.name or None for domain in domains):
        name = domains[index].name
        message = f"{quote(name)} is already item {first}; remove or rename one"
        yield Fault(where.item(index, name) / "name", message, Reason.DUPLICATE)


def _gaps(
    cluster_at: Field, cluster: Any, domain_at: Field, subnets: list[Any], context: Context
) -> Iterator[Fault]:
    if cluster is None:
        yield from missing(cluster_at, "there is no cluster; name a Prism Element", context)
    if not subnets:
        yield from missing(domain_at / "subnets", "there is no subnet; list at least one", context)


def failure_domain_names_are_plain(spec: Spec, context: Context) -> Iterator[Fault]:
    """A name in `failureDomains` should be lowercase letters, digits and inner hyphens.

    CAPX means to demand that, but its pattern lets anything through. Such a name cannot be
    kept when the domain moves to a NutanixFailureDomain of its own.
    """
    for index, domain in enumerate(spec.failure_domains or []):
        if domain.name and not _DOMAIN_NAME.fullmatch(domain.name):
            fix = "use lowercase letters, digits and inner hyphens"
            where = _INLINE_DOMAINS.item(index, domain.name) / "name"
            yield Fault(where, f"{quote(domain.name)} is not a plain name; {fix}")


@tolerated_in_a_move
def endpoint_host_stands_alone(spec: Spec, context: Context) -> Iterator[Fault]:
    """A Nutanix cluster's `controlPlaneEndpoint.host` has no scheme, port or path.

    Cluster API joins it to the port to make the API server's URL, which would then be broken.
    """
    if spec.control_plane_endpoint:
        yield from host_faults(spec.control_plane_endpoint.host)


_CLUSTERS = (CLUSTER, CLUSTER_TEMPLATE)
_rule = partial(Rule, view=Spec, targets=_CLUSTERS)

RULES = (
    _rule("nutanix-namespace", check=prism_sources_stay_in_namespace),
    _rule("nutanix-prism-central", check=prism_can_be_reached),
    _rule("nutanix-endpoint-host", check=endpoint_host_stands_alone),
    Rule("nutanix-trust-bundle", Spec, inline_trust_bundle_has_data, (CLUSTER,), mode=Mode.WARN),
    Rule("nutanix-failure-domains", Spec, failure_domains_are_sound, (*_CLUSTERS, FAILURE_DOMAIN)),
    _rule("nutanix-failure-domain-name", check=failure_domain_names_are_plain, mode=Mode.WARN),
)
