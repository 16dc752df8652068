"""A v1beta1 data template's `networkData`, rendered for one host the way CAPM3 1.13 does it."""

import ipaddress

#: The host's cards by name.
CARDS = {
    name: f"02:00:00:00:0a:0{number}"
    for number, name in enumerate(["eno1", "eno2", "eno3", "ens1f0", "enp175s0f1np1"])
}
NETWORK_TYPES = {
    "ipv4": "ipv4",
    "ipv6": "ipv6",
    "ipv4DHCP": "ipv4_dhcp",
    "ipv6DHCP": "ipv6_dhcp",
    "ipv6SLAAC": "ipv6_slaac",
}


def lease(pool):
    """The one address that a machine gets from a pool named like `v4-7`, and what comes with it."""
    family, number = pool.split("-")
    stem, prefix = (f"172.16.{number}.", 24) if family == "v4" else (f"fd00:a:{number}::", 64)
    return {"address": f"{stem}10", "prefix": prefix, "gateway": f"{stem}1", "dns": f"{stem}53"}


def render(network_data):
    links, networks = network_data["links"], network_data["networks"]
    return {
        "links": [
            *map(_bond, links.get("bonds", ())),
            *map(_ethernet, links.get("ethernets", ())),
            *map(_vlan, links.get("vlans", ())),
        ],
        "networks": [
            _network(kind, network) for kind in NETWORK_TYPES for network in networks.get(kind, ())
        ],
        "services": _services(network_data.get("services", {})),
    }


def _link(link, link_type, mac_key):
    mac = link["macAddress"]
    return {
        "type": link_type,
        "id": link["id"],
        "mtu": link.get("mtu", 1500),
        mac_key: mac.get("string") or CARDS[mac["fromHostInterface"]],
        **({"name": link["name"]} if "name" in link else {}),
    }


def _ethernet(link):
    return _link(link, link["type"], "ethernet_mac_address")


def _bond(link):
    return _link(link, "bond", "ethernet_mac_address") | {
        "bond_mode": link["bondMode"],
        "bond_xmit_hash_policy": link.get("bondXmitHashPolicy", ""),
        "bond_links": link.get("bondLinks"),
        **{f"bond_{name}": value for name, value in link.get("parameters", {}).items()},
    }


def _vlan(link):
    tagging = {"vlan_link": link["vlanLink"], "vlan_id": link["vlanID"]}
    return _link(link, "vlan", "vlan_mac_address") | tagging


def _network(kind, network):
    rendered = {
        "type": NETWORK_TYPES[kind],
        "id": network["id"],
        "link": network["link"],
        "routes": [*map(_route, network.get("routes", ()))],
    }
    if pool := network.get("ipAddressFromIPPool") or network.get("fromPoolRef", {}).get("name"):
        address, prefix = lease(pool)["address"], lease(pool)["prefix"]
        rendered |= {"ip_address": address, "netmask": _mask(address, prefix)}
    return rendered


def _route(route):
    gateway = route["gateway"]
    return {
        "network": route["network"],
        "netmask": _mask(route["network"], route.get("prefix", 0)),
        "gateway": gateway.get("string") or lease(gateway["fromIPPool"])["gateway"],
        "services": _services(route.get("services", {})),
    }


def _services(services):
    pooled = [lease(services["dnsFromIPPool"])["dns"]] if "dnsFromIPPool" in services else []
    return [{"type": "dns", "address": each} for each in (*services.get("dns", ()), *pooled)]


def _mask(address, prefix):
    return str(ipaddress.ip_interface((address, prefix)).netmask)
