"""Patches whose build is not known, such as those in a Flux Kustomization or on standard input."""

import re
from typing import Any

from keelhook.conversion import Table
from keelhook.objects.paths import Json, Path, value_at, walk
from keelhook.tools.migrate.migration import Migration, Outcome
from keelhook.webhooks.model.wording import quote

_POINTER = re.compile(r"(?<![^\s\"'])/spec(?:/[\w-]+)+")


def report_unfollowed(value: Any, migration: Migration) -> None:
    """Reports each target and path that the change of version would leave without effect."""
    for at, entry in walk(value):
        if not isinstance(entry, dict):
            continue
        if "version" in entry and "apiVersion" not in entry:
            _check_target(entry, at, migration)
        if isinstance(entry.get("patch"), str):
            _check_patch(entry, at, migration)


def _tables_for(target: Any, migration: Migration) -> list[Table]:
    kind, group = (value_at(target, (key,)) for key in ("kind", "group"))
    return [
        table
        for table in migration.registry
        if table.kind == kind or (table.group == group and "kind" not in target)
    ]


def _check_target(target: Json, at: Path, migration: Migration) -> None:
    if "kind" in target or at[-1:] == ("target",):
        has_type = "kind" in target or "group" in target
        for table in _tables_for(target, migration) if has_type else migration.registry:
            if f"{table.group}/{target['version']}" == migration.source_of(table):
                what = f"the {table.kind}" if "kind" in target else "what is converted"
                fix = f"change it, and its patch, to {migration.version}"
                message = f"this no longer selects {what}; {fix}"
                migration.report(Outcome.BY_HAND, (*at, "version"), message)
                return


def _check_patch(entry: Json, at: Path, migration: Migration) -> None:
    """A target with no version still matches, but its paths may not."""
    tables = _tables_for(entry.get("target"), migration)
    for pointer in dict.fromkeys(_POINTER.findall(entry["patch"])):
        path = tuple(pointer.split("/")[1:])
        renamed = {table.rename_path(path, migration.target_of(table)) for table in tables}
        for each in sorted(renamed - {path}):
            successor = quote("".join(f"/{part}" for part in each))
            message = f"{quote(pointer)} is {successor} in {migration.version}"
            migration.report(Outcome.BY_HAND, (*at, "patch"), f"{message}; change this patch")
