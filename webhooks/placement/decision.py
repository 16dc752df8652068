"""Which data template a machine should have, and why. Reads nothing and changes nothing."""

from dataclasses import dataclass
from enum import StrEnum

from keelhook.webhooks.placement.entries import LONGEST_NAME, Mapping
from keelhook.webhooks.placement.machine import Machine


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


def decide(
    machine: Machine, *, home: str, mapping: Mapping | None, default: str, host_domain: str | None
) -> Decision:
    """`mapping` is None when the template is gone; `host_domain` when the host is."""
    domain, why = _domain(machine, host_domain)
    if mapping is None:
        return Decision(default, domain, Why.TEMPLATE_GONE)
    if mapping.problem:
        return Decision(default, domain, Why.MAPPING_UNUSABLE)
    if not domain:
        return Decision(default, domain, why)
    if (entry := mapping.entry_for(domain)) is None:
        why = Why.MAPPING_UNUSABLE if mapping.cut_short else Why.DOMAIN_UNMAPPED
        return Decision(default, domain, why)
    if (name := entry.name_in(machine.cluster)) is None:
        return Decision(default, domain, Why.MAPPING_UNUSABLE, lacks_cluster_label=True)
    # A stored template may predate the rules, or have been let through with a warning.
    if not entry.usable_name(home) or len(name) > LONGEST_NAME:
        return Decision(default, domain, Why.MAPPING_UNUSABLE)
    return Decision(name, domain, why)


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
