"""`keelhook convert`."""

import signal
import sys
from enum import StrEnum
from typing import Annotated

import typer

from keelhook.app.plugins import load_catalog
from keelhook.conversion import built_in_registry
from keelhook.objects.documents.sources import STDIN
from keelhook.objects.errors import UserError
from keelhook.tools.cli.options import ExcludeOption, PartialOption, PathsArgument
from keelhook.tools.kustomize.runner import TIME_LIMIT, BuildOptions
from keelhook.tools.migrate.run import ConvertOptions, convert_paths
from keelhook.webhooks.engine import Engine

_REGISTRY = built_in_registry()
_Version = StrEnum("_Version", _REGISTRY.versions)  # type: ignore[misc]


def convert(
    paths: PathsArgument,
    to: Annotated[_Version, typer.Option(help="The version to convert to.")],
    all_kinds: Annotated[
        bool, typer.Option("--all", help="Convert every kind that is known. The default.")
    ] = False,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="GROUP_OR_KIND", help="Convert just this. Repeatable."),
    ] = None,
    diff: Annotated[bool, typer.Option("--diff", help="Print only what would change.")] = False,
    write: Annotated[bool, typer.Option("--write", help="Replace each file.")] = False,
    force: Annotated[
        bool,
        typer.Option("--force", help="With --write: even what is lost, refused or not proved."),
    ] = False,
    fetch: Annotated[
        bool, typer.Option("--fetch", help="Let the proof fetch remote Kustomize bases.")
    ] = False,
    build_timeout: Annotated[
        int, typer.Option(min=1, max=86_400, metavar="SECONDS", help="For each build of the proof.")
    ] = TIME_LIMIT,
    partial: PartialOption = False,
    exclude: ExcludeOption = None,
) -> None:
    """Move Metal3 and Cluster API manifests to another version, changing only what must change.

    Each Kustomize tree is built before and after, and written only if the objects are the same.
    Exits with 0 when all is converted and proved, 1 when something is held or left,
    and 2 when a file cannot be read or written.
    """
    if write and STDIN in paths:
        raise UserError("--write cannot replace standard input; name a file, or leave it out")
    if force and not write:
        raise UserError("--force only applies to --write; add that, or leave it out")
    if all_kinds and only:
        raise UserError("--all and --only contradict each other; leave one out")
    options = ConvertOptions(
        target=to.value,
        only=only or (),
        write=write,
        diff=diff,
        force=force,
        partial=partial,
        exclude=exclude or (),
        builds=BuildOptions(fetch=fetch, seconds=build_timeout),
    )
    # As with Ctrl-C, a half-written tree is then put back, and the builds and their copy go.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    engine = Engine(catalog=load_catalog())
    raise typer.Exit(convert_paths(paths, options, _REGISTRY, engine).exit_status)
