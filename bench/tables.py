"""The benchmark's results, as the Markdown tables of docs/performance.md."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from keelhook.objects.errors import UserError


def table(header: str, rows: Iterable[Sequence[object]], *, words: int = 1) -> str:
    """`header` has ` | ` between its names. The first `words` columns are text, not figures."""
    columns = range(header.count(" | ") + 1)
    rule = "|".join("---" if column < words else "--:" for column in columns)
    lines = [f"| {' | '.join(map(str, row))} |" for row in rows]
    return "\n".join([f"| {header} |", f"|{rule}|", *lines])


def spread(ratios: Sequence[float]) -> str:
    return f"{min(ratios):.2f} to {max(ratios):.2f}"


def put_on_page(page: Path, new: str) -> None:
    """Replaces the page's table that has the same header."""
    header = new.partition("\n")[0]
    old = re.compile(rf"^{re.escape(header)}(\n\|.*)*", re.MULTILINE)
    text, found = old.subn(lambda _: new, page.read_text())
    if found != 1:
        raise UserError(f"{page} has {found} tables with the header {header}, and should have one")
    page.write_text(text)
