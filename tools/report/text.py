"""The report for people."""

import unicodedata
from collections.abc import Iterator, Sequence

from msgspec.structs import astuple, replace
from typer import style

from keelhook.tools.report.model import (
    Inventory,
    Place,
    PlacementTables,
    Report,
    ReportedFinding,
    Result,
)
from keelhook.tools.report.repeats import Repeats, gathered
from keelhook.tools.report.safe import printable
from keelhook.webhooks.model.verdict import Severity

_LABELS = {
    Severity.DENY: ("denied", "red"),
    Severity.ERROR: ("error", "red"),
    Severity.WARN: ("warning", "yellow"),
    Severity.AUDIT: ("audit", "blue"),
    Severity.NOT_CHECKED: ("not checked", "cyan"),
}
_MOST_NAMED = 5


def render(report: Report, *, colour: bool = False) -> Iterator[str]:
    findings = (line for repeats in gathered(report) for line in _once(repeats, colour))
    if report.placement is None:
        yield from findings
        yield from closing(report)
        return
    for block in (*_placement_tables(report.placement), [*findings]):
        if block:
            yield from (*block, "")
    yield _placement_summary(report, report.placement)


def closing(report: Report) -> Iterator[str]:
    """What follows the findings."""
    if report.inventory is not None:
        columns = ("RULE", "NAMESPACE", "SEVERITY", "OBJECTS")
        yield from _table("Findings by rule and namespace", columns, report.tally())
        yield from inventory_tables(report.inventory)
        yield ""
    if count := report.without_schema:
        yield (
            f"{_some(count, 'object')} had no schema, so the API server may still refuse "
            f"{'it' if count == 1 else 'them'}. Save your cluster's CRDs with "
            "`kubectl get crds -o yaml > crds.yaml`, and add `--crds crds.yaml`."
        )
    if any(entry.is_unchecked and entry.fails(strict=False) for _, entry in report.entries()):
        yield "The verdict hangs on what was not checked. To accept that, add --allow-unchecked."
    yield _summary(report)


def inventory_tables(inventory: Inventory) -> Iterator[str]:
    yield from _table(
        "Field managers that still write v1beta1",
        ("MANAGER", "KIND", "OBJECTS", "LAST WRITE"),
        [(old.manager, old.kind, old.objects, old.last_write) for old in inventory.old_writers],
    )
    yield from _table(
        "Stored versions",
        ("CRD", "STORAGE", "STORED"),
        [(each.crd, each.storage, ", ".join(each.stored)) for each in inventory.stored_versions],
    )
    yield from _table(
        "To do before Cluster API drops v1beta1",
        ("TYPE", "NAME", "NEXT STEP"),
        [*map(astuple, inventory.blockers)],
    )


def _once(repeats: Repeats, colour: bool) -> Iterator[str]:
    result, first = repeats[0]
    if len(repeats) > 1:
        rules = ", ".join(dict.fromkeys(entry.rule for _, entry in repeats))
        message = f"{first.message} (the first of {len(repeats):,})"
        first = replace(first, rule=rules, message=message)
    yield from lines_of(first, result, colour=colour)
    if len(repeats) > 1 and first.place and (first.severity is Severity.WARN or not result):
        yield printable(f"      also at {_few([str(entry.place) for _, entry in repeats[1:]])}")


def _few(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")


def lines_of(
    entry: ReportedFinding, result: Result | None = None, *, colour: bool = False
) -> Iterator[str]:
    """One finding, and the line of its file if that may be shown."""
    label, hue = _LABELS[entry.severity]
    message = entry.message.removeprefix(f"{label}: ")
    if entry.builds:
        message += f" (in the build{'s' * (len(entry.builds) > 1)} of {_few(entry.builds)})"
    label = entry.label or label
    where = printable(f"{entry.place}: ") if entry.place else ""
    what = printable(": ".join(str(part) for part in (result, entry.field, message) if part))
    rule = printable(f"[{entry.rule}]")
    if colour:
        where, rule = style(where, bold=True), style(rule, dim=True)
        label = style(label, fg=hue, bold=True)
    yield f"{where}{label}: {what} {rule}" if entry.rule else f"{where}{label}: {what}"
    if entry.place and entry.place.excerpt and not entry.is_unchecked:
        yield from _excerpt(entry.place, style("^", fg=hue, bold=True) if colour else "^")


def _excerpt(place: Place, caret: str) -> Iterator[str]:
    before = printable(place.excerpt[: place.indent])
    width = sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in before)
    gutter = f"{place.line:>5}"
    yield f"{gutter} | {printable(place.excerpt)}"
    yield f"{' ' * len(gutter)} | {' ' * width}{caret}"


def _table(title: str, columns: Sequence[str], rows: Sequence[Sequence[object]]) -> Iterator[str]:
    yield ""
    yield f"{title}:" if rows else f"{title}: none"
    if rows:
        yield from (f"  {line}" for line in _with_headings(columns, rows))


def _with_headings(columns: Sequence[str], rows: Sequence[Sequence[object]]) -> list[str]:
    cells = [["-" if cell in (None, "") else printable(str(cell)) for cell in row] for row in rows]
    return aligned([columns, *cells]) if rows else []


def _placement_tables(tables: PlacementTables) -> Iterator[list[str]]:
    rows = map(astuple, (*tables.machines, *tables.free_hosts))
    yield _with_headings(
        ("NAMESPACE", "MACHINE", "HOST", "DOMAIN", "IN-USE", "EXPECTED", "FLAGS"),
        [(*cells, ",".join(flags)) for *cells, flags in rows],
    )
    yield _with_headings(
        ("NAMESPACE", "DOMAIN", "HOSTS", "FREE", "AVAILABLE"), [*map(astuple, tables.domains)]
    )


def _placement_summary(report: Report, tables: PlacementTables) -> str:
    counts, wrong = report.counts(), tables.mismatches
    parts = [_some(len(tables.machines), "machine"), f"{wrong:,} mismatch{'es' * (wrong != 1)}"]
    for severity, noun in ((Severity.DENY, "error"), (Severity.WARN, "warning")):
        if counts[severity]:
            parts.append(_some(counts[severity], noun))
    return ", ".join(parts)


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Columns as kubectl lays them out: never wrapped or cut, so that grep and awk work."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _summary(report: Report) -> str:
    counts = report.counts()
    denied = sum(
        any(entry.severity is Severity.DENY for entry in result.entries)
        for result in report.results
    )
    parts = [f"{denied:,} denied", _some(counts[Severity.WARN], "warning")]
    if counts[Severity.AUDIT]:
        parts.append(_some(counts[Severity.AUDIT], "audit finding"))
    if counts[Severity.NOT_CHECKED]:
        parts.append(f"{_some(counts[Severity.NOT_CHECKED], 'check')} not made")
    if counts[Severity.ERROR]:
        parts.append(_some(counts[Severity.ERROR], "error"))
    summary = f"Checked {_some(len(report.results), 'object')}: {', '.join(parts)}."
    if report.skipped:
        summary += f" No rule applies to {_some(report.skipped, 'other object')}."
    return summary


def _some(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
