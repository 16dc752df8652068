"""What differs between the versions of the Metal3 kinds, written from v1beta1 to v1beta2.

Going down runs the same steps in reverse. A field that is not named passes through, but for
its zero: `metal3_zeros.py` says which of those are left out.
"""

from keelhook.conversion import metal3_zeros as zeros
from keelhook.conversion.declarations import Limit
from keelhook.conversion.shapes import flag, record, text, text_up_to
from keelhook.conversion.steps.base import Limited, Step
from keelhook.conversion.steps.exclusive import Added, AddedList, AddedMaps, Removed, Wrapper
from keelhook.conversion.steps.keyed import IndexesToList, MapToList, ValuesToList
from keelhook.conversion.steps.references import NameAndNamespace
from keelhook.conversion.steps.seconds import Seconds
from keelhook.conversion.steps.structure import Each, Move, Within
from keelhook.conversion.steps.values import (
    Fill,
    Int32,
    Negation,
    NewDefault,
    OmitBlank,
    Set,
    Unset,
)
from keelhook.conversion.table import Api, Table
from keelhook.objects.names import DNS_SUBDOMAIN, KIND

GROUP = "infrastructure.cluster.x-k8s.io"
API = Api("Metal3", GROUP, "v1beta1", "v1beta2", installable=True, zeros=zeros.RULE)

#: Most strings and lists of v1beta2 have these bounds.
USUAL = Limit(1, 512)
DNS_NAME = Limit(1, 253, DNS_SUBDOMAIN)
REQUIRED_SPEC = Limited("spec", Limit(required=True))


def texts(*paths: str) -> tuple[Step, ...]:
    """Strings that pass through, and that v1beta2 bounds."""
    return tuple(Limited(path, USUAL) for path in paths)


def keyed_list(
    name: str, key: str, *steps: Step, unique_by: str | None = None, limit: Limit = USUAL
) -> tuple[Step, ...]:
    """A list that v1beta2 keys, and does not allow to be empty. Notes are filed under `key`."""
    return (
        Limited(name, limit, unique_by=unique_by or key),
        Each(name, key, *steps),
    )


# Clusters and machines

PROVISIONING_STATUS = (
    Wrapper("deprecated", {}, {"v1beta1": {}}, in_new_version=True),
    Wrapper("initialization", in_new_version=True),
    Move("ready", to="initialization.provisioned"),
    Move("failureReason", to="deprecated.v1beta1.failureReason"),
    Move("failureMessage", to="deprecated.v1beta1.failureMessage"),
    # The old conditions make way before the new ones take their name.
    Move("conditions", to="deprecated.v1beta1.conditions"),
    Move("v1beta2.conditions", to="conditions"),
    Wrapper("v1beta2", {}, in_new_version=False),
)

TEMPLATE_METADATA = AddedMaps("metadata", "labels", "annotations")

FAILURE_DOMAINS = (
    MapToList("failureDomains").limited(Limit(1, 100)),
    Limited("failureDomains.*.name", Limit(1, 256)),
)

CLUSTER_SPEC = (
    Within(
        "controlPlaneEndpoint",
        Unset("host", required=True).limited(USUAL),
        Int32("port", required=True).limited(Limit(1, 65535)),
    ),
    Negation("noCloudProvider", of="cloudProviderEnabled"),
    *FAILURE_DOMAINS,
)

CLUSTER = Table(
    API,
    "Metal3Cluster",
    Within("spec", *CLUSTER_SPEC),
    Within("status", *PROVISIONING_STATUS, *FAILURE_DOMAINS),
    outline=zeros.CLUSTER,
    upstream_needs={"status.initialization.provisioned": flag},
)

CLUSTER_TEMPLATE = Table(
    API,
    "Metal3ClusterTemplate",
    REQUIRED_SPEC,
    Within("spec.template", TEMPLATE_METADATA, Within("spec", *CLUSTER_SPEC)),
    outline=zeros.CLUSTER_TEMPLATE,
    upstream_needs={},
)

#: By kind.
CLUSTER_SPEC_AT = {CLUSTER.kind: ("spec",), CLUSTER_TEMPLATE.kind: ("spec", "template", "spec")}

MACHINE_SPEC = (
    *texts("providerID"),
    Limited("failureDomain", Limit(1, 256)),
    OmitBlank("customDeploy", "method"),
    *texts("customDeploy.method"),
    Limited("image.url", Limit(1, 512, format="uri")),
    Limited(
        "image.checksum",
        Limit(0, 512),
        old_limit=Limit(required=True, advice='write "" if the image needs none'),
    ),
    OmitBlank("image", "url", "checksum", "checksumType", "format"),
    Within("image", Fill("checksum", "", needs_sibling="url"), Move("format", to="diskFormat")),
    NameAndNamespace("dataTemplate"),
    Within(
        "hostSelector",
        *keyed_list(
            "matchExpressions",
            "key",
            *texts("key", "values.*"),
            Set("values").limited(Limit(0, 512)),
        ),
    ),
)

MACHINE = Table(
    API,
    "Metal3Machine",
    Within("spec", *MACHINE_SPEC),
    Within(
        "status",
        *PROVISIONING_STATUS,
        Removed("phase", text),
        Added("failureDomain", text_up_to(256)),
        NameAndNamespace("renderedData"),
    ),
    outline=zeros.MACHINE,
    upstream_needs={"spec.image.checksum": text, "status.initialization.provisioned": flag},
)

# Admission judges the domain and the missing name, and says what is wrong with them.
MAPPING = record(
    failureDomain=text, dataTemplate=record(name=text_up_to(253), namespace=text_up_to(253))
)

MACHINE_TEMPLATE = Table(
    API,
    "Metal3MachineTemplate",
    REQUIRED_SPEC,
    Within(
        "spec",
        Within("template", TEMPLATE_METADATA, Within("spec", *MACHINE_SPEC)),
        AddedList("failureDomainDataTemplates", keyed_by="failureDomain", item=MAPPING),
    ),
    outline=zeros.MACHINE_TEMPLATE,
    upstream_needs={"spec.template.spec.image.checksum": text},
)

# Data

POOL_GROUP = "ipam.metal3.io"


def entries(name: str, *steps: Step) -> tuple[Step, ...]:
    return keyed_list(name, "key", *texts("key"), *steps)


def from_pool(what: str) -> tuple[Step, ...]:
    group = Unset("apiGroup", required=True, default=POOL_GROUP).limited(USUAL)
    kind = Unset("kind", required=True, default="IPPool").limited(USUAL)
    return (
        *entries(f"{what}FromIPPool", *texts("name"), group, kind),
        Move(f"{what}FromIPPool", to=f"{what}FromPool"),
    )


META_DATA = (
    *entries("strings", *texts("value")),
    *entries("objectNames"),
    *entries("namespaces"),
    *entries("fromLabels", *texts("label")),
    *entries("fromAnnotations", *texts("annotation")),
    *entries("fromHostInterfaces", *texts("interface"), Fill("fromBootMAC", False)),
    *entries(
        "indexes",
        Int32("offset").limited(Limit(0)),
        Int32("step", default=1).limited(Limit(1)),
        *texts("prefix", "suffix"),
    ),
    *from_pool("ipAddresses"),
    *from_pool("prefixes"),
    *from_pool("gateways"),
    *from_pool("dnsServers"),
)

LINK = (
    *texts("id", "macAddress.fromAnnotation.annotation"),
    Limited("name", Limit(1, 15)),
    Int32("mtu", default=1500).limited(Limit(1280, 9000)),
    Within("macAddress", *texts("string", "fromHostInterface")),
)

BOND = (
    *LINK,
    Set("bondLinks").limited(Limit(0, 512)),
    ValuesToList("parameters", no_value={}).limited(
        Limit(1, 512, required=True, advice="give the bond at least one")
    ),
    *texts("bondLinks.*", "parameters.*.name"),
    Limited("parameters.*.value", Limit(format="object")),
)

VLAN = (*LINK, *texts("vlanLink"), Int32("vlanID").limited(Limit(0, 4096)))

LINKS = (
    *keyed_list("ethernets", "id", *LINK, limit=Limit(1, 32)),
    *keyed_list("bonds", "id", *BOND),
    *keyed_list("vlans", "id", *VLAN, unique_by="vlanID"),
)

KIND_NAME = Limit(1, 63, KIND)

POOL_REFERENCE = (
    *texts("fromPoolAnnotation.annotation"),
    OmitBlank("fromPoolRef", "name", "kind", "apiGroup"),
    Within(
        "fromPoolRef",
        Limited("name", DNS_NAME),
        NewDefault("apiGroup", POOL_GROUP).limited(DNS_NAME),
        Unset("kind", required=True, default="IPPool").limited(KIND_NAME),
    ),
)

SERVICES = Within("services", Set("dns").limited(USUAL), *texts("dnsFromIPPool"))


def networks(name: str, *steps: Step, bits: int) -> tuple[Step, ...]:
    routes = keyed_list(
        "routes",
        "network",
        Int32("prefix").limited(Limit(0, bits)),
        Within("gateway", *texts("fromIPPool"), *POOL_REFERENCE),
        SERVICES,
    )
    return keyed_list(name, "id", *texts("id", "link"), *steps, *routes)


NETWORKS = (
    *networks("ipv4", *texts("ipAddressFromIPPool"), *POOL_REFERENCE, bits=32),
    *networks(
        "ipv6",
        Unset("ipAddressFromIPPool", required=True).limited(USUAL),
        *POOL_REFERENCE,
        bits=128,
    ),
    *networks("ipv4DHCP", bits=32),
    *networks("ipv6DHCP", bits=128),
    *networks("ipv6SLAAC", bits=128),
)

DATA_TEMPLATE = Table(
    API,
    "Metal3DataTemplate",
    Within(
        "spec",
        Removed("templateReference", text),
        Limited("clusterName", USUAL, old_limit=Limit(1, required=True)),
        Within("metaData", *META_DATA),
        Within("networkData", Within("links", *LINKS), Within("networks", *NETWORKS), SERVICES),
    ),
    Within("status", IndexesToList("indexes")),
    outline=zeros.DATA_TEMPLATE,
)

DATA = Table(
    API,
    "Metal3Data",
    Within(
        "spec",
        Removed("templateReference", text),
        NameAndNamespace("claim", required=True),
        NameAndNamespace("template", required=True),
        # CAPM3's data template controller crashes on a Metal3Data that has no index.
        Fill("index", 0),
        Int32("index").limited(Limit(0)),
    ),
    Within("status", Fill("ready", False)),
    outline=zeros.DATA,
)

DATA_CLAIM = Table(
    API,
    "Metal3DataClaim",
    Within("spec", NameAndNamespace("template", required=True)),
    Within("status", NameAndNamespace("renderedData")),
    outline=zeros.DATA_CLAIM,
)

# Remediation

STRATEGY = Within(
    "strategy",
    Int32("retryLimit", default=1).limited(Limit(1)),
    Seconds("timeout", "timeoutSeconds", default=600).limited(Limit(100)),
)

# In a template this block is a filler that goes once it is empty, before the zero rule runs.
REMEDIATION_STATUS = Within("status", Unset("phase"), Unset("retryCount", 0), Int32("retryCount"))

REMEDIATION = Table(
    API,
    "Metal3Remediation",
    Within("spec", STRATEGY),
    REMEDIATION_STATUS,
    outline=zeros.REMEDIATION,
)

REMEDIATION_TEMPLATE = Table(
    API,
    "Metal3RemediationTemplate",
    Within("spec.template.spec", STRATEGY),
    Within("status", REMEDIATION_STATUS, Unset("status", {}, required=True)),
    outline=zeros.REMEDIATION_TEMPLATE,
)

TABLES = (
    CLUSTER,
    CLUSTER_TEMPLATE,
    MACHINE,
    MACHINE_TEMPLATE,
    DATA_TEMPLATE,
    DATA,
    DATA_CLAIM,
    REMEDIATION,
    REMEDIATION_TEMPLATE,
)
