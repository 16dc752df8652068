"""`keelhook convert`."""

import signal
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from keelhook.app.plugins import load_catalog
from keelhook.conversion import built_in_registry
from keelhook.conversion.provider_versions import Served
from keelhook.objects.documents.sources import STDIN
from keelhook.objects.errors import UserError
from keelhook.tools.cli.cluster_options import Context
from keelhook.tools.cli.options import ExcludeOption, PartialOption, PathsArgument
from keelhook.tools.kustomize.runner import TIME_LIMIT, BuildOptions
from keelhook.tools.migrate.run import ConvertOptions, convert_paths
from keelhook.tools.report.output import PlanFormat, print_plan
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
    output: Annotated[
        PlanFormat,
        typer.Option("--output", "-o", help="The plan's format. All but text replace the output."),
    ] = PlanFormat.TEXT,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with 1 unless the plan is finished.")
    ] = False,
    crds: Annotated[
        list[Path] | None,
        typer.Option(help="Go by the versions that these CRDs serve. Repeatable."),
    ] = None,
    kubeconfig: Annotated[
        Path | None, typer.Option(help="Go by the versions that this cluster serves.")
    ] = None,
    context: Context = None,
) -> None:
    """Move Metal3 and Cluster API manifests to another version, changing only what must change.

    Each Kustomize tree is built before and after, and written only if the objects are the same.
    The run ends with a plan of what is left. Exits with 0 when all that Keelhook converts is
    converted and proved, 1 when some of that is held or left, and 2 when a file cannot be read
    or written.
    """
    if write and STDIN in paths:
        raise UserError("--write cannot replace standard input; name a file, or leave it out")
    if force and not write:
        raise UserError("--force only applies to --write; add that, or leave it out")
    if all_kinds and only:
        raise UserError("--all and --only contradict each other; leave one out")
    if output is not PlanFormat.TEXT and diff:
        raise UserError(f"--diff and --output {output} would share standard output; leave one out")
    if output is not PlanFormat.TEXT and all(it.new_version != to.value for it in _REGISTRY):
        raise UserError(f"going back to {to.value} has no plan; leave --output out")
    options = ConvertOptions(
        target=to.value,
        only=only or (),
        write=write,
        diff=diff,
        force=force,
        partial=partial,
        exclude=exclude or (),
        show=output is PlanFormat.TEXT,
        served=_served(crds or [], kubeconfig, context),
        builds=BuildOptions(fetch=fetch, seconds=build_timeout),
    )
    # As with Ctrl-C, a half-written tree is then put back, and the builds and their copy go.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    engine = Engine(catalog=load_catalog())
    report = convert_paths(paths, options, _REGISTRY, engine)
    if report.plan:
        print_plan(report.plan, output)
    fails = strict and report.plan is not None and not report.plan.is_finished
    raise typer.Exit(report.exit_status or int(fails))


def _served(paths: list[Path], kubeconfig: Path | None, context: str | None) -> Served | None:
    if not (paths or kubeconfig or context):
        return None
    # Imported here, since most runs need neither the Kubernetes client nor jsonschema.
    from keelhook.app.cluster.client import connect
    from keelhook.tools.check.crds import Crds, read_crds

    client = connect(kubeconfig, context) if kubeconfig or context else None
    return Crds(read_crds(paths), client).served_versions
