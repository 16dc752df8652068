"""`keelhook convert`."""

from enum import StrEnum
from typing import Annotated

import typer

from keelhook.app.plugins import load_catalog
from keelhook.conversion import built_in_registry
from keelhook.objects.documents.sources import STDIN
from keelhook.objects.errors import UserError
from keelhook.tools.cli.options import ExcludeOption, PartialOption, PathsArgument
from keelhook.tools.migrate.run import ConvertOptions, convert_paths
from keelhook.webhooks.engine import Engine

_REGISTRY = built_in_registry()
_Version = StrEnum("_Version", _REGISTRY.versions)  # type: ignore[misc]


def convert(
    paths: PathsArgument,
    to: Annotated[_Version, typer.Option(help="The version to convert to.")],
    all_kinds: Annotated[
        bool, typer.Option("--all", help="Convert Cluster API's own kinds too.")
    ] = False,
    diff: Annotated[bool, typer.Option("--diff", help="Print only what would change.")] = False,
    write: Annotated[bool, typer.Option("--write", help="Replace each file.")] = False,
    force: Annotated[
        bool, typer.Option("--force", help="With --write: even if something would be lost.")
    ] = False,
    partial: PartialOption = False,
    exclude: ExcludeOption = None,
) -> None:
    """Move Metal3 and Cluster API manifests to another version, changing only what must change.

    Exits with 0 when all is converted, 1 when something is lost, left to you or will be refused,
    and 2 when a file cannot be read or written.
    """
    if write and STDIN in paths:
        raise UserError("--write cannot replace standard input; name a file, or leave it out")
    if force and not write:
        raise UserError("--force only applies to --write; add that, or leave it out")
    options = ConvertOptions(
        target=to.value,
        all_kinds=all_kinds,
        write=write,
        diff=diff,
        force=force,
        partial=partial,
        exclude=exclude or (),
    )
    engine = Engine(catalog=load_catalog())
    raise typer.Exit(convert_paths(paths, options, _REGISTRY, engine).exit_status)
