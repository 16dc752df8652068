"""Metal3DataTemplate, Metal3Data and Metal3DataClaim."""

import re
from collections.abc import Iterator

from keelhook.objects.fields import NAME, ROOT, SPEC, Field, text_at
from keelhook.objects.paths import Json
from keelhook.webhooks.model.changes import differs
from keelhook.webhooks.model.checks import stays_in_namespace, variable_in
from keelhook.webhooks.model.faults import Fault, NotChecked, Reason
from keelhook.webhooks.model.inputs import Inputs
from keelhook.webhooks.model.kinds import METAL3_DATA, METAL3_DATA_CLAIM, METAL3_DATA_TEMPLATE
from keelhook.webhooks.model.rule import CREATE, UPDATE, Context, Mutator, Rule, Target
from keelhook.webhooks.model.views import Reference, View
from keelhook.webhooks.model.wording import quote
from keelhook.webhooks.rules.metal3.data_template import (
    DataTemplateSpec,
    StaticNetwork,
    data_template_rule,
    field_at,
)

_INDEX = SPEC / "index"
_TEMPLATE_NAME = SPEC / "template" / "name"
_HOST_INTERFACES = Field.at("metaData.fromHostInterfaces")
_SPEC = Inputs((SPEC,))
_LACKS_AN_INDEX = """has(object.spec) && type(object.spec) == map
&& (!has(object.spec.index) || object.spec.index == null)"""

_FIXED_FIELDS = {
    METAL3_DATA_TEMPLATE.name: ("metaData", "networkData"),
    METAL3_DATA.name: ("index", "template", "claim"),
    METAL3_DATA_CLAIM.name: ("template",),
}
_SCHEMA_DEFAULTS = {"apiGroup": "ipam.metal3.io", "kind": "IPPool", "mtu": 1500, "step": 1}


class DataSpec(View):
    index: int | None = None
    template: Reference | None = None
    claim: Reference | None = None


class Data(View):
    spec: DataSpec | None = None


def host_interfaces_have_one_source(spec: DataTemplateSpec, context: Context) -> Iterator[Fault]:
    """Each entry of `fromHostInterfaces` names an interface or takes the boot MAC, not both.

    Otherwise the host's metadata cannot be rendered, and its machine waits for ever.
    """
    for index, entry in enumerate(spec.meta_data.from_host_interfaces if spec.meta_data else ()):
        item = _HOST_INTERFACES.item(index, entry.key)
        where = item / "interface"
        if entry.interface and entry.from_boot_mac:
            yield Fault(where, f"{quote(entry.interface)} is set beside fromBootMAC; keep one")
        elif not entry.interface and not entry.from_boot_mac:
            message = f"{quote(entry.key)} has no source; name an interface or set fromBootMAC"
            written = item.read(context.part)
            yield Fault(where, message, Reason.REQUIRED, variable_in(written, "fromBootMAC"))


def static_networks_have_a_pool(spec: DataTemplateSpec, context: Context) -> Iterator[Fault]:
    """A static IPv4 or IPv6 network must say which pool its address comes from.

    Otherwise the host's network data cannot be rendered, and its machine waits for ever.
    """
    for path, network in spec.networks:
        if isinstance(network, StaticNetwork) and not network.has_pool:
            fix = "set fromPoolRef, ipAddressFromIPPool or fromPoolAnnotation"
            message = f"network {quote(network.id)} has no address pool; {fix}"
            unfilled = variable_in(field_at(path).read(context.part), "fromPoolAnnotation")
            yield Fault(field_at(path, "fromPoolRef", "name"), message, Reason.REQUIRED, unfilled)


def data_is_named_for_its_index(data: Data, context: Context) -> Iterator[Fault]:
    """A Metal3Data is named for its template and its index, which is not negative.

    The name is what keeps two machines from taking one index, and with it one host name.
    """
    spec, name = data.spec, text_at(NAME, context.request.object)
    if spec is None or spec.index is None:
        return
    if spec.index < 0:
        yield Fault(_INDEX, f"{spec.index} is negative; use 0 or more")
    if name and spec.template and spec.template.name:
        expected = f"{spec.template.name}-{spec.index}"
        if name != expected:
            message = f"{quote(name)} does not match the template and index; use {quote(expected)}"
            yield Fault(NAME, message, value=f"{name} {expected}")


def data_has_an_index(data: Data, context: Context) -> Iterator[Fault]:
    """A Metal3Data that has a template and a claim also has an `index`.

    Without it CAPM3's data template controller panics, and no further machine of that template
    is provisioned. v1beta1 leaves out an index of 0, so a template's first Metal3Data may be
    stored without one. Keelhook adds it at the next update; `keelhook audit` finds those that
    still lack it.
    """
    spec, request = data.spec, context.request
    if spec is None or spec.index is not None:
        return
    if spec.claim is None or spec.template is None or not spec.template.name:
        return
    name, excuse = text_at(NAME, request.object), ""
    if request.stored or request.old is not None:
        # CAPM3 reads a missing index as 0, and refuses any other as a change.
        patch = '{"spec":{"index":0}}'
        fix = (
            f"run: kubectl patch metal3data {name} -n {request.namespace} --type=merge -p '{patch}'"
        )
    elif numbered := re.fullmatch(rf"{re.escape(spec.template.name)}-([0-9]+)", name):
        fix = f"set it to {numbered[1]}, as in the name"
    else:
        fix = f"set it, and name the object for it, as in {quote(f'{spec.template.name}-0')}"
        excuse = "CAPM3's own webhook allows it"
    message = f"the index is missing, which makes CAPM3 panic; {fix}"
    yield Fault(_INDEX, message, Reason.REQUIRED, excuse=excuse)


def restore_zero_index(data: Json, context: Context) -> None:
    """Gives a Metal3Data the index of 0 that v1beta1 leaves out, whatever the rules' modes.

    A new one gets it too if its name says 0, since a move or a restore copies what was stored.
    """
    spec, old = data.get("spec"), context.request.old
    if not isinstance(spec, dict) or spec.get("index") is not None or context.request.partial:
        return
    if old is None:
        is_first = text_at(NAME, data) == f"{text_at(_TEMPLATE_NAME, data)}-0"
    else:
        is_first = not _INDEX.read(old)
    if is_first:
        spec["index"] = 0


def claim_names_a_local_template(
    template: Reference, context: Context
) -> Iterator[Fault | NotChecked]:
    """A Metal3DataClaim names a data template of its own namespace.

    A claim on another namespace's template would take addresses from another tenant's pools.
    """
    if not template.name:
        message = "the claim names no template; name a Metal3DataTemplate"
        yield Fault(Field.at("name"), message, Reason.REQUIRED, "")
    yield from stays_in_namespace(Field.at("namespace"), template.namespace, template.name, context)


def rendered_inputs_are_fixed(view: View, context: Context) -> Iterator[Fault]:
    """What a host's data is rendered from cannot change.

    That is a data template's `metaData` and `networkData`, a Metal3Data's `index`, `template`
    and `claim`, and a claim's `template`. Hosts that are already provisioned would not follow.
    Leaving out an empty value, a default or the object's own namespace is no change.
    """
    request = context.request
    if request.old is None:
        return
    defaults = {**_SCHEMA_DEFAULTS, "namespace": request.namespace}
    for name in _FIXED_FIELDS[request.kind]:
        where = SPEC / name
        if differs(where.read(request.object), where.read(request.old), defaults):
            fix = f"put the old value back, and create another {request.kind} instead"
            yield Fault(where, f"this cannot change; {fix}")


RULES = (
    data_template_rule("metal3-host-interface", check=host_interfaces_have_one_source),
    data_template_rule("metal3-network-pool", check=static_networks_have_a_pool),
    Rule(
        "metal3-data-name",
        Data,
        data_is_named_for_its_index,
        (Target(METAL3_DATA, ROOT),),
        operations=(CREATE,),
    ),
    Rule("metal3-data-index", Data, data_has_an_index, (Target(METAL3_DATA),), inputs=_SPEC),
    Rule(
        "metal3-claim-template",
        Reference,
        claim_names_a_local_template,
        (Target(METAL3_DATA_CLAIM, SPEC / "template"),),
    ),
    Rule(
        "metal3-data-immutable",
        View,
        rendered_inputs_are_fixed,
        (Target(METAL3_DATA_TEMPLATE), Target(METAL3_DATA), Target(METAL3_DATA_CLAIM)),
        operations=(UPDATE,),
        inputs=_SPEC,
    ),
)

MUTATORS = (
    Mutator(
        "metal3-data-defaults",
        restore_zero_index,
        (METAL3_DATA,),
        inputs=(),
        sent_if=_LACKS_AN_INDEX,
    ),
)
