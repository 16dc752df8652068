"""Compares the data template that each machine uses with what its mapping would give today."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum

from keelhook.tools.audit.diagnosis import SiteFault
from keelhook.tools.audit.site import Site, SurveyedMachine
from keelhook.tools.audit.survey import Survey
from keelhook.tools.report.model import (
    DomainRow,
    MachineRow,
    PlacementTables,
    Report,
    ReportedFinding,
    Result,
)
from keelhook.webhooks.engine.modes import Modes
from keelhook.webhooks.model.faults import Mode
from keelhook.webhooks.model.kinds import METAL3_MACHINE
from keelhook.webhooks.model.rule import Request
from keelhook.webhooks.model.verdict import Severity
from keelhook.webhooks.placement.decision import Why, decide
from keelhook.webhooks.placement.mapping import NO_MAPPING


class Flag(StrEnum):
    MISMATCH = "mismatch"
    UNLABELLED = "unlabelled"
    UNMAPPED = "unmapped"
    NO_HOST = "no-host"
    HOST_NOT_FOUND = "host-not-found"
    TEMPLATE_GONE = "template-gone"
    BAD_MAPPING = "bad-mapping"
    NO_MAPPING = "no-mapping"


_FLAGS = {
    Why.HOST_UNLABELLED: Flag.UNLABELLED,
    Why.DOMAIN_UNMAPPED: Flag.UNMAPPED,
    Why.HOST_NOT_FOUND: Flag.HOST_NOT_FOUND,
    Why.MAPPING_UNUSABLE: Flag.BAD_MAPPING,
}


def compare_placement(
    survey: Survey, not_checked: Sequence[str], modes_for: Callable[[Request], Modes]
) -> Report:
    machines: list[MachineRow] = []
    free_hosts: list[MachineRow] = []
    domains: list[DomainRow] = []
    results: list[Result] = []
    for home, site in sorted(survey.sites.items()):
        rows = {name: _machine_row(site, site.machines[name]) for name in sorted(site.machines)}
        for problem in survey.problems(site):
            mode = modes_for(problem.as_request(home))[problem.check.id]
            if mode is Mode.OFF:
                continue
            results.append(_result(home, problem, mode))
            if problem.kind == METAL3_MACHINE:
                flags = rows[problem.name].flags
                flags += {problem.check.id} - {*flags}
        machines += rows.values()
        taken = {row.host for row in rows.values()}
        free = {name for name, host in site.hosts.items() if not host.has_consumer} - taken
        mapped = {e.failure_domain for t in site.templates.values() for e in t.mapping.entries}
        if mapped:
            free_hosts += _free_hosts_without_an_entry(site, sorted(free), mapped)
        domains += _domain_rows(site, free, mapped)
    mismatches = sum(Flag.MISMATCH in row.flags for row in machines)
    return Report(
        results,
        [ReportedFinding("", Severity.NOT_CHECKED, why) for why in not_checked],
        placement=PlacementTables(mismatches, machines, free_hosts, domains),
    )


def _machine_row(site: Site, surveyed: SurveyedMachine) -> MachineRow:
    machine, record, template_name, carried = surveyed
    home, domain, in_use = site.namespace, site.domain_of(machine), machine.data_template
    if machine.refers_outside(home):
        in_use = f"{machine.data_template_namespace}/{in_use}"
    template = site.templates.get(template_name)
    mapping = template.mapping if template else carried if record else None
    expected = None
    flags: list[str] = [Flag.TEMPLATE_GONE] if template_name and not template else []
    if mapping is None or (mapping is NO_MAPPING and record is None):
        flags = flags or [Flag.NO_MAPPING]
    elif not machine.host:
        flags.append(Flag.NO_HOST)
        if site.obstacle_for(surveyed):
            flags.append(Flag.BAD_MAPPING)
    else:
        default = record.default if record else site.templates[template_name].default.name
        today = decide(machine, home=home, mapping=mapping, default=default, host_domain=domain)
        if today.why in _FLAGS and not today.lacks_cluster_label:
            flags.append(_FLAGS[today.why])
        if domain is not None:
            expected = today.data_template or None
            if today.data_template != in_use:
                flags.insert(0, Flag.MISMATCH)
    return MachineRow(
        home, machine.name, machine.host or None, domain or None, in_use or None, expected, flags
    )


def _free_hosts_without_an_entry(
    site: Site, free: list[str], mapped: set[str]
) -> Iterator[MachineRow]:
    for name in free:
        domain = site.hosts[name].domain or None
        if domain not in mapped:
            flag = Flag.UNMAPPED if domain else Flag.UNLABELLED
            yield MachineRow(site.namespace, None, name, domain, None, None, [flag])


def _domain_rows(site: Site, free: set[str], mapped: set[str]) -> Iterator[DomainRow]:
    """A domain that is mapped, or that a cluster lists, has a row even if it has no host."""
    names = defaultdict(list)
    for name, host in site.hosts.items():
        names[host.domain].append(name)
    listed = {domain for each in site.metal3_clusters.values() for domain in each.failure_domains}
    for domain in sorted({*names, *filter(None, mapped | listed)}):
        idle = [site.hosts[name] for name in names[domain] if name in free]
        available = sum(host.in_order for host in idle)
        yield DomainRow(site.namespace, domain or None, len(names[domain]), len(idle), available)


def _result(home: str, problem: SiteFault, mode: Mode) -> Result:
    check, kind, name, field, message = problem
    # Nothing is refused here, so what the mode would deny is called an error.
    severity, label = (Severity.DENY, "error") if mode is Mode.DENY else (Severity.WARN, "warning")
    entry = ReportedFinding(check.id, severity, message, str(field), label=label)
    return Result(kind.api_version(kind.versions[0]), kind.name, home, name, (entry,))
