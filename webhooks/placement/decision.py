"""Which data template a machine should have, and why. Reads nothing and changes nothing."""

from dataclasses import dataclass
from enum import StrEnum

from keelhook.webhooks.placement.machine import Machine
from keelhook.webhooks.placement.mapping import Mapping

LONGEST_NAME = 253


class Why(StrEnum):
    """Stored in annotations, and the reason of Events and metrics: never rename one."""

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
    #: A name in the machine's own namespace, or "" for none.
    data_template: str
    domain: str
    why: Why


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
        return Decision(default, domain, Why.DOMAIN_UNMAPPED)
    # A stored template may predate the rules, or have been let through with a warning.
    if entry.namespace not in ("", home) or not 0 < len(entry.name) <= LONGEST_NAME:
        return Decision(default, domain, Why.MAPPING_UNUSABLE)
    return Decision(entry.name, domain, why)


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
