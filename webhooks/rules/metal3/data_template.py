"""The view of a Metal3DataTemplate's spec. Its rules share it, so that it is read only once."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

import pydantic

from keelhook.conversion.metal3 import POOL_GROUP
from keelhook.objects.fields import SPEC, Field
from keelhook.webhooks.model.kinds import METAL3_DATA_TEMPLATE
from keelhook.webhooks.model.rule import Rule, Target
from keelhook.webhooks.model.views import View

DATA_TEMPLATE_SPEC = (Target(METAL3_DATA_TEMPLATE, SPEC),)
#: A kind of pool is written with its group.
METAL3_POOL = f"IPPool.{POOL_GROUP}"

Item = TypeVar("Item")

#: A path from the spec. Making a Field costs more, so that is left until there is a fault.
KeyedPath = tuple[str | tuple[int, str], ...]


def field_at(path: KeyedPath, *below: str) -> Field:
    where = Field()
    for part in (*path, *below):
        where = where / part if isinstance(part, str) else where.item(*part)
    return where


class PoolUse(NamedTuple):
    """One place that makes CAPM3 claim an address."""

    #: Of the pool's name.
    path: KeyedPath
    name: str
    kind: str = METAL3_POOL

    @property
    def kind_is_ignored(self) -> bool:
        """From 1.13 on, CAPM3 takes every pool in `metaData` for a Metal3 IPPool."""
        return self.kind != METAL3_POOL and self.path[0] == "metaData"


class AnnotationSource(View):
    object: str = ""
    annotation: str = ""


class MacAddress(View):
    string: str = ""
    from_host_interface: str = ""
    from_annotation: AnnotationSource | None = None

    @property
    def sources(self) -> list[str]:
        """The fields that are set, in the order in which CAPM3 tries them."""
        annotation = self.from_annotation
        given = {
            "string": self.string,
            "fromHostInterface": self.from_host_interface,
            "fromAnnotation": annotation and (annotation.object or annotation.annotation),
        }
        return [name for name, value in given.items() if value]


class BondParameter(View):
    name: str = ""


class Link(View):
    id: str = ""
    name: str = ""
    mac_address: MacAddress | None = None


class Bond(Link):
    # Lists here come from a factory, since pydantic would deep-copy a default at every use.
    bond_links: list[str] = pydantic.Field(default_factory=list)
    parameters: list[BondParameter] = pydantic.Field(default_factory=list)


class Vlan(Link):
    vlan_link: str = ""
    #: As written, so that a ${VARIABLE} does not read as absent. The schema judges its type.
    vlan_id: Any = pydantic.Field(default=None, alias="vlanID")


class Links(View):
    ethernets: list[Link] = pydantic.Field(default_factory=list)
    bonds: list[Bond] = pydantic.Field(default_factory=list)
    vlans: list[Vlan] = pydantic.Field(default_factory=list)


class PoolReference(View):
    name: str = ""
    api_group: str = ""
    kind: str = ""

    def use_at(self, path: KeyedPath) -> PoolUse:
        kind = f"{self.kind or 'IPPool'}.{self.api_group or POOL_GROUP}"
        return PoolUse((*path, "name"), self.name, kind)


class Gateway(View):
    pool_name: str = pydantic.Field(default="", alias="fromIPPool")
    from_pool_ref: PoolReference | None = None


class Services(View):
    dns: list[str] = pydantic.Field(default_factory=list)
    pool_name: str = pydantic.Field(default="", alias="dnsFromIPPool")


class Route(View):
    network: str = ""
    #: As written, like a VLAN's number.
    prefix: Any = None
    gateway: Gateway | None = None
    services: Services | None = None


class Network(View):
    id: str = ""
    link: str = ""
    routes: list[Route] = pydantic.Field(default_factory=list)


class StaticNetwork(Network):
    pool_name: str = pydantic.Field(default="", alias="ipAddressFromIPPool")
    from_pool_ref: PoolReference | None = None
    from_pool_annotation: AnnotationSource | None = None

    @property
    def has_pool(self) -> bool:
        reference, annotation = self.from_pool_ref, self.from_pool_annotation
        return bool(
            self.pool_name or (reference and reference.name) or (annotation and annotation.object)
        )


class Networks(View):
    ipv4: list[StaticNetwork] = pydantic.Field(default_factory=list)
    ipv6: list[StaticNetwork] = pydantic.Field(default_factory=list)
    ipv4_dhcp: list[Network] = pydantic.Field(default_factory=list, alias="ipv4DHCP")
    ipv6_dhcp: list[Network] = pydantic.Field(default_factory=list, alias="ipv6DHCP")
    ipv6_slaac: list[Network] = pydantic.Field(default_factory=list, alias="ipv6SLAAC")


class NetworkData(View):
    links: Links | None = None
    networks: Networks | None = None
    services: Services | None = None


class PoolEntry(PoolReference):
    key: str = ""


class HostInterface(View):
    key: str = ""
    interface: str = ""
    from_boot_mac: bool = pydantic.Field(default=False, alias="fromBootMAC")


class MetaData(View):
    from_host_interfaces: list[HostInterface] = pydantic.Field(default_factory=list)
    ip_addresses_from_pool: list[PoolEntry] = pydantic.Field(default_factory=list)
    prefixes_from_pool: list[PoolEntry] = pydantic.Field(default_factory=list)
    gateways_from_pool: list[PoolEntry] = pydantic.Field(default_factory=list)
    dns_servers_from_pool: list[PoolEntry] = pydantic.Field(default_factory=list)


def _located(
    holder: KeyedPath, lists: Mapping[str, Sequence[Item]], key: Callable[[Item], str]
) -> list[tuple[KeyedPath, Item]]:
    return [
        ((*holder, name, (index, key(item))), item)
        for name, items in lists.items()
        if items
        for index, item in enumerate(items)
    ]


class DataTemplateSpec(View):
    meta_data: MetaData | None = None
    network_data: NetworkData | None = None

    @cached_property
    def links(self) -> list[tuple[KeyedPath, Link]]:
        if not (links := self.network_data and self.network_data.links):
            return []
        lists: dict[str, Sequence[Link]] = {
            "ethernets": links.ethernets,
            "bonds": links.bonds,
            "vlans": links.vlans,
        }
        return _located(("networkData", "links"), lists, attrgetter("id"))

    @cached_property
    def networks(self) -> list[tuple[KeyedPath, Network]]:
        if not (networks := self.network_data and self.network_data.networks):
            return []
        lists: dict[str, Sequence[Network]] = {
            "ipv4": networks.ipv4,
            "ipv6": networks.ipv6,
            "ipv4DHCP": networks.ipv4_dhcp,
            "ipv6DHCP": networks.ipv6_dhcp,
            "ipv6SLAAC": networks.ipv6_slaac,
        }
        return _located(("networkData", "networks"), lists, attrgetter("id"))

    @cached_property
    def routes(self) -> list[tuple[KeyedPath, Network, Route]]:
        return [
            ((*path, "routes", (index, route.network)), network, route)
            for path, network in self.networks
            for index, route in enumerate(network.routes)
        ]

    @cached_property
    def pool_uses(self) -> list[PoolUse]:
        """In CAPM3's own order. A pool that an annotation names is not known before the host."""
        return [*self._pools_of_meta_data(), *self._pools_of_networks()]

    def _pools_of_meta_data(self) -> Iterator[PoolUse]:
        if meta_data := self.meta_data:
            lists = {
                "ipAddressesFromPool": meta_data.ip_addresses_from_pool,
                "prefixesFromPool": meta_data.prefixes_from_pool,
                "gatewaysFromPool": meta_data.gateways_from_pool,
                "dnsServersFromPool": meta_data.dns_servers_from_pool,
            }
            for path, entry in _located(("metaData",), lists, attrgetter("key")):
                yield entry.use_at(path)

    def _pools_of_networks(self) -> Iterator[PoolUse]:
        for path, network in self.networks:
            if isinstance(network, StaticNetwork):
                yield from _reference_or_name(path, network, "ipAddressFromIPPool")
            for index, route in enumerate(network.routes):
                at = (*path, "routes", (index, route.network))
                if route.gateway:
                    yield from _reference_or_name((*at, "gateway"), route.gateway, "fromIPPool")
                if route.services and route.services.pool_name:
                    yield PoolUse((*at, "services", "dnsFromIPPool"), route.services.pool_name)
        services = self.network_data and self.network_data.services
        if services and services.pool_name:
            yield PoolUse(("networkData", "services", "dnsFromIPPool"), services.pool_name)


data_template_rule = partial(Rule, view=DataTemplateSpec, targets=DATA_TEMPLATE_SPEC)


def _reference_or_name(
    path: KeyedPath, holder: StaticNetwork | Gateway, name_field: str
) -> tuple[PoolUse, ...]:
    """Beside a reference, CAPM3 never looks at the plain name."""
    if holder.from_pool_ref and holder.from_pool_ref.name:
        return (holder.from_pool_ref.use_at((*path, "fromPoolRef")),)
    return (PoolUse((*path, name_field), holder.pool_name),) if holder.pool_name else ()
