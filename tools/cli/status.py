"""`keelhook status`."""

from datetime import UTC, datetime

import typer

from keelhook.app.cluster.client import connect
from keelhook.app.plugins import load_catalog
from keelhook.conversion import built_in_registry
from keelhook.tools.cli.cluster_options import Context, Kubeconfig
from keelhook.tools.install.diagnosis import Level
from keelhook.tools.install.health import examine

_COLOURS = {Level.OK: "green", Level.WARNING: "yellow", Level.PROBLEM: "red"}


def status(kubeconfig: Kubeconfig = None, context: Context = None) -> None:
    """Prove with dry runs that the API server reaches Keelhook. Exit 1 on any problem."""
    healthy = True
    client = connect(kubeconfig, context)
    for diagnosis in examine(client, datetime.now(UTC), load_catalog(), built_in_registry()):
        typer.echo(
            typer.style(f"{diagnosis.level:9}", fg=_COLOURS[diagnosis.level]) + diagnosis.message
        )
        if diagnosis.remedy:
            typer.echo(f"{'':9}fix: {diagnosis.remedy}")
        healthy &= diagnosis.level is not Level.PROBLEM
    raise typer.Exit(0 if healthy else 1)
