"""Compares the data template that each machine uses with what its mapping would give today."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum

import msgspec

from keelhook.tools.audit.diagnosis import Problem
from keelhook.tools.audit.site import Site, SurveyedMachine
from keelhook.tools.audit.survey import Survey
from keelhook.tools.report.safe import printable
from keelhook.tools.report.text import aligned
from keelhook.webhooks.engine.modes import Modes
from keelhook.webhooks.model.faults import Mode
from keelhook.webhooks.model.kinds import METAL3_MACHINE
from keelhook.webhooks.model.rule import Request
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


_HEADINGS = ("NAMESPACE", "MACHINE", "HOST", "DOMAIN", "IN-USE", "EXPECTED", "FLAGS")
_DOMAIN_HEADINGS = ("NAMESPACE", "DOMAIN", "HOSTS", "FREE", "AVAILABLE")
_FLAGS = {
    Why.HOST_UNLABELLED: Flag.UNLABELLED,
    Why.DOMAIN_UNMAPPED: Flag.UNMAPPED,
    Why.HOST_NOT_FOUND: Flag.HOST_NOT_FOUND,
    Why.MAPPING_UNUSABLE: Flag.BAD_MAPPING,
}


class Row(msgspec.Struct, frozen=True, rename="camel"):
    """A machine, or a free host that would get a default. None is "none" or "not known"."""

    namespace: str
    machine: str | None
    host: str | None
    domain: str | None
    in_use: str | None
    expected: str | None
    #: Each is a Flag, or the id of a check that found a problem with the machine.
    flags: list[str]


class DomainRow(msgspec.Struct, frozen=True):
    namespace: str
    #: None for the unlabelled hosts.
    domain: str | None
    hosts: int
    #: Those that nothing holds.
    free: int
    #: Those of the free ones that CAPM3 could choose now.
    available: int


class ReportedProblem(msgspec.Struct, frozen=True):
    check: str
    #: "error" or "warning".
    severity: str
    kind: str
    namespace: str
    name: str
    field: str
    message: str

    def __str__(self) -> str:
        what = (f"{self.kind} {self.namespace}/{self.name}", self.field, self.message)
        return f"{self.severity}: {': '.join(filter(None, what))} [{self.check}]"


class PlacementReport(msgspec.Struct, frozen=True, kw_only=True, rename="camel"):
    version: int = 1
    mismatches: int
    machines: list[Row]
    #: Only those that are flagged.
    free_hosts: list[Row]
    domains: list[DomainRow]
    problems: list[ReportedProblem]
    not_checked: list[str]

    @property
    def exit_status(self) -> int:
        return int(self.mismatches > 0 or any(p.severity == "error" for p in self.problems))


def placement_report(
    survey: Survey, not_checked: Sequence[str], modes_for: Callable[[Request], Modes]
) -> PlacementReport:
    machines: list[Row] = []
    free_hosts: list[Row] = []
    domains: list[DomainRow] = []
    problems: list[ReportedProblem] = []
    for home, site in sorted(survey.sites.items()):
        rows = {name: _machine_row(site, site.machines[name]) for name in sorted(site.machines)}
        for problem in survey.problems(site):
            mode = modes_for(problem.as_request(home))[problem.check.id]
            if mode is Mode.OFF:
                continue
            problems.append(_reported(home, problem, mode))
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
    return PlacementReport(
        mismatches=sum(Flag.MISMATCH in row.flags for row in machines),
        machines=machines,
        free_hosts=free_hosts,
        domains=domains,
        problems=problems,
        not_checked=[*not_checked],
    )


def _machine_row(site: Site, surveyed: SurveyedMachine) -> Row:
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
    else:
        default = record.default if record else site.templates[template_name].default.name
        today = decide(machine, home=home, mapping=mapping, default=default, host_domain=domain)
        if today.why in _FLAGS and not today.lacks_cluster_label:
            flags.append(_FLAGS[today.why])
        if domain is not None:
            expected = today.data_template or None
            if today.data_template != in_use:
                flags.insert(0, Flag.MISMATCH)
    return Row(
        home, machine.name, machine.host or None, domain or None, in_use or None, expected, flags
    )


def _free_hosts_without_an_entry(site: Site, free: list[str], mapped: set[str]) -> Iterator[Row]:
    for name in free:
        domain = site.hosts[name].domain or None
        if domain not in mapped:
            flag = Flag.UNMAPPED if domain else Flag.UNLABELLED
            yield Row(site.namespace, None, name, domain, None, None, [flag])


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


def _reported(home: str, problem: Problem, mode: Mode) -> ReportedProblem:
    check, kind, name, field, message = problem
    severity = "error" if mode is Mode.DENY else "warning"
    return ReportedProblem(check.id, severity, kind.name, home, name, str(field), message)


def as_json(report: PlacementReport) -> str:
    return msgspec.json.format(msgspec.json.encode(report), indent=2).decode()


def as_text(report: PlacementReport) -> str:
    rows = map(msgspec.structs.astuple, (*report.machines, *report.free_hosts))
    remarks = [*map(str, report.problems), *(f"not checked: {why}" for why in report.not_checked)]
    blocks = (
        _table(_HEADINGS, [(*cells, ",".join(flags) or None) for *cells, flags in rows]),
        _table(_DOMAIN_HEADINGS, [*map(msgspec.structs.astuple, report.domains)]),
        [*map(printable, remarks)],
        [_summary(report)],
    )
    return "\n\n".join("\n".join(lines) for lines in blocks if lines)


def _table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> list[str]:
    cells = [["-" if cell is None else printable(str(cell)) for cell in row] for row in rows]
    return aligned([headings, *cells]) if rows else []


def _summary(report: PlacementReport) -> str:
    count, wrong = len(report.machines), report.mismatches
    parts = [f"{count} machine{'s' * (count != 1)}", f"{wrong} mismatch{'es' * (wrong != 1)}"]
    severities = Counter(problem.severity for problem in report.problems)
    parts += [f"{n} {severity}{'s' * (n != 1)}" for severity, n in sorted(severities.items())]
    return ", ".join(parts)
