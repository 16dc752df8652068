"""What a host would lack, read from cloud-init's own output and from nothing of Keelhook's."""

import ipaddress
import re
from collections import Counter

RENDERERS = ("sysconfig", "netplan", "network-manager")
_STATIC = ("ipv4", "ipv6")
_DYNAMIC = {
    "ipv4_dhcp": r"BOOTPROTO=dhcp|dhcp4: true|\[ipv4\]\nmethod=auto",
    "ipv6_dhcp": r"DHCPV6C=yes|dhcp6: true|\[ipv6\]\nmethod=auto",
    "ipv6_slaac": r"IPV6_AUTOCONF=yes|dhcp6: true|\[ipv6\]\nmethod=auto",
}


def losses(network_data, outcome):
    """Pairs of who loses something, and what."""
    if "error" in outcome["converter"]:
        return {("converter", "refusal")}
    interfaces = [each for each in outcome["converter"]["result"]["config"] if "name" in each]
    found = {("converter", what) for what in _unworkable(interfaces)}
    for renderer in RENDERERS:
        if "error" in outcome[renderer]:
            found.add((renderer, "refusal"))
            continue
        files = outcome[renderer]["result"]
        # Some renderers write a comment about what they leave out.
        text = re.sub(r"(?m)^[#;].*", "", "\n".join([*files, *files.values()]))
        found |= {
            (renderer, what)
            for what, value in _values(network_data)
            if not re.search(rf"(?<![0-9a-f]){re.escape(str(value))}(?![0-9])", text)
        }
        found |= {
            (renderer, "dynamic address")
            for network in network_data["networks"]
            if network["type"] not in _STATIC and not re.search(_DYNAMIC[network["type"]], text)
        }
    return found


def _values(network_data):
    """Each value that the files should hold, and what it is."""
    for link in network_data["links"]:
        kind = link["type"] if link["type"] in ("bond", "vlan") else "ethernet"
        for key, value in link.items():
            if key in ("name", "mtu", "vlan_id", "bond_mode", "bond_xmit_hash_policy"):
                yield f"{kind} {key.removeprefix(f'{kind}_')}", value
            elif key.startswith("bond_") and key != "bond_links":
                yield "bond parameter", value
    for network in network_data["networks"]:
        kind = "static" if network["type"] in _STATIC else "dynamic"
        if kind == "static":
            yield "address", network["ip_address"]
        for route in network["routes"]:
            yield f"{kind} route", route["gateway"]
            yield from (("route's name server", each["address"]) for each in route["services"])
    for number, service in enumerate(network_data["services"]):
        yield "name server" if number < 3 else "fourth name server", service["address"]


def _unworkable(interfaces):
    """What the converter passes on, and Linux cannot do as it was meant."""
    names = [each["name"] for each in interfaces]
    subnets = [subnet for each in interfaces for subnet in each["subnets"]]
    if any(len(name) > 15 for name in names):
        yield "long name"
    cards = [each["mac_address"] for each in interfaces if each["type"] == "physical"]
    if _repeats(names) or _repeats(cards):
        yield "card used twice"
    if any("-" in card for card in cards):
        yield "malformed MAC address"
    if any(each["vlan_link"] not in names for each in interfaces if each["type"] == "vlan"):
        yield "missing parent"
    members = [member for each in interfaces for member in each.get("bond_interfaces", ())]
    if _repeats(members):
        yield "member of two bonds"
    if any(each["subnets"] for each in interfaces if each["name"] in members):
        yield "network on a member"
    if _repeats(subnet["address"] for subnet in subnets if "address" in subnet):
        yield "address used twice"
    for interface in interfaces:
        routes = [route for subnet in interface["subnets"] for route in subnet.get("routes", ())]
        pairs = [
            [ipaddress.ip_address(route[key]) for key in ("network", "netmask")] for route in routes
        ]
        if any(int(network) & ~int(mask) for network, mask in pairs):
            yield "route wider than its network"
        if _repeats(mask.version for network, mask in pairs if not int(network) | int(mask)):
            yield "two default routes"


def _repeats(values):
    return any(count > 1 for count in Counter(values).values())
