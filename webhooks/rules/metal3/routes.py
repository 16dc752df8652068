"""The routes and name servers of a Metal3DataTemplate, as cloud-init writes them on a host."""

import ipaddress
from collections.abc import Iterator

from keelhook.webhooks.model.checks import repeats
from keelhook.webhooks.model.faults import Fault, Mode, Reason
from keelhook.webhooks.model.rule import Context
from keelhook.webhooks.model.wording import quote
from keelhook.webhooks.rules.metal3.data_template import (
    DataTemplateSpec,
    Route,
    Services,
    StaticNetwork,
    data_template_rule,
    field_at,
)

_MOST_NAME_SERVERS = 3


def _destination(route: Route) -> ipaddress.IPv4Interface | ipaddress.IPv6Interface | None:
    """As CAPM3 renders it. None for a variable, and for what the schema refuses."""
    prefix = 0 if route.prefix is None else route.prefix
    try:
        return ipaddress.ip_interface((route.network, prefix)) if type(prefix) is int else None
    except ValueError:
        return None


def prefixes_fit_their_networks(spec: DataTemplateSpec, context: Context) -> Iterator[Fault]:
    """A route's `prefix` should cover every bit that is set in its `network`.

    CAPM3 renders a missing prefix as 0, and cloud-init writes the route as it is. The host then
    refuses it, or takes it for a wider one, such as the default route. Only `0.0.0.0` and `::`
    need no prefix.
    """
    for path, _, route in spec.routes:
        written = _destination(route)
        if written is None or written.ip == written.network.network_address:
            continue
        where, bits = field_at(path, "prefix"), int(written.ip)
        shortest = written.max_prefixlen - (bits & -bits).bit_length() + 1
        fix = f"give the network's prefix, which is at least {shortest}"
        if written.network.prefixlen == 0:
            # v1beta1 does not tell 0 from a missing prefix.
            message = f"with no prefix, or 0, this is a route to {quote(str(written))}; {fix}"
            reason = Reason.REQUIRED if route.prefix is None else Reason.INVALID
            yield Fault(where, message, reason, str(written))
        else:
            meant = f"or write the network as {quote(str(written.network.network_address))}"
            message = f"{route.prefix} is too short for {quote(route.network)}; {fix}, {meant}"
            yield Fault(where, message, value=str(written))


def links_have_one_default_route(spec: DataTemplateSpec, context: Context) -> Iterator[Fault]:
    """A link should have at most one default route for IPv4, and one for IPv6.

    With a second, cloud-init's sysconfig renderer fails and the host gets no network at all, or
    it keeps only the last.
    """
    if len(spec.routes) < 2:
        return
    defaults = [
        (path, network, written.version)
        for path, network, route in spec.routes
        if (written := _destination(route)) and not (int(written.ip) or written.network.prefixlen)
    ]
    exits = ((network.link, family) if network.link else None for _, network, family in defaults)
    for index, first in repeats(exits):
        path, network, family = defaults[index]
        message = (
            f"link {quote(network.link)} already has a default IPv{family} route in network "
            f"{quote(defaults[first][1].id)}; keep one"
        )
        yield Fault(field_at(path), message, Reason.DUPLICATE, network.link)


def routes_are_on_static_networks(spec: DataTemplateSpec, context: Context) -> Iterator[Fault]:
    """A DHCP or SLAAC network should have no `routes`.

    cloud-init's netplan renderer, which Ubuntu uses, drops them without a word. The other
    renderers keep them, so turn this rule off where no image uses netplan.
    """
    for path, network in spec.networks:
        if network.routes and not isinstance(network, StaticNetwork):
            fix = "have the DHCP server or the router announce them, or use a static network"
            message = f"under netplan, network {quote(network.id)} loses its routes; {fix}"
            yield Fault(field_at(path, "routes"), message, value=True)


def name_servers_reach_the_host(spec: DataTemplateSpec, context: Context) -> Iterator[Fault]:
    """Name servers should be in `networkData.services`, beside a static network.

    cloud-init 22.4 ignores the `services` of a route, which later releases read. Its netplan
    renderer gives name servers only to interfaces that have a static address, and its sysconfig
    renderer keeps only the first three.
    """
    if spec.network_data is None or context.request.partial:
        return
    shared = spec.network_data.services or Services()
    known = set(shared.dns)
    for path, _, route in spec.routes:
        own = route.services
        if own and (own.pool_name not in ("", shared.pool_name) or not known.issuperset(own.dns)):
            fix = "list them in networkData.services too"
            message = f"cloud-init 22.4 drops a route's name servers; {fix}"
            yield Fault(
                field_at(path, "services"), message, value=own.pool_name + " ".join(own.dns)
            )
    if len(known) > _MOST_NAME_SERVERS:
        message = f"under sysconfig, only {_MOST_NAME_SERVERS} of these are kept; remove the others"
        yield Fault(field_at(("networkData", "services", "dns")), message, Reason.TOO_MANY)
    all_dynamic = not any(isinstance(network, StaticNetwork) for _, network in spec.networks)
    if (known or shared.pool_name) and spec.networks and all_dynamic:
        fix = "have the DHCP server or the router announce them"
        message = f"under netplan, a host with no static network loses these name servers; {fix}"
        yield Fault(field_at(("networkData", "services")), message, value=True)


RULES = (
    data_template_rule("metal3-route-prefix", check=prefixes_fit_their_networks, mode=Mode.WARN),
    data_template_rule("metal3-default-routes", check=links_have_one_default_route, mode=Mode.WARN),
    data_template_rule("metal3-dhcp-routes", check=routes_are_on_static_networks, mode=Mode.WARN),
    data_template_rule("metal3-name-servers", check=name_servers_reach_the_host, mode=Mode.WARN),
)
