"""What differs between the versions of the kubeadm kinds, written from v1beta1 to v1beta2.

A control plane replaces its machines if its configuration differs from the stored one, even by a
false or by the order of a list. So the result is exactly what upstream's converter gives.
"""

from keelhook.conversion import shapes
from keelhook.conversion.cluster_api_blocks import (
    added_seconds,
    deletion,
    filled_list,
    reference,
    required,
    table,
)
from keelhook.conversion.declarations import Limit
from keelhook.conversion.steps.base import Limited, Step
from keelhook.conversion.steps.exclusive import Ineffective, Override, Removed
from keelhook.conversion.steps.keyed import ValuesToList
from keelhook.conversion.steps.seconds import Seconds
from keelhook.conversion.steps.structure import Each, Move, Within
from keelhook.conversion.steps.values import Fill
from keelhook.objects.variables import holds_variable

BOOTSTRAP_GROUP = "bootstrap.cluster.x-k8s.io"
CONTROL_PLANE_GROUP = "controlplane.cluster.x-k8s.io"


def cidr_blocks(subnets: str) -> list[str]:
    """kubeadm joins the blocks with commas. A variable's default may hold a comma of its own."""
    return [subnets] if holds_variable(subnets) else [each.strip() for each in subnets.split(",")]


def arguments(name: str) -> tuple[Step, ...]:
    """Sorted by name, as upstream does: another order replaces a control plane's machines."""
    warning = "a map has no order, so the cluster sorts these, which can replace machines"
    return (
        ValuesToList(name, no_value="", if_reordered=warning).limited(Limit(1, 100)),
        Limited(f"{name}.*.name", Limit(1, 256)),
        Limited(f"{name}.*.value", Limit(0, 1024)),
    )


TYPE_FIELDS = (Ineffective("apiVersion"), Ineffective("kind"))
COMPONENT = (*arguments("extraArgs"), Each("extraVolumes", "hostPath"))
NODE_REGISTRATION = Within("nodeRegistration", *arguments("kubeletExtraArgs"))
LOCAL_ENDPOINT = Limited("localAPIEndpoint.bindPort", Limit(1))
NEW_TIMEOUTS = ("kubeletHealthCheck", "kubernetesAPICall", "etcdAPICall", "discovery")

CLUSTER_CONFIGURATION = (
    *TYPE_FIELDS,
    Within("apiServer", *COMPONENT),
    Within("controllerManager", *COMPONENT),
    Within("scheduler", *COMPONENT),
    Within("etcd", Within("local", *arguments("extraArgs")), filled_list("external.endpoints", 50)),
    Override("networking.podSubnet", "Cluster", "spec.clusterNetwork.pods.cidrBlocks", cidr_blocks),
    Override(
        "networking.serviceSubnet",
        "Cluster",
        "spec.clusterNetwork.services.cidrBlocks",
        cidr_blocks,
    ),
    Override("networking.dnsDomain", "Cluster", "spec.clusterNetwork.serviceDomain"),
    Removed(
        "networking", shapes.record(), "only the Cluster's spec.clusterNetwork counts in v1beta2"
    ),
    Override("clusterName", "Cluster", "metadata.name"),
    Override("kubernetesVersion", "Machine", "spec.version"),
)

INIT_CONFIGURATION = (
    *TYPE_FIELDS,
    NODE_REGISTRATION,
    LOCAL_ENDPOINT,
    Each(
        "bootstrapTokens",
        "token",
        Seconds("ttl", "ttlSeconds"),
        Limited("token", Limit(1, 23, required=True)),
    ),
)

JOIN_CONFIGURATION = (
    *TYPE_FIELDS,
    NODE_REGISTRATION,
    Within("controlPlane", LOCAL_ENDPOINT),
    *required("discovery.file.kubeConfig.user"),
)

CONFIG_SPEC = (
    Within("clusterConfiguration", *CLUSTER_CONFIGURATION),
    Within("initConfiguration", *INIT_CONFIGURATION),
    Within("joinConfiguration", *JOIN_CONFIGURATION),
    Seconds(
        "clusterConfiguration.apiServer.timeoutForControlPlane",
        "initConfiguration.timeouts.controlPlaneComponentHealthCheckSeconds",
        "joinConfiguration.timeouts.controlPlaneComponentHealthCheckSeconds",
    ),
    Seconds(
        "joinConfiguration.discovery.timeout", "joinConfiguration.timeouts.tlsBootstrapSeconds"
    ),
    added_seconds("initConfiguration.timeouts.tlsBootstrapSeconds"),
    *(added_seconds(f"initConfiguration.timeouts.{name}Seconds") for name in NEW_TIMEOUTS),
    *(added_seconds(f"joinConfiguration.timeouts.{name}Seconds") for name in NEW_TIMEOUTS),
    Each("files", "path"),
    Within("diskSetup", Each("partitions", "device", Fill("layout", False, going_up=False))),
    Limited("mounts.*", Limit(1, 100)),
    Removed(
        "useExperimentalRetryJoin",
        shapes.flag,
        "v1beta2 has no script that retries a join",
        harmless=(False,),
    ),
)


def control_plane_spec(*machine_template: Step, strategy_type: Step) -> tuple[Step, ...]:
    return (
        Fill("kubeadmConfigSpec", {}, going_up=False),
        Within("kubeadmConfigSpec", *CONFIG_SPEC),
        Within(
            "machineTemplate",
            *machine_template,
            Move("taints", to="spec.taints"),
            *deletion("spec.deletion"),
        ),
        Move("rolloutAfter", to="rollout.after"),
        Limited("rolloutBefore.certificatesExpiryDays", Limit(7)),
        Move("rolloutBefore", to="rollout.before"),
        Within("rolloutStrategy", strategy_type),
        Move("rolloutStrategy", to="rollout.strategy"),
        Within(
            "remediationStrategy",
            Seconds("retryPeriod", "retryPeriodSeconds", omit_zero=True),
            Seconds("minHealthyPeriod", "minHealthyPeriodSeconds"),
        ),
        Move("remediationStrategy", to="remediation"),
        Move("machineNamingStrategy", to="machineNaming"),
    )


CONTROL_PLANE_SPEC = control_plane_spec(
    reference("infrastructureRef"),
    Move("infrastructureRef", to="spec.infrastructureRef"),
    Move("readinessGates", to="spec.readinessGates"),
    *required("spec", "spec.infrastructureRef"),
    # Upstream leaves the type out, which its schema refuses. This is the defaulter's.
    strategy_type=Fill("type", "RollingUpdate", needs_sibling=True),
)

CONTROL_PLANE_TEMPLATE_SPEC = control_plane_spec(strategy_type=Fill("type", "RollingUpdate"))

TABLES = (
    table(BOOTSTRAP_GROUP, "KubeadmConfig", *CONFIG_SPEC, needs_spec=False),
    table(
        BOOTSTRAP_GROUP,
        "KubeadmConfigTemplate",
        Within("template.spec", *CONFIG_SPEC),
        needs_spec=False,
    ),
    table(
        CONTROL_PLANE_GROUP,
        "KubeadmControlPlane",
        *CONTROL_PLANE_SPEC,
        *required("machineTemplate"),
    ),
    table(
        CONTROL_PLANE_GROUP,
        "KubeadmControlPlaneTemplate",
        Within("template.spec", *CONTROL_PLANE_TEMPLATE_SPEC),
        Within("template", Fill("spec", {}, going_up=False)),
        needs_spec=False,
    ),
)
