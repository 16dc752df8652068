"""The report as JSON. Its results are a superset of what /validate answers."""

from msgspec import to_builtins

from keelhook.objects.paths import Json
from keelhook.tools.report.model import (
    Inventory,
    Place,
    PlacementTables,
    Report,
    ReportedFinding,
    Result,
)
from keelhook.webhooks.model.verdict import Severity

VERSION = 1


def as_json(report: Report) -> Json:
    counts = report.counts()
    data = {
        "version": VERSION,
        "allowed": not counts[Severity.DENY] and not counts[Severity.ERROR],
        "summary": {
            "objects": len(report.results),
            "skipped": report.skipped,
            **({"withoutSchema": report.without_schema} if report.without_schema else {}),
            **({"policiesNotRun": report.policies_not_run} if report.policies_not_run else {}),
            "findings": {severity.value: counts[severity] for severity in Severity},
        },
        "results": [_result(result) for result in report.results],
        "problems": [_entry(problem) for problem in report.problems],
    }
    if report.inventory is not None:
        data |= audit_details(report, report.inventory)
    return data


def placement_as_json(report: Report, tables: PlacementTables) -> Json:
    problems = [
        {
            "check": entry.rule,
            "severity": entry.label,
            "kind": result.kind,
            "namespace": result.namespace,
            "name": result.name,
            "field": entry.field,
            "message": entry.message,
        }
        for result in report.results
        for entry in result.entries
    ]
    unchecked = [problem.message for problem in report.problems]
    return {
        "version": VERSION,
        **to_builtins(tables),
        "problems": problems,
        "notChecked": unchecked,
    }


def audit_details(report: Report, inventory: Inventory) -> Json:
    return {
        "byRuleAndNamespace": [
            {"rule": rule, "namespace": namespace, "severity": severity, "objects": objects}
            for rule, namespace, severity, objects in report.tally()
        ],
        "v1beta1Writers": [
            {
                "manager": writer.manager,
                "kind": writer.kind,
                "objects": writer.objects,
                "lastWrite": writer.last_write,
            }
            for writer in inventory.old_writers
        ],
        "storedVersions": [
            {"crd": versions.crd, "storage": versions.storage, "stored": versions.stored}
            for versions in inventory.stored_versions
        ],
        "blockers": to_builtins(inventory.blockers),
    }


def _result(result: Result) -> Json:
    return {
        "apiVersion": result.api_version,
        "kind": result.kind,
        "namespace": result.namespace,
        "name": result.name,
        **_place(result.place),
        "allowed": result.allowed,
        "findings": [_entry(entry) for entry in result.entries],
    }


def _entry(entry: ReportedFinding) -> Json:
    return {
        "rule": entry.rule,
        "severity": entry.severity,
        "field": entry.field,
        "message": entry.message,
        **_place(entry.place),
        **({"builds": entry.builds} if entry.builds else {}),
    }


def _place(place: Place | None) -> Json:
    return {"file": place.file, "line": place.line, "column": place.column} if place else {}
