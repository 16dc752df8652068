"""The links of a Metal3DataTemplate: ethernets, bonds and VLANs."""

import re
from collections.abc import Iterator

from keelhook.objects.fields import Field
from keelhook.objects.variables import holds_variable
from keelhook.webhooks.model.checks import variable_in
from keelhook.webhooks.model.faults import Fault, Mode, NotChecked, Reason
from keelhook.webhooks.model.rule import Context
from keelhook.webhooks.model.wording import either, quote
from keelhook.webhooks.rules.metal3.data_template import (
    Bond,
    DataTemplateSpec,
    KeyedPath,
    Vlan,
    data_template_rule,
    field_at,
)
from keelhook.webhooks.rules.metal3.versions import entry_name
from keelhook.webhooks.rules.moves import tolerated_in_a_move

_LINKS = Field.at("networkData.links")
_MAC = re.compile(r"(?:[0-9A-Fa-f]{2}[:-]){5}[0-9A-Fa-f]{2}")
FIELD_FOR_PARAMETER = {
    "mode": "bondMode",
    "xmit_hash_policy": "bondXmitHashPolicy",
    "links": "bondLinks",
}
_MOST_IDS_SUGGESTED = 8


@tolerated_in_a_move
def mac_addresses_can_be_rendered(spec: DataTemplateSpec, context: Context) -> Iterator[Fault]:
    """A link's `macAddress` has a source, and a literal one is six pairs of hexadecimal digits.

    Otherwise CAPM3 cannot render the host's network data, and its machine waits for ever.
    """
    for path, link in spec.links:
        mac = link.mac_address
        if mac is None:
            continue
        if mac.string:
            if not _MAC.fullmatch(mac.string):
                fix = 'write six pairs of hexadecimal digits, joined by ":" or "-"'
                message = f"{quote(mac.string)} is not a MAC address; {fix}"
                yield Fault(field_at(path, "macAddress", "string"), message)
        elif not (mac.from_host_interface or mac.sources):
            where = field_at(path, "macAddress")
            fix = "set string, fromHostInterface or fromAnnotation"
            message = f"link {quote(link.id)} has no source for its MAC address; {fix}"
            unfilled = variable_in(where.read(context.part), "fromAnnotation")
            yield Fault(where, message, Reason.REQUIRED, unfilled)


def mac_addresses_have_one_source(spec: DataTemplateSpec, context: Context) -> Iterator[Fault]:
    """A link's `macAddress` should have only one source.

    CAPM3 takes the first of `string`, `fromHostInterface` and `fromAnnotation`. The others are
    no fallback, and a literal address beside them is given to every host.
    """
    for path, link in spec.links:
        mac = link.mac_address
        if mac and (mac.string or mac.from_annotation):
            sources = mac.sources
            for ignored in sources[1:]:
                message = f"has no effect beside {sources[0]}; keep one"
                yield Fault(field_at(path, "macAddress", ignored), message)


@tolerated_in_a_move
def bond_parameters_are_free(spec: DataTemplateSpec, context: Context) -> Iterator[Fault]:
    """A bond's `parameters` do not hold `mode`, `xmit_hash_policy` or `links`.

    Each has a field of its own. CAPM3 refuses to render them even where that field is not set,
    and the machine waits for ever.
    """
    for path, link in spec.links:
        for index, parameter in enumerate(link.parameters if isinstance(link, Bond) else ()):
            if own_field := FIELD_FOR_PARAMETER.get(parameter.name):
                where = entry_name(field_at(path, "parameters"), index, parameter.name, context)
                message = f"{quote(parameter.name)} cannot be a parameter; set {own_field} instead"
                yield Fault(where, message, Reason.FORBIDDEN, parameter.name)


def links_are_defined(spec: DataTemplateSpec, context: Context) -> Iterator[Fault | NotChecked]:
    """`bondLinks`, `vlanLink` and a network's `link` should each be the `id` of one other link.

    CAPM3 renders whatever is written. At first boot cloud-init then fails on the bond or VLAN,
    or leaves the network out. Other programs that read network data may be more lenient.
    """
    if context.request.partial:
        return  # The links may be in the object that is patched.
    list_by_id: dict[str, object] = {}
    for path, link in spec.links:
        # A repeat within one list is left to the rules on keys.
        if link.id and (first := list_by_id.setdefault(link.id, path[2])) != path[2]:
            message = f"{quote(link.id)} is already an id in {first}; give each link its own"
            yield Fault(field_at(path, "id"), message, Reason.DUPLICATE)
    undefined = []
    for path, wanted, own_id in _link_references(spec):
        if wanted and wanted == own_id:
            yield Fault(field_at(path), f"{quote(wanted)} is this link itself; name another")
        elif wanted and wanted not in list_by_id:
            undefined.append((path, wanted))
    if not undefined:
        return
    if context.request.from_file and _ids_are_unfilled(spec, context):
        yield NotChecked(_LINKS, "the id of a link holds a ${VARIABLE}")
        return
    fix = "add that link"
    if 0 < len(list_by_id) <= _MOST_IDS_SUGGESTED:
        fix += f", or use {either(list_by_id)}"
    for path, wanted in undefined:
        yield Fault(field_at(path), f"no link has the id {quote(wanted)}; {fix}")


def _link_references(spec: DataTemplateSpec) -> Iterator[tuple[KeyedPath, str, str]]:
    """Each place that names a link, the id there, and the id of the link that it is part of."""
    for path, link in spec.links:
        if isinstance(link, Vlan):
            yield (*path, "vlanLink"), link.vlan_link, link.id
        elif isinstance(link, Bond):
            for index, member in enumerate(link.bond_links):
                yield (*path, "bondLinks", (index, member)), member, link.id
    for path, network in spec.networks:
        yield (*path, "link"), network.link, ""


def _ids_are_unfilled(spec: DataTemplateSpec, context: Context) -> bool:
    """Whether a variable stands for an id, a whole link, a list of links or all of them."""
    written = _LINKS.read(context.part)
    return (
        holds_variable(written)
        or bool(variable_in(written, "ethernets", "bonds", "vlans"))
        or any(
            holds_variable(link.id or field_at(at).read(context.part)) for at, link in spec.links
        )
    )


RULES = (
    data_template_rule("metal3-link-mac", check=mac_addresses_can_be_rendered),
    data_template_rule(
        "metal3-link-mac-sources", check=mac_addresses_have_one_source, mode=Mode.WARN
    ),
    data_template_rule("metal3-bond-parameter", check=bond_parameters_are_free),
    data_template_rule("metal3-link-reference", check=links_are_defined, mode=Mode.WARN),
)
