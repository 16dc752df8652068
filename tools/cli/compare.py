"""`keelhook compare`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from keelhook.conversion import built_in_registry
from keelhook.objects.documents.sources import STDIN
from keelhook.objects.errors import UserError
from keelhook.tools.cli.options import ExcludeOption
from keelhook.tools.compare.consequences import compare_builds
from keelhook.tools.compare.output import as_data, as_lines
from keelhook.tools.compare.sides import read_side
from keelhook.tools.kustomize.runner import BuildOptions
from keelhook.tools.report.output import json_for_logs, print_lines
from keelhook.tools.report.safe import printable

_SIDE = "A file, a folder, or - for standard input."


class ComparisonFormat(StrEnum):
    TEXT = "text"
    JSON = "json"


def compare(
    old: Annotated[Path, typer.Argument(metavar="OLD", readable=False, help=_SIDE)],
    new: Annotated[Path, typer.Argument(metavar="NEW", readable=False, help=_SIDE)],
    output: Annotated[
        ComparisonFormat,
        typer.Option("--output", "--format", "-o", help="The format of the report."),
    ] = ComparisonFormat.TEXT,
    exclude: ExcludeOption = None,
    fetch: Annotated[
        bool, typer.Option("--fetch", help="Let Kustomize builds fetch their remote bases.")
    ] = False,
) -> None:
    """Say whether two sets of manifests are the same objects, and what applying NEW would do.

    They may be in any versions. Exits with 0 when they are the same in the newest version,
    1 when they are not, and 2 when a side cannot be read.
    """
    if old == new == STDIN:
        raise UserError("only one side can be standard input; give the other as <(COMMAND)")
    registry = built_in_registry()
    builds = BuildOptions(fetch=fetch)
    before, after = (read_side(path, registry, exclude or (), builds) for path in (old, new))
    found = compare_builds(before.objects, after.objects, registry)
    warnings = [*before.warnings, *after.warnings]
    if output is ComparisonFormat.JSON:
        print_lines([json_for_logs(as_data(found, warnings), indent=2)])
    else:
        sys.stderr.writelines(f"{printable(line)}\n" for line in warnings)
        print_lines(map(printable, as_lines(found, sum(map(len, after.objects.values())))))
    raise typer.Exit(bool(found))
