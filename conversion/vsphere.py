"""What differs between the versions of the vSphere kinds, written from v1beta1 to v1beta2.

A template is immutable, and one that differs from the stored one by a false, or by the spelling of
a quantity, is refused. So the result is exactly what the cluster stores.

The supervisor mode has the same kind names in another group, and is not converted.
"""

from keelhook.conversion import shapes
from keelhook.conversion.cluster_api_blocks import POOL_REFERENCE, required
from keelhook.conversion.declarations import Limit
from keelhook.conversion.steps.base import Limited, Step
from keelhook.conversion.steps.exclusive import Added, Removed
from keelhook.conversion.steps.seconds import Seconds
from keelhook.conversion.steps.structure import Each, Move, Within
from keelhook.conversion.steps.values import Canonical, Fill
from keelhook.conversion.table import Api, Table
from keelhook.conversion.zeros import ZeroRule
from keelhook.objects import quantities

ZEROS = ZeroRule(
    kept=(
        # Flags and numbers that are pointers in both versions.
        "nestedHV",
        "networkConfigurations.dhcp4",
        "networkConfigurations.dhcp6",
        ".spec.controlPlane",
        "mtu",
        "deviceId",
        "vendorId",
        # Required. Upstream leaves out the zero of a machine's own route and of a module, and its
        # schema refuses the result.
        "routes.metric",
        "clusterModules.controlPlane",
        "matchExpressions.key",
        "matchExpressions.operator",
        # Empty, these select everything. Absent, they select nothing.
        "failureDomainSelector",
        "allowedNamespaces",
    ),
    new_pointers={
        "devices.dhcp4": False,
        "devices.dhcp6": False,
        "devices.skipIPAllocation": False,
        "spec.numCoresPerSocket": 0,
        "spec.disableClusterModule": False,
    },
    verbatim=("dhcp4Overrides", "dhcp6Overrides"),
    user_data=("labels", "annotations", "matchLabels", "customVMXKeys"),
    empty_lists_hold_blocks=True,
    never_empty=("template.metadata",),
)

API = Api("vSphere", "infrastructure.cluster.x-k8s.io", "v1beta1", "v1beta2", zeros=ZEROS)


def at_most(most: int, *paths: str, required: bool = False) -> tuple[Step, ...]:
    """Strings whose length v1beta2 limits."""
    return tuple(Limited(path, Limit(1, most, required=required)) for path in paths)


def items(path: str, most: int = 128, *, longest: int | None = None) -> tuple[Step, ...]:
    """A list whose length v1beta2 limits, and perhaps that of each string in it."""
    return (Limited(path, Limit(0, most)), *(at_most(longest, f"{path}.*") if longest else ()))


def quantities_of(block: str) -> Step:
    """Go writes both quantities if either is set."""
    warning = 'give this variable the value as it is stored: as text, and "4Gi" for "4096Mi"'
    return Within(
        block,
        Canonical("cpu", quantities.canonical, if_variable=warning),
        Canonical("memory", quantities.canonical, if_variable=warning),
        Fill("cpu", "0", needs_sibling="memory"),
        Fill("memory", "0", needs_sibling="cpu"),
    )


# Go writes a required field even if it is empty.
SELECTOR = Each("matchExpressions", "key", Fill("key", ""), Fill("operator", ""))

DHCP_OVERRIDES = (
    Limited("hostname", Limit(0, 1024)),
    Limited("routeMetric", Limit(0)),
    Limited("useDomains", Limit(0, 128)),
    Limited("useRoutes", Limit(0, 128)),
)

NETWORK = (
    *at_most(2048, "networkName", required=True),
    *items("addressesFromPools"),
    Each("addressesFromPools", "name", *POOL_REFERENCE),
    Within("dhcp4Overrides", *DHCP_OVERRIDES),
    Within("dhcp6Overrides", *DHCP_OVERRIDES),
    *items("nameservers", longest=64),
    *items("searchDomains", longest=1024),
)

ROUTES = (
    *items("routes", 512),
    Each("routes", "to", *at_most(39, "to", "via", required=True), Limited("metric", Limit(0))),
)

DEVICE = (
    *NETWORK,
    *ROUTES,
    Each("routes", "to", Fill("metric", 0)),
    *at_most(1024, "deviceName"),
    *at_most(64, "gateway4", "gateway6"),
    *at_most(23, "macAddr"),
    *items("ipAddrs", longest=39),
)

_NEEDS_DEVICE = "give it a device, even one that a class's patch replaces, and a new name"

MACHINE_SPEC = (
    *at_most(1024, "namingStrategy.template"),
    Move("namingStrategy", to="naming"),
    Seconds("guestSoftPowerOffTimeout", "guestSoftPowerOffTimeoutSeconds", omit_zero=True).limited(
        Limit(1)
    ),
    Removed("failureDomain", message="only the Machine's spec.failureDomain counts in v1beta2"),
    Within(
        "network",
        Removed("preferredAPIServerCidr"),
        Limited("devices", Limit(0, 128, required=True, advice=_NEEDS_DEVICE)),
        Each("devices", "networkName", *DEVICE),
        *ROUTES,
    ),
    Within("resources", quantities_of("requests"), quantities_of("limits")),
    *required("network"),
    *at_most(2048, "template", required=True),
    *at_most(2048, "datacenter", "datastore", "folder", "resourcePool"),
    *at_most(1024, "server", "snapshot", "storagePolicyName", "thumbprint"),
    *at_most(512, "providerID"),
    *at_most(128, "hardwareVersion", "os"),
    Limited("cloneMode", Limit(choices=("fullClone", "linkedClone"))),
    Limited("numCPUs", Limit(2)),
    Limited("numCoresPerSocket", Limit(0)),
    Limited("memoryMiB", Limit(1)),
    Limited("diskGiB", Limit(1)),
    *items("additionalDisksGiB"),
    Each(
        "dataDisks",
        "name",
        *at_most(1024, "name", required=True),
        Limited("sizeGiB", Limit(1, required=True)),
    ),
    *items("pciDevices"),
    *at_most(1024, "pciDevices.*.customLabel", "pciDevices.*.vGPUProfile"),
    *items("tagIDs", longest=1024),
)

CLUSTER_SPEC = (
    Limited(
        "server",
        Limit(1, 1024, required=True, advice="add it, even where a class's patch replaces it"),
    ),
    *at_most(1024, "thumbprint"),
    *at_most(512, "controlPlaneEndpoint.host"),
    Limited("controlPlaneEndpoint.port", Limit(1, 65535)),
    *at_most(253, "identityRef.name", required=True),
    Within("failureDomainSelector", SELECTOR),
    *items("clusterModules", 512),
    *at_most(2048, "clusterModules.*.moduleUUID", required=True),
    *at_most(253, "clusterModules.*.targetObjectName", required=True),
)

TAG = (
    Removed(
        "autoConfigure",
        shapes.flag,
        "v1beta2 does not create and attach the tag; do that in vCenter",
        harmless=(False,),
    ),
    *at_most(1024, "name", "tagCategory", required=True),
)

TOPOLOGY = (
    *at_most(2048, "datacenter", "hosts.hostGroupName", "hosts.vmGroupName", required=True),
    *at_most(2048, "computeCluster", "datastore"),
    *items("networks", longest=2048),
    *items("networkConfigurations"),
    Each("networkConfigurations", "networkName", *NETWORK),
)

_STRING_MAP = shapes.map_of(shapes.text)


def table(kind: str, *steps: Step) -> Table:
    return Table(API, kind, Within("spec", *steps), *required("spec"))


TABLES = (
    table("VSphereCluster", *CLUSTER_SPEC),
    Table(
        API,
        "VSphereClusterTemplate",
        Within(
            "spec.template",
            Fill("spec", {}, going_up=False),
            Within("spec", *CLUSTER_SPEC),
            Added("metadata", shapes.record(labels=_STRING_MAP, annotations=_STRING_MAP)),
        ),
    ),
    table("VSphereMachine", *MACHINE_SPEC),
    Table(
        API,
        "VSphereMachineTemplate",
        Within("spec.template.spec", *MACHINE_SPEC),
        Limited("spec.template.spec", old_limit=Limit(required=True)),
    ),
    table(
        "VSphereClusterIdentity",
        *at_most(253, "secretName", required=True),
        Within("allowedNamespaces.selector", SELECTOR),
    ),
    table(
        "VSphereFailureDomain",
        Within("region", *TAG),
        Within("zone", *TAG),
        Within("topology", *TOPOLOGY),
        *required("topology"),
    ),
    table(
        "VSphereDeploymentZone",
        *at_most(253, "failureDomain", required=True),
        *at_most(1024, "server"),
        *at_most(2048, "placementConstraint.folder", "placementConstraint.resourcePool"),
        Fill("placementConstraint", {}, going_up=False),
    ),
)
