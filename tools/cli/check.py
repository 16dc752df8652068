"""`keelhook check`."""

from pathlib import Path
from typing import Annotated

import typer

from keelhook.app.plugins import load_catalog
from keelhook.conversion import built_in_registry
from keelhook.tools.check.run import CheckOptions, check_paths
from keelhook.tools.cli.cluster_options import Context
from keelhook.tools.cli.options import (
    AllowUncheckedOption,
    ConfigOption,
    ExcludeOption,
    OutputOption,
    PartialOption,
    PathsArgument,
    PoliciesOption,
    StrictOption,
)
from keelhook.tools.report.output import Format, print_report


def check(
    paths: PathsArgument,
    output: OutputOption = Format.TEXT,
    strict: StrictOption = False,
    namespace: Annotated[
        str, typer.Option("--namespace", "-n", help="The namespace of objects that name none.")
    ] = "",
    config: ConfigOption = None,
    kubeconfig: Annotated[
        Path | None, typer.Option(help="Read CRDs, and what the files lack, from this cluster.")
    ] = None,
    context: Context = None,
    crds: Annotated[
        list[Path] | None,
        typer.Option(help="Judge by these CRDs too, as the API server would. Repeatable."),
    ] = None,
    envsubst: Annotated[
        bool, typer.Option("--envsubst", help="Fill ${VARIABLES} from the environment.")
    ] = False,
    partial: PartialOption = False,
    exclude: ExcludeOption = None,
    allow_empty: Annotated[
        bool, typer.Option("--allow-empty", help="Accept inputs that hold no manifest.")
    ] = False,
    update: Annotated[
        bool,
        typer.Option("--update", help="Judge each object as an edit of the one in the cluster."),
    ] = False,
    policies: PoliciesOption = None,
    fetch: Annotated[
        bool, typer.Option("--fetch", help="Let Kustomize builds fetch their remote bases.")
    ] = False,
    allow_unchecked: AllowUncheckedOption = False,
) -> None:
    """Judge manifests as the webhook would.

    Exits with 0 when nothing is denied, 1 when something is, and 2 when an input is unreadable
    or the verdict hangs on a check that could not be run.
    """
    catalog = load_catalog()
    settings = None
    if config:
        from keelhook.app.configuration import load_settings

        settings = load_settings(config, catalog)
    options = CheckOptions(
        settings=settings,
        catalog=catalog,
        registry=built_in_registry(),
        kubeconfig=kubeconfig,
        context=context,
        crds=crds or (),
        policies=policies or (),
        exclude=exclude or (),
        namespace=namespace,
        envsubst=envsubst,
        partial=partial,
        update=update,
        strict=strict,
        allow_empty=allow_empty,
        fetch=fetch,
    )
    report = check_paths(paths, options)
    if allow_unchecked:
        report.accept_unchecked()
    print_report(report, output, catalog=catalog)
    raise typer.Exit(report.exit_status)
