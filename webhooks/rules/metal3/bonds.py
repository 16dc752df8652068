"""The members and options of a Metal3DataTemplate's bonds, as cloud-init takes them."""

from collections.abc import Iterator

from keelhook.webhooks.model.checks import variable_in
from keelhook.webhooks.model.faults import Fault, Mode, Reason
from keelhook.webhooks.model.rule import Context
from keelhook.webhooks.model.wording import nearest, quote
from keelhook.webhooks.rules.metal3.data_template import (
    Bond,
    DataTemplateSpec,
    data_template_rule,
    field_at,
)
from keelhook.webhooks.rules.metal3.links import FIELD_FOR_PARAMETER
from keelhook.webhooks.rules.metal3.versions import entry_name

#: What cloud-init's sysconfig and netplan renderers both write.
BOND_OPTIONS = (
    *("ad_select", "arp_interval", "arp_ip_target", "arp_validate", "downdelay", "fail_over_mac"),
    *("lacp_rate", "miimon", "min_links", "num_grat_arp", "primary", "primary_reselect", "updelay"),
)


def bonds_have_their_own_members(spec: DataTemplateSpec, context: Context) -> Iterator[Fault]:
    """A bond should have `bondLinks`, and they should serve that bond alone.

    On a bond with no members cloud-init fails, and the host gets no network at all. A link that
    two bonds name goes to only one of them, and a network on a member gets no traffic.
    """
    owners: dict[str, Bond] = {}
    for path, bond in spec.links:
        if not isinstance(bond, Bond):
            continue
        if not bond.bond_links:
            message = f"bond {quote(bond.id)} has no members; list the ids of its links"
            unfilled = variable_in(field_at(path).read(context.part), "bondLinks")
            yield Fault(field_at(path, "bondLinks"), message, Reason.REQUIRED, unfilled)
        for index, member in enumerate(bond.bond_links):
            if member and (owner := owners.setdefault(member, bond)) is not bond:
                message = f"{quote(member)} is already in bond {quote(owner.id)}; keep it in one"
                yield Fault(field_at((*path, "bondLinks", (index, member))), message)
    for path, network in spec.networks if owners else ():
        if carrier := owners.get(network.link):
            message = f"{quote(network.link)} is in a bond; use {quote(carrier.id)}"
            yield Fault(field_at(path, "link"), message)


def bond_parameters_are_known(spec: DataTemplateSpec, context: Context) -> Iterator[Fault]:
    """Each of a bond's `parameters` should be one that cloud-init writes.

    It drops any other without a word. It knows `ad_select`, `arp_interval`, `arp_ip_target`,
    `arp_validate`, `downdelay`, `fail_over_mac`, `lacp_rate`, `miimon`, `min_links`,
    `num_grat_arp`, `primary`, `primary_reselect` and `updelay`.
    """
    for path, link in spec.links:
        for index, parameter in enumerate(link.parameters if isinstance(link, Bond) else ()):
            name = parameter.name
            # metal3-bond-parameter refuses those that have a field of their own.
            if name and name not in BOND_OPTIONS and name not in FIELD_FOR_PARAMETER:
                meant = nearest(name, BOND_OPTIONS)
                fix = f"did you mean {quote(meant)}?" if meant else "set it in the image instead"
                where = entry_name(field_at(path, "parameters"), index, name, context)
                yield Fault(where, f"cloud-init drops {quote(name)}; {fix}", value=name)


RULES = (
    data_template_rule("metal3-bond-members", check=bonds_have_their_own_members, mode=Mode.WARN),
    data_template_rule("metal3-bond-option", check=bond_parameters_are_known, mode=Mode.WARN),
)
