"""`keelhook status`."""

from datetime import UTC, datetime

import typer

from keelhook.app.install import options
from keelhook.app.install.health import Level, examine

_COLOURS = {Level.OK: "green", Level.WARNING: "yellow", Level.PROBLEM: "red"}


def status(kubeconfig: options.Kubeconfig = None) -> None:
    """Prove with dry runs that the API server reaches Keelhook. Exit 1 on any problem."""
    healthy = True
    for finding in examine(options.connect(kubeconfig), datetime.now(UTC)):
        typer.echo(typer.style(f"{finding.level:9}", fg=_COLOURS[finding.level]) + finding.message)
        if finding.remedy:
            typer.echo(f"{'':9}fix: {finding.remedy}")
        healthy &= finding.level is not Level.PROBLEM
    raise typer.Exit(0 if healthy else 1)
