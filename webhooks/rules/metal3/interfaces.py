"""The interfaces that cloud-init makes of a Metal3DataTemplate's links."""

from collections.abc import Iterator
from itertools import count

from keelhook.objects.variables import holds_variable
from keelhook.webhooks.model.checks import repeats
from keelhook.webhooks.model.faults import Fault, Mode, Reason
from keelhook.webhooks.model.rule import Context
from keelhook.webhooks.model.wording import quote
from keelhook.webhooks.rules.metal3.data_template import (
    Bond,
    DataTemplateSpec,
    KeyedPath,
    Link,
    Vlan,
    data_template_rule,
    field_at,
)

_LONGEST_NAME = 15
_TOO_LONG = f"Linux allows {_LONGEST_NAME} characters"


def _card_name(link: Link) -> str:
    """The host's name for the card, or "" where the link gives only a MAC address."""
    mac = link.mac_address
    return mac.from_host_interface if mac and not mac.string else ""


def _ethernets(spec: DataTemplateSpec) -> list[tuple[KeyedPath, Link]]:
    return [(path, link) for path, link in spec.links if not isinstance(link, Bond | Vlan)]


def _interface_names(spec: DataTemplateSpec) -> dict[str, list[str]]:
    """By id, each name that a link may get. cloud-init 22.4 numbers bonds, whatever their name."""
    names: dict[str, list[str]] = {}
    numbers = count()
    for _, link in spec.links:
        if isinstance(link, Bond):
            found = [f"bond{next(numbers)}", link.name]
        elif isinstance(link, Vlan):
            # This is what a VLAN on top of it is given as its parent, with the id and not the name.
            found = [f"{link.vlan_link}.{link.vlan_id}"]
        else:
            found = [link.name or _card_name(link)]
        names[link.id] = [*filter(None, found)]
    return names


def interface_names_fit(spec: DataTemplateSpec, context: Context) -> Iterator[Fault]:
    """The name that a link gets on the host should have at most 15 characters.

    Linux refuses a longer one. cloud-init names a VLAN for its parent and its number, as in
    `eno1.210`, and ignores the VLAN's own `name` and `id`. An Ethernet link has its `name`, or else
    the host's name for the card, which is known only from `fromHostInterface`.
    """
    names: dict[str, list[str]] = {}
    for path, link in spec.links:
        if not isinstance(link, Vlan):
            if len(link.name.encode()) > _LONGEST_NAME:
                message = f"{quote(link.name)} is too long, since {_TOO_LONG}; shorten it"
                yield Fault(field_at(path, "name"), message, Reason.TOO_LONG)
        elif link.vlan_id is not None and not context.request.partial:
            names = names or _interface_names(spec)
            parent = max(names.get(link.vlan_link, ()), key=len, default="")
            name = f"{parent}.{link.vlan_id}"
            if parent and len(name.encode()) > _LONGEST_NAME:
                fix = f"give link {quote(link.vlan_link)} a shorter name"
                message = f"cloud-init names this VLAN {quote(name)}, but {_TOO_LONG}; {fix}"
                yield Fault(field_at(path), message, Reason.TOO_LONG, name)


def stacked_vlans_find_their_parent(spec: DataTemplateSpec, context: Context) -> Iterator[Fault]:
    """Under a VLAN on a VLAN, the bottom link's `id` should be its name on the host.

    cloud-init looks for the outer VLAN under that link's `id`, though it has created it under the
    link's name. Where the two differ, the inner VLAN never comes up.
    """
    vlans = {link.id: link for _, link in spec.links if isinstance(link, Vlan)}
    if len(vlans) < 2 or context.request.partial:
        return
    names = _interface_names(spec)
    for path, link in spec.links:
        outer = vlans.get(link.vlan_link) if isinstance(link, Vlan) else None
        if outer is None or outer is link or outer.vlan_link not in names:
            continue
        bottom = outer.vlan_link
        if set(names[bottom]) != {bottom}:
            sought = f"{bottom}.{outer.vlan_id}"
            fix = f"make the id of link {quote(bottom)} the same as its name on the host"
            message = f"cloud-init puts this VLAN on {quote(sought)}, which may not exist; {fix}"
            yield Fault(
                field_at(path, "vlanLink"), message, value=" ".join([sought, *names[bottom]])
            )


def _card(link: Link) -> tuple[str, ...] | None:
    mac = link.mac_address
    if mac is None or not mac.sources:
        return None
    if mac.string:
        return "address", mac.string.lower().replace("-", ":")
    if annotation := not mac.from_host_interface and mac.from_annotation:
        return "annotation", annotation.object.lower(), annotation.annotation
    return "name", mac.from_host_interface


def ethernets_are_distinct(spec: DataTemplateSpec, context: Context) -> Iterator[Fault]:
    """Each Ethernet link should have a card and a name of its own.

    Of two links with one name, cloud-init keeps only the last, and the other's networks are lost.
    A card cannot take two names. To give a card several addresses, put several networks on one
    link.
    """
    ethernets = _ethernets(spec)
    if len(ethernets) < 2:
        return
    same_card = dict(repeats(_card(link) for _, link in ethernets))
    for index, first in same_card.items():
        (path, link), other = ethernets[index], quote(ethernets[first][1].id)
        message = f"link {other} already has this card; use that link, or name another card"
        yield Fault(field_at(path, "macAddress"), message, Reason.DUPLICATE, _card(link))
    names = [link.name or _card_name(link) or None for _, link in ethernets]
    for index, first in repeats(names):
        if index not in same_card:
            other = quote(ethernets[first][1].id)
            message = f"link {other} is already named {quote(names[index])}; choose another name"
            yield Fault(field_at(ethernets[index][0], "name"), message, value=names[index])


def mac_addresses_have_colons(spec: DataTemplateSpec, context: Context) -> Iterator[Fault]:
    """An Ethernet link's literal MAC address should be written with colons.

    CAPM3 accepts hyphens too, but cloud-init then finds no card with that address, and the host
    gets no network at all.
    """
    for path, link in _ethernets(spec):
        written = link.mac_address.string if link.mac_address else ""
        # metal3-link-mac reports what is no address at all.
        if (
            "-" in written
            and len(written) == len("00:00:00:00:00:00")
            and not holds_variable(written)
        ):
            fix = f"write {quote(written.replace('-', ':'))}"
            message = f"cloud-init finds no card by {quote(written)}; {fix}"
            yield Fault(field_at(path, "macAddress", "string"), message)


RULES = tuple(
    data_template_rule(rule_id, check=check, mode=Mode.WARN)
    for rule_id, check in (
        ("metal3-interface-name", interface_names_fit),
        ("metal3-stacked-vlan", stacked_vlans_find_their_parent),
        ("metal3-shared-card", ethernets_are_distinct),
        ("metal3-mac-hyphens", mac_addresses_have_colons),
    )
)
