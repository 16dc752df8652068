"""Findings that say the same of many objects, gathered so that people read each reason once."""

import re
from collections.abc import Hashable

from keelhook.tools.report.model import Report, ReportedFinding, Result

Repeats = list[tuple[Result | None, ReportedFinding]]

_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*+"')


def gathered(report: Report) -> list[Repeats]:
    """In the order in which each first comes. What has to be mended one by one stands alone."""
    groups: dict[Hashable, Repeats] = {}
    for index, (result, entry) in enumerate(report.entries()):
        key: Hashable = index
        if result and entry.is_unchecked:
            # That "a" was not given and that "b" was not given are one reason.
            key = entry.severity, _QUOTED.sub("", entry.message)
        elif entry.is_unchecked and entry.place:
            key = entry.severity, entry.rule, _QUOTED.sub("", entry.message)
        elif result and entry.place and not entry.fails(report.strict):
            key = entry.severity, entry.rule, entry.message
        groups.setdefault(key, []).append((result, entry))
    return [*groups.values()]
