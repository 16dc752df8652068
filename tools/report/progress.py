"""An audit's progress, on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def show_progress() -> Iterator[Callable[[str, int, int | None], None]]:
    """A bar on a terminal; in a log, a line for each page."""
    if not sys.stderr.isatty():
        yield _log_page
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Connecting", total=None)
        yield lambda kind, done, left: bar.update(
            task, description=kind, completed=done, total=done + (left or 0), refresh=True
        )


def _log_page(kind: str, done: int, left: int | None) -> None:
    if done:
        total = "" if left is None else f" of {done + left:,}"
        print(f"{kind}: read {done:,}{total}", file=sys.stderr)
