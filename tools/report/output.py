"""Prints a report in the format that was asked for."""

import json
import os
import sys
import time
from collections.abc import Iterable
from enum import StrEnum
from io import TextIOWrapper

from keelhook.tools.report import data, github, text
from keelhook.tools.report.model import Report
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


def render(
    report: Report,
    output: Format | AuditFormat,
    *,
    colour: bool = False,
    catalog: Catalog | None = None,
) -> Iterable[str]:
    """Lines, or blocks of them, without their last line end."""
    if output is AuditFormat.POLICY_REPORT:
        from keelhook.tools.report.policy_report import as_policy_reports

        return [_json(as_policy_reports(report, now=int(time.time())))]
    match Format(output):
        case Format.TEXT:
            return text.render(report, colour=colour)
        case Format.GITHUB:
            return github.render(report)
        case Format.JSON:
            return [_json(data.as_json(report))]
        case Format.SARIF:
            from keelhook.tools.report import sarif

            return [_json(sarif.as_sarif(report, catalog))]
        case Format.JUNIT:
            from keelhook.tools.report import junit

            return junit.render(report)


def print_report(
    report: Report, output: Format | AuditFormat, *, catalog: Catalog | None = None
) -> None:
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    lines = render(report, output, colour=_wants_colour(), catalog=catalog)
    sys.stdout.writelines(f"{line}\n" for line in lines)
    sys.stdout.flush()


def _json(value: object) -> str:
    # Escaped, since CI runners take `##[` in a log for a command.
    return json.dumps(value).replace("##", "#\\u0023")


def _wants_colour() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    capable = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
    return capable or bool(os.environ.get("FORCE_COLOR"))
