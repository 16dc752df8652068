"""What differs between the versions of Cluster API's core kinds, written from v1beta1 to v1beta2.

Going down runs the same steps in reverse. A field that is not named passes through.
"""

from dataclasses import replace

from keelhook.conversion import shapes
from keelhook.conversion.cluster_api_blocks import (
    API_VERSION,
    DNS_NAME,
    KIND_NAME,
    POOL_REFERENCE,
    ZEROS,
    added_seconds,
    deletion,
    filled_list,
    reference,
    required,
    table,
    template_reference,
)
from keelhook.conversion.declarations import Limit
from keelhook.conversion.steps.base import Limited, Step
from keelhook.conversion.steps.exclusive import Ineffective, Removed
from keelhook.conversion.steps.fallbacks import CopyOf
from keelhook.conversion.steps.seconds import Seconds
from keelhook.conversion.steps.structure import Each, Move, Within
from keelhook.conversion.steps.values import Fill, WarnIfEmpty
from keelhook.conversion.table import Api, Table
from keelhook.objects.names import DNS_SUBDOMAIN

GROUP = "cluster.x-k8s.io"

DELETION = deletion("deletion")
PORT = Limit(1, 65535)
MIN_READY_SECONDS = Limited("minReadySeconds", Limit(0))
CONDITION_TIMEOUT = Seconds("timeout", "timeoutSeconds")

HEALTH = (
    Seconds("nodeStartupTimeout", "checks.nodeStartupTimeoutSeconds"),
    Each("unhealthyConditions", "type", CONDITION_TIMEOUT),
    Move("unhealthyConditions", to="checks.unhealthyNodeConditions"),
    Each("unhealthyMachineConditions", "type", CONDITION_TIMEOUT),
    Move("unhealthyMachineConditions", to="checks.unhealthyMachineConditions"),
    Move("maxUnhealthy", to="remediation.triggerIf.unhealthyLessThanOrEqualTo"),
    Move("unhealthyRange", to="remediation.triggerIf.unhealthyInRange"),
    template_reference("remediationTemplate"),
    Move("remediationTemplate", to="remediation.templateRef"),
)


def health_check(*steps: Step) -> tuple[Step, ...]:
    return (
        Within("machineHealthCheck", *steps, *HEALTH),
        Move("machineHealthCheck", to="healthCheck"),
    )


def strategy(*, remediation: str) -> tuple[Step, ...]:
    return (
        Move("strategy.rollingUpdate.deletePolicy", to="deletion.order"),
        Move("strategy.remediation.maxInFlight", to=f"{remediation}.maxInFlight"),
        # Upstream leaves the type out, which its schema refuses. This is the defaulter's.
        Within("strategy", Fill("type", "RollingUpdate", needs_sibling=True)),
        Move("strategy", to="rollout.strategy"),
    )


# Cluster

TOPOLOGY_HEALTH_CHECK = health_check(Move("enable", to="enabled"))
OVERRIDES = Within("variables", Each("overrides", "name", Ineffective("definitionFrom")))
TOPOLOGY_WORKERS = (
    Limited("name", Limit(1, 63, DNS_SUBDOMAIN)),
    MIN_READY_SECONDS,
    OVERRIDES,
    *DELETION,
)

TOPOLOGY = (
    Move("class", to="classRef.name"),
    Limited("classRef.name", Limit(1, 253, DNS_SUBDOMAIN)),
    Move("classNamespace", to="classRef.namespace"),
    Ineffective("rolloutAfter"),
    Each("variables", "name", Ineffective("definitionFrom")),
    Within("controlPlane", OVERRIDES, *DELETION, *TOPOLOGY_HEALTH_CHECK),
    Within(
        "workers",
        Each(
            "machineDeployments",
            "name",
            *TOPOLOGY_WORKERS,
            *TOPOLOGY_HEALTH_CHECK,
            *strategy(remediation="healthCheck.remediation"),
        ),
        Each("machinePools", "name", *TOPOLOGY_WORKERS),
    ),
)

CLUSTER = table(
    GROUP,
    "Cluster",
    reference("infrastructureRef"),
    reference("controlPlaneRef"),
    Limited("controlPlaneEndpoint.port", PORT),
    Limited("clusterNetwork.apiServerPort", PORT),
    filled_list("clusterNetwork.pods.cidrBlocks", 100),
    filled_list("clusterNetwork.services.cidrBlocks", 100),
    Within("topology", *TOPOLOGY),
)

# ClusterClass

TEMPLATE = (template_reference("ref"), Move("ref", to="templateRef"), *required("templateRef"))
NAMING = Move("namingStrategy", to="naming")

CLASS_HEALTH_CHECK = (
    WarnIfEmpty("machineHealthCheck", "v1beta2 has no empty health check; add a check to keep it"),
    *health_check(),
)

CLASS_WORKERS = (
    Within("template", Within("bootstrap", *TEMPLATE), Within("infrastructure", *TEMPLATE)),
    Move("template.metadata", to="metadata"),
    Move("template.bootstrap", to="bootstrap"),
    Move("template.infrastructure", to="infrastructure"),
    *required("infrastructure"),
    MIN_READY_SECONDS,
    NAMING,
    *DELETION,
)

# A JSON patch is written in the version of the template that it selects, so it passes through.
PATCH = (
    Within(
        "external",
        Move("generateExtension", to="generatePatchesExtension"),
        Move("validateExtension", to="validateTopologyExtension"),
    ),
    Each(
        "definitions",
        "",
        filled_list("jsonPatches", 100),
        Within(
            "selector",
            Limited("apiVersion", API_VERSION),
            Limited("kind", KIND_NAME),
            *required("matchResources"),
        ),
    ),
)

CLUSTER_CLASS = table(
    GROUP,
    "ClusterClass",
    *required("infrastructure", "controlPlane"),
    Within("infrastructure", *TEMPLATE),
    Move("infrastructureNamingStrategy", to="infrastructure.naming"),
    Within(
        "controlPlane",
        *TEMPLATE,
        Within("machineInfrastructure", *TEMPLATE),
        NAMING,
        *DELETION,
        *CLASS_HEALTH_CHECK,
    ),
    Within(
        "workers",
        Each(
            "machineDeployments",
            "class",
            *CLASS_WORKERS,
            *CLASS_HEALTH_CHECK,
            *strategy(remediation="healthCheck.remediation"),
        ),
        Each("machinePools", "class", *CLASS_WORKERS),
    ),
    Each(
        "variables",
        "name",
        Move("metadata", to="deprecatedV1Beta1Metadata"),
        Fill("required", False),
    ),
    Each("patches", "name", *PATCH),
)

# Machines

MACHINE_SPEC = (
    reference("infrastructureRef"),
    reference("bootstrap.configRef"),
    *required("infrastructureRef", "bootstrap"),
    Limited("clusterName", Limit(1, 63, required=True)),
    *DELETION,
)

MACHINE_TEMPLATE = (
    Within("template.spec", *MACHINE_SPEC),
    *required("template", "template.spec"),
    MIN_READY_SECONDS,
    Move("minReadySeconds", to="template.spec.minReadySeconds"),
)

MACHINE_NAMING = Move("machineNamingStrategy", to="machineNaming")

MACHINE = table(GROUP, "Machine", *MACHINE_SPEC, added_seconds("minReadySeconds"))

MACHINE_SET = table(
    GROUP,
    "MachineSet",
    *MACHINE_TEMPLATE,
    MACHINE_NAMING,
    Move("deletePolicy", to="deletion.order"),
    # Only in this kind was it no pointer.
    zeros=replace(ZEROS, new_pointers={"template.spec.minReadySeconds": 0}),
)

MACHINE_DEPLOYMENT = table(
    GROUP,
    "MachineDeployment",
    *MACHINE_TEMPLATE,
    MACHINE_NAMING,
    *strategy(remediation="remediation"),
    Move("rolloutAfter", to="rollout.after"),
    Ineffective("progressDeadlineSeconds", shapes.int32),
    Removed(
        "revisionHistoryLimit", shapes.int32, "v1beta2 keeps no empty MachineSets", harmless=(0,)
    ),
)

# Addresses and extensions

IPAM = Api("Cluster API", f"ipam.{GROUP}", "v1beta1", "v1beta2", zeros=ZEROS)
OLDER_IPAM = IPAM._replace(old_version="v1alpha1")
CLAIM = (Within("spec.poolRef", *POOL_REFERENCE), *required("spec", "spec.poolRef"))
ADDRESS = (
    *CLAIM,
    *required("spec.claimRef"),
    Limited("spec.claimRef.name", DNS_NAME),
    Limited("spec.prefix", Limit(0, 128)),
)
CLUSTER_NAME = CopyOf(("metadata", "labels", f"{GROUP}/cluster-name"), to="spec.clusterName")

EXTENSION_ZEROS = replace(
    ZEROS, kept=(*ZEROS.kept, "namespaceSelector"), user_data=(*ZEROS.user_data, "settings")
)
EXTENSION_CONFIG = Table(
    Api("Cluster API", f"runtime.{GROUP}", "v1alpha1", "v1beta2", zeros=EXTENSION_ZEROS),
    "ExtensionConfig",
    *required("spec", "spec.clientConfig"),
)

TABLES = (
    CLUSTER,
    CLUSTER_CLASS,
    MACHINE,
    MACHINE_SET,
    MACHINE_DEPLOYMENT,
    table(GROUP, "MachinePool", *MACHINE_TEMPLATE),
    table(GROUP, "MachineHealthCheck", *HEALTH),
    table(GROUP, "MachineDrainRule", needs_spec=False, zeros=None),
    table(f"addons.{GROUP}", "ClusterResourceSet", filled_list("resources", 100)),
    Table(IPAM, "IPAddressClaim", *CLAIM),
    Table(OLDER_IPAM, "IPAddressClaim", CLUSTER_NAME.limited(Limit(1, 63)), *CLAIM),
    Table(IPAM, "IPAddress", *ADDRESS),
    Table(OLDER_IPAM, "IPAddress", *ADDRESS),
    EXTENSION_CONFIG,
)
