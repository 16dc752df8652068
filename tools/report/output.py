"""Prints a report in the format that was asked for."""

import json
import os
import sys
import time
from collections.abc import Iterable
from enum import StrEnum
from io import TextIOWrapper

from keelhook.tools.report import data, github, migration_plan, text
from keelhook.tools.report.model import MigrationPlan, Report, ReportedFinding
from keelhook.webhooks.model.catalog import Catalog


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    SARIF = "sarif"
    JUNIT = "junit"
    GITHUB = "github"


class AuditFormat(StrEnum):
    """Every `Format`, and the one that is only about a cluster's objects."""

    TEXT = Format.TEXT
    JSON = Format.JSON
    SARIF = Format.SARIF
    JUNIT = Format.JUNIT
    GITHUB = Format.GITHUB
    POLICY_REPORT = "policyreport"


class PlacementFormat(StrEnum):
    TEXT = Format.TEXT
    JSON = Format.JSON


class PlanFormat(StrEnum):
    TEXT = Format.TEXT
    MARKDOWN = "markdown"
    JSON = Format.JSON


def render(
    report: Report,
    output: Format | AuditFormat | PlacementFormat,
    *,
    colour: bool = False,
    catalog: Catalog | None = None,
) -> Iterable[str]:
    """Lines, or blocks of them, without their last line end."""
    if output is AuditFormat.POLICY_REPORT:
        from keelhook.tools.report.policy_report import as_policy_reports

        return [json_for_logs(as_policy_reports(report, now=int(time.time())))]
    match Format(output):
        case Format.TEXT:
            return text.render(report, colour=colour)
        case Format.GITHUB:
            return github.render(report)
        case Format.JSON if report.placement:
            return [json_for_logs(data.placement_as_json(report, report.placement), indent=2)]
        case Format.JSON:
            return [json_for_logs(data.as_json(report))]
        case Format.SARIF:
            from keelhook.tools.report import sarif

            return [json_for_logs(sarif.as_sarif(report, catalog))]
        case Format.JUNIT:
            from keelhook.tools.report import junit

            return junit.render(report)


def print_report(
    report: Report,
    output: Format | AuditFormat | PlacementFormat,
    *,
    catalog: Catalog | None = None,
) -> None:
    print_lines(render(report, output, colour=_wants_colour(), catalog=catalog))


def print_lines(lines: Iterable[str]) -> None:
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.stdout.writelines(f"{line}\n" for line in lines)
    sys.stdout.flush()


def print_plan(plan: MigrationPlan, output: PlanFormat) -> None:
    """As text it goes to standard error, since standard output then holds manifests."""
    if output is PlanFormat.TEXT:
        sys.stderr.writelines(f"{line}\n" for line in ("", *migration_plan.as_text(plan)))
    elif output is PlanFormat.MARKDOWN:
        sys.stdout.buffer.writelines(f"{it}\n".encode() for it in migration_plan.as_markdown(plan))
    else:
        print(json_for_logs(migration_plan.as_data(plan), indent=2))


def tell(report: Report, entry: ReportedFinding) -> None:
    """Adds a finding, and shows it at once on standard error: standard output holds manifests."""
    report.problems.append(entry)
    sys.stderr.writelines(f"{line}\n" for line in text.lines_of(entry))


def json_for_logs(value: object, indent: int | None = None) -> str:
    # Escaped, since CI runners take `##[` in a log for a command.
    return json.dumps(value, indent=indent).replace("##", "#\\u0023")


def _wants_colour() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    capable = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
    return capable or bool(os.environ.get("FORCE_COLOR"))
