"""The zeros that CAPM3's converter leaves out going up. Its validators tell them from absent."""

from keelhook.conversion.zeros import ZeroOutline, ZeroRule

RULE = ZeroRule(
    kept=(
        # Pointers in both versions.
        "cloudProviderEnabled",
        "dataTemplate",
        "macAddress",
        "metaData",
        "networkData",
        "strategy",
        "userData",
        # Upstream leaves this out, and the schema's default puts it back.
        "nodeReuse",
        # Blocks that must be there. Where upstream leaves one out, its schema refuses the result.
        "gateway",
        "image",
        "spec",
        "status",
        "template",
    ),
    filled=("checksum", "fromBootMAC"),
    kept_if_emptied=("links", "networks", "services"),
)

# The outlines name the optional fields. One that v1beta1 requires, or that v1beta2 defaults to
# something else than zero, needs more than the rule, and has a step in its table.

_FAILURE_DOMAINS = {"failureDomains": [{"controlPlane": False, "attributes": {}}]}
_CLUSTER_SPEC = {"cloudProviderEnabled": False, "controlPlaneEndpoint": {}, **_FAILURE_DOMAINS}
CLUSTER: ZeroOutline = {"spec": _CLUSTER_SPEC, "status": _FAILURE_DOMAINS}
CLUSTER_TEMPLATE: ZeroOutline = {"spec": {"template": {"spec": _CLUSTER_SPEC}}}

_SECRET = {"name": "", "namespace": ""}
_MACHINE_SPEC = {
    "dataTemplate": {},
    "failureDomain": "",
    "hostSelector": {"matchExpressions": [], "matchLabels": {}},
    "image": {"checksum": "", "checksumType": "", "diskFormat": ""},
    "metaData": _SECRET,
    "networkData": _SECRET,
    "providerID": "",
    "userData": _SECRET,
}
MACHINE: ZeroOutline = {"spec": _MACHINE_SPEC, "status": {"addresses": []}}
MACHINE_TEMPLATE: ZeroOutline = {"spec": {"nodeReuse": False, "template": {"spec": _MACHINE_SPEC}}}

_META_DATA: ZeroOutline = {
    "dnsServersFromPool": [],
    "fromAnnotations": [],
    "fromHostInterfaces": [{"fromBootMAC": False, "interface": ""}],
    "fromLabels": [],
    "gatewaysFromPool": [],
    "indexes": [{"offset": 0, "prefix": "", "suffix": ""}],
    "ipAddressesFromPool": [],
    "namespaces": [],
    "objectNames": [],
    "prefixesFromPool": [],
    "strings": [],
}
_LINK = {"macAddress": {"fromHostInterface": "", "string": ""}, "name": ""}
_SERVICES = {"dns": [], "dnsFromIPPool": ""}
_ROUTE = {"gateway": {"fromIPPool": "", "string": ""}, "prefix": 0, "services": _SERVICES}
_NETWORK = {"routes": [_ROUTE]}
_NETWORK_DATA = {
    "links": {
        "bonds": [{**_LINK, "bondLinks": [], "bondXmitHashPolicy": ""}],
        "ethernets": [_LINK],
        "vlans": [_LINK],
    },
    "networks": {
        "ipv4": [{**_NETWORK, "ipAddressFromIPPool": ""}],
        "ipv4DHCP": [_NETWORK],
        "ipv6": [_NETWORK],
        "ipv6DHCP": [_NETWORK],
        "ipv6SLAAC": [_NETWORK],
    },
    "services": _SERVICES,
}
DATA_TEMPLATE: ZeroOutline = {"spec": {"metaData": _META_DATA, "networkData": _NETWORK_DATA}}

DATA_CLAIM: ZeroOutline = {"status": {"errorMessage": ""}}
DATA: ZeroOutline = {"spec": {"metaData": _SECRET, "networkData": _SECRET}, **DATA_CLAIM}

REMEDIATION: ZeroOutline = {"spec": {"strategy": {"type": ""}}}
REMEDIATION_TEMPLATE: ZeroOutline = {"spec": {"template": REMEDIATION}}
