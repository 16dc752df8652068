"""What differs between the versions of the kubeadm kinds, written from v1beta1 to v1beta2.

A control plane replaces its machines if its configuration differs from the stored one, even by a
false or by the order of a list. So these steps omit exactly what upstream's converter does.
"""

from keelhook.conversion.cluster_api_blocks import (
    deletion,
    filled_list,
    reference,
    required,
    table,
)
from keelhook.conversion.declarations import Limit
from keelhook.conversion.remarks import Impact
from keelhook.conversion.steps.base import Limited, Step
from keelhook.conversion.steps.forms import Arguments, Duration
from keelhook.conversion.steps.omissions import (
    Dropped,
    Fill,
    Ineffective,
    NewSeconds,
    Omit,
    Override,
)
from keelhook.conversion.steps.structure import Each, Move, Within
from keelhook.objects.variables import holds_variable

BOOTSTRAP_GROUP = "bootstrap.cluster.x-k8s.io"
CONTROL_PLANE_GROUP = "controlplane.cluster.x-k8s.io"


def cidr_blocks(subnets: str) -> list[str]:
    """kubeadm joins the blocks with commas. A variable's default may hold a comma of its own."""
    return [subnets] if holds_variable(subnets) else [each.strip() for each in subnets.split(",")]


TYPE_FIELDS = (Ineffective("apiVersion"), Ineffective("kind"))
COMPONENT = (Arguments("extraArgs"), Each("extraVolumes", "hostPath", Omit("readOnly")))
NODE_REGISTRATION = Within("nodeRegistration", Arguments("kubeletExtraArgs"))
LOCAL_ENDPOINT = Within("localAPIEndpoint", Omit("bindPort", 0).limited(Limit(1)))
NEW_TIMEOUTS = ("kubeletHealthCheck", "kubernetesAPICall", "etcdAPICall", "discovery")

CLUSTER_CONFIGURATION = (
    *TYPE_FIELDS,
    Within("apiServer", *COMPONENT),
    Within("controllerManager", *COMPONENT),
    Within("scheduler", *COMPONENT),
    Within("etcd", Within("local", Arguments("extraArgs")), filled_list("external.endpoints", 50)),
    Override("networking.podSubnet", "Cluster", "spec.clusterNetwork.pods.cidrBlocks", cidr_blocks),
    Override(
        "networking.serviceSubnet",
        "Cluster",
        "spec.clusterNetwork.services.cidrBlocks",
        cidr_blocks,
    ),
    Override("networking.dnsDomain", "Cluster", "spec.clusterNetwork.serviceDomain"),
    Dropped("networking", Impact.LOST, "only the Cluster's spec.clusterNetwork counts in v1beta2"),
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
        Duration("ttl", "ttlSeconds"),
        Limited("token", Limit(1, 23, required=True)),
    ),
)

JOIN_CONFIGURATION = (
    *TYPE_FIELDS,
    NODE_REGISTRATION,
    Within("controlPlane", LOCAL_ENDPOINT),
    Within(
        "discovery",
        Within("bootstrapToken", Omit("unsafeSkipCAVerification")),
        Within(
            "file.kubeConfig",
            Within("cluster", Omit("insecureSkipTLSVerify")),
            Within("user.exec", Omit("provideClusterInfo")),
            *required("user"),
        ),
    ),
)

CONFIG_SPEC = (
    Within("clusterConfiguration", *CLUSTER_CONFIGURATION),
    Within("initConfiguration", *INIT_CONFIGURATION),
    Within("joinConfiguration", *JOIN_CONFIGURATION),
    Duration(
        "clusterConfiguration.apiServer.timeoutForControlPlane",
        "initConfiguration.timeouts.controlPlaneComponentHealthCheckSeconds",
        "joinConfiguration.timeouts.controlPlaneComponentHealthCheckSeconds",
    ),
    Duration(
        "joinConfiguration.discovery.timeout", "joinConfiguration.timeouts.tlsBootstrapSeconds"
    ),
    NewSeconds("initConfiguration.timeouts.tlsBootstrapSeconds"),
    *(NewSeconds(f"initConfiguration.timeouts.{name}Seconds") for name in NEW_TIMEOUTS),
    *(NewSeconds(f"joinConfiguration.timeouts.{name}Seconds") for name in NEW_TIMEOUTS),
    Each("files", "path", Omit("append")),
    Within("ignition.containerLinuxConfig", Omit("strict")),
    Within("diskSetup", Each("partitions", "device", Fill("layout", False, going_up=False))),
    Limited("mounts.*", Limit(1, 100)),
    Dropped("useExperimentalRetryJoin", Impact.LOST, "v1beta2 has no script that retries a join"),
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
        Within("rolloutBefore", Omit("certificatesExpiryDays", 0).limited(Limit(7))),
        Move("rolloutBefore", to="rollout.before"),
        Within("rolloutStrategy", strategy_type),
        Move("rolloutStrategy", to="rollout.strategy"),
        Within(
            "remediationStrategy",
            Duration("retryPeriod", "retryPeriodSeconds", omit_zero=True),
            Duration("minHealthyPeriod", "minHealthyPeriodSeconds"),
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
