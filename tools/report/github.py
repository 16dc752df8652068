"""The report as GitHub Actions workflow commands, which annotate a pull request."""

from collections.abc import Iterator

from keelhook.tools.report.model import Report
from keelhook.tools.report.safe import printable
from keelhook.tools.report.text import closing
from keelhook.webhooks.model.verdict import Severity

_COMMANDS = {Severity.DENY: "error", Severity.ERROR: "error", Severity.WARN: "warning"}


def render(report: Report) -> Iterator[str]:
    for result, entry in report.entries():
        properties = f"title={_property(entry.rule)}"
        if place := entry.place:
            where = f"file={_property(place.file)},line={place.line},col={place.column}"
            properties = f"{where},{properties}"
        message = _data(f"{result}: {entry}" if result else str(entry))
        yield f"::{_COMMANDS.get(entry.severity, 'notice')} {properties}::{message}"
    yield from closing(report)


def _data(text: str) -> str:
    return printable(text).replace("%", "%25")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
