"""The plan that ends a run of `convert`: for a terminal, for a pull request, and as JSON."""

import re
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

from msgspec import to_builtins

from keelhook.objects.paths import Json
from keelhook.tools.report.model import MigrationPlan, PlanEntry, PlanState
from keelhook.tools.report.safe import printable

VERSION = 1

_TITLES = {
    PlanState.CONVERTED: "Converted",
    PlanState.NOT_CONVERTED: "Not converted, though Keelhook knows the kind",
    PlanState.NEWER_VERSION: "A newer version exists, and Keelhook cannot convert to it",
    PlanState.NOT_SERVED: "No longer served, or not yet",
    PlanState.NOT_YAML: "In a file that is not YAML, or in embedded text",
    PlanState.UNKNOWN: "Unknown provider or kind",
    PlanState.NOT_LOOKED_AT: "Not looked at",
}
#: Of the files that need nothing more, a terminal shows no more than this.
_MOST_CONVERTED_SHOWN = 3
_MARKUP = re.compile(r"[\\`*_\[\]<>&@#~|$]")


def as_text(plan: MigrationPlan) -> Iterator[str]:
    for state, entries in groupby(plan.entries, attrgetter("state")):
        yield f"{_title(state, plan)}:"
        for entry in entries:
            yield printable(f"  {entry.subject}{_kinds(entry)}")
            yield printable(f"    Next: {entry.next_step}.")
            shown = entry.files[: _MOST_CONVERTED_SHOWN if state is PlanState.CONVERTED else None]
            yield from (printable(f"    {file}") for file in shown)
            if more := len(entry.files) - len(shown):
                yield f"    and {more:,} more"
    yield from _proof(plan)
    yield _outcome(plan)


def as_markdown(plan: MigrationPlan) -> Iterator[str]:
    yield from ("## Migration plan", "", f"**{_outcome(plan)}**", *_proof(plan))
    for state, entries in groupby(plan.entries, attrgetter("state")):
        yield from ("", f"### {_title(state, plan)}", "")
        for entry in entries:
            box = "x" if state is PlanState.CONVERTED and plan.is_written else " "
            yield f"- [{box}] **{_escaped(entry.subject)}**{_escaped(_kinds(entry))}"
            yield f"  - Next: {_with_commands(entry.next_step)}."
            yield from (f"  - {_code(file)}" for file in entry.files)


def as_data(plan: MigrationPlan) -> Json:
    return {
        "version": VERSION,
        "finished": plan.is_finished,
        "written": plan.is_written,
        "builds": plan.builds,
        "provedBuilds": plan.proved_builds,
        "entries": to_builtins(plan.entries),
    }


def _title(state: PlanState, plan: MigrationPlan) -> str:
    is_pending = state is PlanState.CONVERTED and not plan.is_written
    return "Converted, but not written" if is_pending else _TITLES[state]


def _proof(plan: MigrationPlan) -> Iterator[str]:
    if plan.builds:
        yield f"Kustomize builds proved: {plan.proved_builds:,} of {plan.builds:,}."


def _outcome(plan: MigrationPlan) -> str:
    if count := len({file for entry in plan.left for file in entry.files}):
        return f"Not finished: something is left in {count:,} file{'s' * (count != 1)}."
    if plan.proved_builds < plan.builds:
        return "Not finished: not every build is proved."
    if not plan.is_finished:
        return "Nothing is left once this is written. Add --write to do that."
    return "Finished: nothing is left."


def _kinds(entry: PlanEntry) -> str:
    return f": {', '.join(entry.kinds)}" if entry.kinds else ""


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text))


def _code(text: str) -> str:
    """A name may hold backticks of its own."""
    text = printable(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _with_commands(step: str) -> str:
    parts = enumerate(step.split("`"))
    return "".join(_code(part) if index % 2 and part else _escaped(part) for index, part in parts)
