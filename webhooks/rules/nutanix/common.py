"""Nutanix's kinds, and the rules about how any of them refers to things in Prism."""

import re
from collections.abc import Iterator

from keelhook.conversion.field_tree import find
from keelhook.objects.fields import SPEC, TEMPLATE_SPEC, Field, in_any_order
from keelhook.objects.kinds import kind_named
from keelhook.objects.paths import split
from keelhook.webhooks.model.checks import repeats
from keelhook.webhooks.model.faults import Fault, Reason, one_of
from keelhook.webhooks.model.kinds import INFRASTRUCTURE
from keelhook.webhooks.model.rule import Context, Rule, Target
from keelhook.webhooks.model.views import View, read_view
from keelhook.webhooks.model.wording import either, quote


def _target(name: str, *older_versions: str) -> Target:
    kind = kind_named(INFRASTRUCTURE, name, "v1beta1", *older_versions)
    return Target(kind, TEMPLATE_SPEC if name.endswith("Template") else SPEC)


CLUSTER = _target("NutanixCluster", "v1alpha4")
CLUSTER_TEMPLATE = _target("NutanixClusterTemplate")
MACHINE = _target("NutanixMachine", "v1alpha4")
MACHINE_TEMPLATE = _target("NutanixMachineTemplate", "v1alpha4")
FAILURE_DOMAIN = _target("NutanixFailureDomain")

_TARGETS = (CLUSTER, CLUSTER_TEMPLATE, MACHINE, MACHINE_TEMPLATE, FAILURE_DOMAIN)

# No path of one kind means something else in another.
_SUBNET_LISTS = ("subnet", "subnets", "failureDomains.*.subnets")
_SUBNETS = tuple(map(split, _SUBNET_LISTS))
_IDENTIFIERS = tuple(
    split(path)
    for path in (
        "image",
        "cluster",
        "project",
        "prismElementCluster",
        "failureDomains.*.cluster",
        "dataDisks.*.dataSource",
        "dataDisks.*.storageConfig.storageContainer",
        *(f"{subnets}.*" for subnets in _SUBNET_LISTS),
    )
)
_TYPES = ("name", "uuid")
_UUID = re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_MOST_SUBNETS = 32


class Identifier(View):
    type: str = ""
    name: str | None = None
    uuid: str | None = None


def missing(where: Field, message: str, context: Context, value: str = "") -> Iterator[Fault]:
    """A gap, which is no fault in a template: a ClusterClass's patches fill those."""
    if not context.request.kind.endswith("Template"):
        yield Fault(where, message, Reason.REQUIRED, value)


def identifiers_are_consistent(view: View, context: Context) -> Iterator[Fault]:
    """A reference to something in Prism gives a name or a UUID, whichever its `type` says.

    This covers images, clusters, projects, subnets, data sources and storage containers. A
    template may leave the value out, for a ClusterClass patch to fill.
    """
    for path, value in find(context.part, *_IDENTIFIERS):
        where = in_any_order(path)
        identifier, malformed = read_view(Identifier, value)
        for fault in malformed:
            yield Fault(where / fault.field, fault.message, fault.reason, fault.value)
        if not malformed:
            yield from _identifier_faults(where, identifier, context)


def _identifier_faults(where: Field, identifier: Identifier, context: Context) -> Iterator[Fault]:
    chosen, values = identifier.type, {"name": identifier.name, "uuid": identifier.uuid}
    if not chosen:
        yield from missing(where / "type", f"there is no type; use {either(_TYPES)}", context)
        return
    if chosen not in _TYPES:
        yield from one_of(where / "type", chosen, _TYPES)
        return
    if not values[chosen]:
        yield from missing(where / chosen, f'type "{chosen}" needs a {chosen}; set it', context)
    elif chosen == "uuid" and not _UUID.fullmatch(identifier.uuid or ""):
        fix = "use 32 hexadecimal digits grouped 8-4-4-4-12"
        yield Fault(where / "uuid", f"{quote(identifier.uuid)} is not a UUID; {fix}")
    other = "uuid" if chosen == "name" else "name"
    if values[other]:
        message = f'{quote(values[other])} is set, but the type is "{chosen}"; remove it'
        yield Fault(where / other, message, Reason.FORBIDDEN)


def subnets_are_distinct(view: View, context: Context) -> Iterator[Fault]:
    """A machine or failure domain lists each subnet once, and at most 32 of them.

    Each entry becomes a network interface of the virtual machine.
    """
    for path, subnets in find(context.part, *_SUBNETS):
        if not isinstance(subnets, list):
            continue
        identifiers = (read_view(Identifier, subnet)[0] for subnet in subnets)
        keys = [subnet.name or (subnet.uuid or "").lower() or None for subnet in identifiers]
        for index, first in repeats(keys):
            message = f"{quote(keys[index])} is already item {first}; remove one"
            yield Fault(in_any_order((*path, index)), message, Reason.DUPLICATE, keys[index])
        if len(subnets) > _MOST_SUBNETS:
            message = f"{len(subnets)} subnets are too many; list at most {_MOST_SUBNETS}"
            yield Fault(in_any_order(path), message, Reason.TOO_MANY, len(subnets))


RULES = (
    Rule("nutanix-identifier", View, identifiers_are_consistent, _TARGETS),
    Rule("nutanix-subnets", View, subnets_are_distinct, _TARGETS),
)
