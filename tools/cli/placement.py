"""`keelhook placement`."""

from functools import partial
from typing import Annotated

import typer

from keelhook.app.cluster.client import connect
from keelhook.tools.cli.cluster_options import AllNamespaces, Context, Kubeconfig
from keelhook.tools.cli.options import ConfigOverInstalled
from keelhook.tools.install import options
from keelhook.tools.report.output import PlacementFormat, print_report


def placement(
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    namespace: Annotated[
        str | None, typer.Option("--namespace", "-n", help="Show this namespace alone.")
    ] = None,
    all_namespaces: AllNamespaces = False,
    output: Annotated[
        PlacementFormat, typer.Option("--output", "-o", help="The format.")
    ] = PlacementFormat.TEXT,
    config: ConfigOverInstalled = None,
) -> None:
    """Show whether each machine has a usable data template for its host's failure domain.

    Exits with 0 when all do, 1 on a mismatch or an error, and 2 when the cluster cannot be read.
    """
    from keelhook.app.cluster.live import LiveCluster
    from keelhook.app.plugins import load_catalog
    from keelhook.conversion import built_in_registry
    from keelhook.tools.audit.placement import compare_placement
    from keelhook.tools.audit.settings import settings_for
    from keelhook.tools.audit.survey import survey_cluster
    from keelhook.tools.check.facts import Remembered
    from keelhook.webhooks.engine.modes import ModeTable
    from keelhook.webhooks.model.settings import Settings

    namespace = None if all_namespaces else namespace
    if namespace is not None:
        options.checked_namespace(namespace)
    catalog = load_catalog()
    client = connect(kubeconfig, context)
    settings = settings_for(client, config, catalog, partial(typer.echo, err=True))
    mode_table = ModeTable(catalog.stored_checks, settings or Settings())
    survey, gaps = survey_cluster(client, built_in_registry(), namespace)
    cluster = Remembered(LiveCluster(client))
    report = compare_placement(survey, gaps, lambda request: mode_table.modes(request, cluster))
    print_report(report, output)
    raise typer.Exit(report.exit_status)
