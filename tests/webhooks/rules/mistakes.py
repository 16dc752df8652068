"""Each kind of mistake, in every version and field that can hold it, for real servers too."""

import copy
from typing import NamedTuple

from tests.webhooks.rules.objects import IMAGE, manifest

VERSIONS = ("v1beta1", "v1beta2")
MACHINES = ("Metal3Machine", "Metal3MachineTemplate")
CLUSTERS = ("Metal3Cluster", "Metal3ClusterTemplate")
MAC = {"fromHostInterface": "eno1"}
METAL3_POOL = {"apiGroup": "ipam.metal3.io", "kind": "IPPool"}
OTHER_POOL = {"apiGroup": "ipam.cluster.x-k8s.io", "kind": "InClusterIPPool"}
FAMILIES = ("ipv4", "ipv6", "ipv4DHCP", "ipv6DHCP", "ipv6SLAAC")
POOL_LISTS = ("ipAddresses", "prefixes", "gateways", "dnsServers")
LINKS = {
    "ethernets": {"id": "nic0", "type": "phy", "macAddress": MAC},
    "bonds": {"id": "bond0", "bondMode": "802.3ad", "bondLinks": ["nic0"], "macAddress": MAC},
    "vlans": {"id": "vlan7", "vlanID": 7, "vlanLink": "bond0", "macAddress": MAC},
}

#: Some of the places that can name a pool draw a warning of their own, whichever pool it is.
IN_ANY_PLACE = dict.fromkeys(
    ("metal3-dhcp-routes", "metal3-metadata-unrendered", "metal3-name-servers"), "off"
)


class Mistake(NamedTuple):
    rule: str
    field: str
    faulty: dict
    #: The same object without the mistake.
    sound: dict

    def __str__(self):
        return f"{self.faulty['kind']} {self.faulty['apiVersion'][-7:]} {self.rule} {self.field}"


def parameters(version, *names):
    """v1beta2 takes only mappings as values."""
    if version == "v1beta1":
        return {name: {"value": 1} for name in names}
    return [{"name": name, "value": {"value": 1}} for name in names]


def pool_list(version, what="ipAddresses"):
    return f"{what}From{'IP' if version == 'v1beta1' else ''}Pool"


def data_template(version="v1beta2", *, meta_data=None, networks=None, services=None, **changes):
    """With one link of each type. `changes` holds fields for a link, by the name of its list."""
    links = {name: [copy.deepcopy(link)] for name, link in LINKS.items()}
    links["bonds"][0]["parameters"] = parameters(version, "miimon")
    for name, fields in changes.items():
        links[name][0] |= fields
    network_data = {"links": links, "networks": networks or {}, "services": services or {}}
    spec = {"clusterName": "shop", "metaData": meta_data or {}, "networkData": network_data}
    return manifest("Metal3DataTemplate", spec, version=version)


def network(family, *, route=None, **fields):
    item = {"id": "net", "link": "bond0", **fields}
    if family in ("ipv4", "ipv6"):
        item.setdefault("ipAddressFromIPPool", "nodes")
    if route:
        item["routes"] = [{"network": "0.0.0.0" if "4" in family else "::", **route}]
        item["routes"][0].setdefault("gateway", {"fromIPPool": "nodes"})
    return {family: [item]}


def pool_places(version, name):
    """By field: a data template that names an IPPool there."""
    for what in POOL_LISTS:
        field = pool_list(version, what)
        entries = {field: [{"key": "k", "name": name, **METAL3_POOL}]}
        yield f"spec.metaData.{field}[0].name", data_template(version, meta_data=entries)
    for family in FAMILIES:
        places = {
            "routes[0].gateway.fromIPPool": {"route": {"gateway": {"fromIPPool": name}}},
            "routes[0].services.dnsFromIPPool": {"route": {"services": {"dnsFromIPPool": name}}},
        }
        if family in ("ipv4", "ipv6"):
            places["ipAddressFromIPPool"] = {"ipAddressFromIPPool": name}
        for field, fields in places.items():
            obj = data_template(version, networks=network(family, **fields))
            yield f"spec.networkData.networks.{family}[0].{field}", obj
    obj = data_template(version, services={"dnsFromIPPool": name})
    yield "spec.networkData.services.dnsFromIPPool", obj


def spec_path(kind):
    return "spec.template.spec" if kind.endswith("Template") else "spec"


def machine(kind="Metal3Machine", version="v1beta2", **spec):
    return manifest(kind, {"image": IMAGE, **spec}, version=version)


def selecting(key, operator, *values):
    return {"matchExpressions": [{"key": key, "operator": operator, "values": [*values]}]}


def cluster(kind="Metal3Cluster", version="v1beta2", host="192.0.2.1", domain="rack-1"):
    domains = {domain: {}} if version == "v1beta1" else [{"name": domain}]
    spec = {"controlPlaneEndpoint": {"host": host, "port": 6443}, "failureDomains": domains}
    return manifest(kind, spec, version=version)


def remediation(kind, timeout):
    strategy = {"type": "Reboot", "retryLimit": 1, "timeout": timeout}
    return manifest(kind, {"strategy": strategy}, version="v1beta1")


def _in_data_templates(version):
    sound = data_template(version)
    for name in LINKS:
        at = f"spec.networkData.links.{name}[0].macAddress"
        for field, mac in ((at, {}), (f"{at}.string", {"string": "5254.00ab.cdef"})):
            faulty = data_template(version, **{name: {"macAddress": mac}})
            yield Mistake("metal3-link-mac", field, faulty, sound)
    for name in ("mode", "xmit_hash_policy", "links"):
        field = "spec.networkData.links.bonds[0].parameters"
        field += f".{name}" if version == "v1beta1" else "[0].name"
        faulty = data_template(version, bonds={"parameters": parameters(version, name)})
        yield Mistake("metal3-bond-parameter", field, faulty, sound)
    well_named = dict(pool_places(version, "nodes"))
    for field, faulty in pool_places(version, "shared/nodes"):
        yield Mistake("metal3-pool-name", field, faulty, well_named[field])
    for family in ("ipv4", "ipv6"):
        faulty, sound = (
            data_template(
                version,
                networks=network(family, fromPoolRef={"name": "nodes", **OTHER_POOL}),
                services={"dnsFromIPPool": name},
            )
            for name in ("nodes", "dns")
        )
        yield Mistake("metal3-pool-kind", "spec.networkData.services.dnsFromIPPool", faulty, sound)


def _in_machines(kind, version):
    sound = machine(kind, version, hostSelector=selecting("gpu", "!"))
    for field, selector in {
        "matchExpressions[0].operator": selecting("gpu", "DoesNotExist"),
        "matchExpressions[0].key": selecting("has gpu", "exists"),
        "matchExpressions[0].values": selecting("gpu", "=", "a", "b"),
        "matchExpressions[0].values[0]": selecting("gpu", "in", "a b"),
        "matchLabels.rack": {"matchLabels": {"rack": "Rack 1"}},
    }.items():
        faulty = machine(kind, version, hostSelector=selector)
        yield Mistake(
            "metal3-host-selector", f"{spec_path(kind)}.hostSelector.{field}", faulty, sound
        )


def _in_clusters(kind, version):
    at, sound = spec_path(kind), cluster(kind, version)
    faulty = cluster(kind, version, host="https://api.test")
    yield Mistake("metal3-endpoint-host", f"{at}.controlPlaneEndpoint.host", faulty, sound)
    field = f"{at}.failureDomains" + (".Rack 1" if version == "v1beta1" else "[0].name")
    yield Mistake("metal3-cluster-domains", field, cluster(kind, version, domain="Rack 1"), sound)


def denied_mistakes():
    for version in VERSIONS:
        yield from _in_data_templates(version)
        for kind in MACHINES:
            yield from _in_machines(kind, version)
        for kind in CLUSTERS:
            yield from _in_clusters(kind, version)
    for kind in ("Metal3Remediation", "Metal3RemediationTemplate"):
        faulty, sound = remediation(kind, "500ms"), remediation(kind, "100500ms")
        yield Mistake("metal3-remediation", f"{spec_path(kind)}.strategy.timeout", faulty, sound)
