"""Metal3Cluster and Metal3ClusterTemplate."""

from collections.abc import Iterator

from keelhook.objects.fields import SPEC, TEMPLATE_SPEC
from keelhook.objects.paths import Json
from keelhook.webhooks.model.endpoints import ENDPOINT, ControlPlaneEndpoint, host_faults
from keelhook.webhooks.model.faults import Fault, Reason
from keelhook.webhooks.model.kinds import METAL3_CLUSTER, METAL3_CLUSTER_TEMPLATE
from keelhook.webhooks.model.rule import Context, Mutator, Rule, Target
from keelhook.webhooks.model.views import View
from keelhook.webhooks.rules.moves import tolerated_in_a_move

_DEFAULT_PORT = 6443


class FailureDomain(View):
    name: str = ""


class ClusterSpec(View):
    control_plane_endpoint: ControlPlaneEndpoint | None = None
    failure_domains: list[FailureDomain] = []


def endpoint_is_given(spec: ClusterSpec, context: Context) -> Iterator[Fault]:
    """A Metal3 cluster must say where its API server will listen.

    Metal3 provides no load balancer, so nothing fills the endpoint in later. A cluster's port
    defaults to 6443. A template must give both host and port, as CAPM3 demands, even when a
    ClusterClass patch replaces them.
    """
    endpoint = spec.control_plane_endpoint or ControlPlaneEndpoint()
    if not endpoint.host:
        message = "the endpoint has no host; set host to the API server's address"
        yield Fault(ENDPOINT, message, Reason.REQUIRED, "")
    if not endpoint.port and context.request.kind == METAL3_CLUSTER_TEMPLATE.name:
        message = f"a template's port has no default; set it, usually to {_DEFAULT_PORT}"
        yield Fault(ENDPOINT / "port", message, Reason.REQUIRED, 0)
    if not 0 <= endpoint.port <= 65535:
        yield Fault(ENDPOINT / "port", f"{endpoint.port} is not a port; use 1 to 65535")


@tolerated_in_a_move
def endpoint_host_stands_alone(spec: ClusterSpec, context: Context) -> Iterator[Fault]:
    """The endpoint's `host` is a DNS name or an IP address, with no scheme, port or path.

    Cluster API joins it to the port, and puts an IPv6 address in brackets itself. With anything
    more, neither kubeadm nor the cluster's kubeconfig can reach the API server.
    """
    if spec.control_plane_endpoint:
        yield from host_faults(spec.control_plane_endpoint.host)


def default_cluster(cluster: Json, context: Context) -> None:
    """Gives a Metal3Cluster CAPM3's defaults: port 6443, and no cloud provider.

    An update that leaves the spec alone gets none, so that it need not wait for Keelhook.
    """
    spec = cluster.get("spec")
    if not isinstance(spec, dict) or context.request.keeps_spec:
        return
    if spec.get("cloudProviderEnabled") is None:
        spec["cloudProviderEnabled"] = False
    endpoint = spec.get("controlPlaneEndpoint")
    if isinstance(endpoint, dict) and endpoint.get("port") in (None, 0):
        endpoint["port"] = _DEFAULT_PORT


CLUSTER_SPECS = (Target(METAL3_CLUSTER, SPEC), Target(METAL3_CLUSTER_TEMPLATE, TEMPLATE_SPEC))

RULES = (
    Rule("metal3-endpoint", ClusterSpec, endpoint_is_given, CLUSTER_SPECS),
    Rule("metal3-endpoint-host", ClusterSpec, endpoint_host_stands_alone, CLUSTER_SPECS),
)

MUTATORS = (Mutator("metal3-cluster-defaults", default_cluster, (METAL3_CLUSTER,), inputs=(SPEC,)),)
