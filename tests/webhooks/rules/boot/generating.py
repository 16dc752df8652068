"""Seeded v1beta1 `networkData` that the schema accepts: mostly sound, with a slip here and there.

Each value is used once in a template, so that its absence from cloud-init's files shows a loss.
Only the host knows which card has a literal MAC address, so no rule can tell that card's name.
Hence a template spells each card in one way, and gives the card with a long name by that name.
"""

import itertools
import random

from tests.webhooks.rules.boot.capm3 import CARDS, NETWORK_TYPES

_SLIP = 0.035
_OPTIONS = (
    *("ad_select", "arp_interval", "arp_ip_target", "arp_validate", "downdelay", "fail_over_mac"),
    *("lacp_rate", "miimon", "min_links", "num_grat_arp", "primary", "primary_reselect", "updelay"),
)
_OTHER_OPTIONS = ("mii_mon", "lacp-rate", "use_carrier", "all_slaves_active", "resend_igmp")


class Generator:
    def __init__(self, seed):
        self._random = random.Random(seed)
        self._numbers = itertools.count(101)
        self._pools = {4: [], 6: []}
        self._with_default = set()
        self._by_address = {card for card in CARDS if len(card) < 8 and self._chance(0.25)}

    def network_data(self):
        cards = self._random.sample([*CARDS], self._random.randint(1, 4))
        ethernets = [self._ethernet(cards[0] if self._slips() else card) for card in cards]
        free, bonds = [*ethernets], []
        while free and self._chance(0.4):
            members = [free.pop() for _ in range(min(2, len(free)))]
            bonds.append(self._bond(members + (ethernets[-1:] if self._slips(4) else [])))
        carriers, vlans = [*free, *bonds], []
        while self._chance(0.45):
            parents = vlans if vlans and self._slips(5) else carriers
            vlans.append(self._vlan(self._random.choice(parents)))
        networks = {}
        for _ in range(self._random.randint(1, 4)):
            [kind] = self._random.choices([*NETWORK_TYPES], [8, 4, 2, 1, 1])
            link = self._random.choice(ethernets if self._slips() else [*carriers, *vlans])
            networks.setdefault(kind, []).append(self._network(kind, self._id_of(link)))
        links = {"ethernets": ethernets, "bonds": bonds, "vlans": vlans}
        services = {"services": self._services(4)} if self._chance(0.5) else {}
        return {"links": {k: v for k, v in links.items() if v}, "networks": networks, **services}

    def _chance(self, share):
        return self._random.random() < share

    def _slips(self, times=1):
        return self._chance(_SLIP * times)

    def _id_of(self, link):
        return "nowhere" if self._slips(0.3) else link["id"]

    def _link(self, mac):
        number = next(self._numbers)
        link = {"id": f"l{number}", "macAddress": mac}
        if self._chance(0.3):
            link["name"] = f"a-very-long-name{number}" if self._slips(2) else f"if{number}"
            link["id"] = self._random.choice([link["id"], link["name"]])
        return link | ({"mtu": 8000 + number} if self._chance(0.3) else {})

    def _ethernet(self, card):
        mac = {"fromHostInterface": card}
        if card in self._by_address:
            address = self._random.choice([CARDS[card], CARDS[card].upper()])
            mac = {"string": address.replace(":", "-") if self._slips(3) else address}
        return self._link(mac) | {"type": self._random.choice(["phy", "phy", "vif", "bridge"])}

    def _bond(self, members):
        bond = self._link(members[0]["macAddress"]) | {"bondMode": "802.3ad"}
        if not self._slips():
            bond["bondLinks"] = [*dict.fromkeys(map(self._id_of, members))]
        if self._chance(0.5):
            bond["bondXmitHashPolicy"] = "layer3+4"
        names = self._random.sample(_OTHER_OPTIONS if self._slips(3) else _OPTIONS, 2)
        return bond | {"parameters": {name: 7000 + next(self._numbers) for name in names}}

    def _vlan(self, parent):
        tagging = {"vlanLink": self._id_of(parent), "vlanID": 3000 + next(self._numbers)}
        return self._link(parent["macAddress"]) | tagging

    def _new_pool(self, family):
        return f"v{family}-{next(self._numbers)}"

    def _address(self, family):
        number = next(self._numbers)
        return f"192.0.2.{number}" if family == 4 else f"2001:db8::{number}"

    def _network(self, kind, link):
        family, is_static = int(kind[3]), kind in ("ipv4", "ipv6")
        network = {"id": f"net{next(self._numbers)}", "link": link}
        if is_static:
            pools = self._pools[family]
            pools.append(pools[0] if pools and self._slips(2) else self._new_pool(family))
            spellings = [{"ipAddressFromIPPool": pools[-1]}, {"fromPoolRef": {"name": pools[-1]}}]
            network |= self._random.choice(spellings)
        if self._chance(0.7 if is_static else 0.2):
            routes = (self._route(family, link) for _ in range(self._random.randint(1, 2)))
            network["routes"] = [*{route["network"]: route for route in routes}.values()]
        return network

    def _route(self, family, link):
        gateways = [{"string": self._address(family)}, {"fromIPPool": self._new_pool(family)}]
        route = {"gateway": self._random.choice(gateways)}
        if self._chance(0.4) and ((family, link) not in self._with_default or self._slips(10)):
            self._with_default.add((family, link))
            route["network"] = "0.0.0.0" if family == 4 else self._random.choice(["::", "0::0"])
            route |= self._random.choice([{}, {"prefix": 0}])
        else:
            number = next(self._numbers)
            route["network"] = f"10.1.{number}.0" if family == 4 else f"fd00:b:{number}::"
            sound = {"prefix": 24 if family == 4 else 48}
            route |= self._random.choice([{}, {"prefix": 8}]) if self._slips() else sound
        return route | ({"services": self._services(family)} if self._slips() else {})

    def _services(self, family):
        if self._chance(0.3):
            return {"dnsFromIPPool": self._new_pool(family)}
        return {"dns": [self._address(family) for _ in range(4 if self._slips(2) else 2)]}
