"""Which data template a machine should have, and why. Reads nothing and changes nothing."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import partial

from keelhook.webhooks.model.wording import quote
from keelhook.webhooks.placement.entries import CLUSTER_NAME, LONGEST_NAME, Mapping, MappingEntry
from keelhook.webhooks.placement.machine import CLUSTER_LABEL, Machine


class Why(StrEnum):
    """The reason of a record, an Event and a metric.

    Never rename one, and add none: a replica of an earlier release takes a record with a reason
    that it does not know for a garbled one, and forgets the machine's default.
    """

    HOST = "PlacedByHost"
    FAILURE_DOMAIN = "PlacedByFailureDomain"
    HOST_SELECTOR = "PlacedByHostSelector"
    AWAITING_HOST = "AwaitingHost"
    DOMAIN_UNMAPPED = "DomainUnmapped"
    HOST_UNLABELLED = "HostUnlabelled"
    HOST_NOT_FOUND = "HostNotFound"
    TEMPLATE_GONE = "TemplateGone"
    MAPPING_UNUSABLE = "MappingUnusable"
    #: Never written. Earlier releases gave it to a machine that was created paused.
    LEFT_ALONE = "LeftAlone"

    @property
    def is_mapped(self) -> bool:
        """Whether an entry was chosen, rather than the default."""
        return self in (Why.HOST, Why.FAILURE_DOMAIN, Why.HOST_SELECTOR)


@dataclass(frozen=True, slots=True)
class Decision:
    """The data template that a machine should have, and why."""

    #: A name in the machine's own namespace, or "" for none.
    data_template: str
    domain: str
    why: Why
    #: The entry is unusable only because the machine has no cluster label to fill in.
    lacks_cluster_label: bool = False
    #: What makes the mapping unusable, in words that follow the template's name.
    obstacle: str = field(default="", compare=False)


def decide(
    machine: Machine, *, home: str, mapping: Mapping | None, default: str, host_domain: str | None
) -> Decision:
    """`mapping` is None when the template is gone; `host_domain` when the host is."""
    domain, why = _domain(machine, host_domain)
    if mapping is None:
        return Decision(default, domain, Why.TEMPLATE_GONE)
    if machine.host and not domain:
        # No mapping, however it is mended, has an entry for this host.
        return Decision(default, domain, why)
    unusable = partial(Decision, default, domain, Why.MAPPING_UNUSABLE)
    if mapping.problem:
        return unusable(obstacle=f"has a mapping that cannot be read ({mapping.problem})")
    if not domain:
        return Decision(default, domain, why)
    if not (entries := mapping.entries_for(domain)):
        if mapping.cut_short:
            return unusable(obstacle="has a mapping that is too long to read to its end")
        return Decision(default, domain, Why.DOMAIN_UNMAPPED)
    maps = f"maps failure domain {quote(domain)}"
    if fault := _fault_of(entries, home, machine.cluster):
        return unusable(obstacle=f"{maps} to {fault}")
    if (name := entries[0].name_in(machine.cluster)) is None:
        obstacle = f"{maps} by {CLUSTER_NAME}, but the machine has no label {CLUSTER_LABEL}"
        return unusable(lacks_cluster_label=True, obstacle=obstacle)
    return Decision(name, domain, why)


def obstacle_in_words(decision: Decision, template: str, *, template_is_gone: bool) -> str:
    """Why a machine may not take a host, and the remedy."""
    remedy = "correct the template's mapping"
    if decision.lacks_cluster_label:
        remedy = "add that label to the machine"
    elif template_is_gone:
        remedy = "the template is gone, so create it again, corrected, or replace the machine"
    return f"Metal3MachineTemplate {quote(template)} {decision.obstacle}; {remedy}"


def _fault_of(entries: list[MappingEntry], home: str, cluster: str) -> str:
    """A stored template may predate the rules, or have been let through with a warning."""
    if any(entry.namespace not in ("", home) for entry in entries):
        return "a data template in another namespace"
    if len({entry.name for entry in entries}) > 1:
        return "more than one data template"
    name = entries[0].name.replace(CLUSTER_NAME, cluster or "a")
    if not name:
        return "no usable data template"
    if len(name) > LONGEST_NAME:
        return f"a name of more than {LONGEST_NAME} characters"
    return f"{quote(entries[0].name)}, which holds an unknown variable" if "$(" in name else ""


def _domain(machine: Machine, host_domain: str | None) -> tuple[str, Why]:
    if machine.host:
        if host_domain is None:
            return "", Why.HOST_NOT_FOUND
        return host_domain, Why.HOST if host_domain else Why.HOST_UNLABELLED
    if machine.assigned_domain:
        return machine.assigned_domain, Why.FAILURE_DOMAIN
    if machine.selected_domain:
        return machine.selected_domain, Why.HOST_SELECTOR
    return "", Why.AWAITING_HOST
