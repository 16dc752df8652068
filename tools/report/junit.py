"""The report as JUnit XML: a suite for each file or namespace, and a case for each object."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from keelhook.tools.report.model import Report, ReportedFinding
from keelhook.tools.report.safe import printable
from keelhook.tools.report.text import closing
from keelhook.webhooks.model.verdict import Severity

_TOTALS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def render(report: Report) -> Iterator[str]:
    cases: defaultdict[str, list[tuple[str, Sequence[ReportedFinding]]]] = defaultdict(list)
    for result in report.results:
        group = result.place.file if result.place else result.namespace or "cluster"
        cases[group].append((str(result), result.entries))
    for problem in report.problems:
        cases[problem.place.file if problem.place else "cluster"].append((problem.rule, [problem]))
    root = Element("testsuites", name="keelhook")
    for group, members in cases.items():
        suite = SubElement(root, "testsuite", name=printable(group))
        for name, entries in members:
            case = SubElement(suite, "testcase", classname=printable(group), name=printable(name))
            _describe(case, entries, report.strict)
    if report.inventory is not None:
        suite = SubElement(root, "testsuite", name="summary")
        SubElement(suite, "system-out").text = "\n".join(closing(report)).strip()
    for element in (root, *root):
        for total, tag in _TOTALS.items():
            element.set(total, str(sum(1 for _ in element.iter(tag))))
    indent(root)
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield tostring(root, encoding="us-ascii").decode()


def _describe(case: Element, entries: Sequence[ReportedFinding], strict: bool) -> None:
    failing = [entry for entry in entries if entry.fails(strict)]
    others = [entry for entry in entries if not entry.fails(strict)]
    if failing:
        broken = any(entry.severity is Severity.ERROR for entry in failing)
        first = {"type": printable(failing[0].rule), "message": printable(str(failing[0]))}
        SubElement(case, "error" if broken else "failure", first).text = _lines(failing)
    elif unchecked := [entry for entry in others if entry.severity is Severity.NOT_CHECKED]:
        SubElement(case, "skipped", message=printable(str(unchecked[0])))
    if others:
        SubElement(case, "system-out").text = _lines(others)


def _lines(entries: Sequence[ReportedFinding]) -> str:
    return "\n".join(
        printable(f"{f'{entry.place}: ' if entry.place else ''}{entry} [{entry.rule}]")
        for entry in entries
    )
