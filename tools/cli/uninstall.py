"""`keelhook uninstall`."""

import sys
from typing import Annotated

import typer

from keelhook.conversion import built_in_registry
from keelhook.tools.cli.cluster_options import Context, Kubeconfig, connect_to_write
from keelhook.tools.cli.install_options import DryRun
from keelhook.tools.install import uninstalling
from keelhook.tools.install.objects import Writer


def uninstall(
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    conversion: Annotated[
        bool, typer.Option("--conversion", help="Only hand the CRDs back; keep the webhooks.")
    ] = False,
    yes: Annotated[
        bool, typer.Option("--yes", help="Go on even if a CRD is left with no converter.")
    ] = False,
    dry_run: DryRun = False,
) -> None:
    """Remove Keelhook, and leave each CRD as it was found. Works with the server dead."""

    def agrees(loss: str) -> bool:
        typer.echo(loss, err=True)
        return yes or dry_run or (sys.stdin.isatty() and typer.confirm("Go on?", err=True))

    writer = Writer(connect_to_write(kubeconfig, context), typer.echo, dry_run)
    undo = uninstalling.uninstall_conversion if conversion else uninstalling.uninstall
    undo(writer, built_in_registry(), agrees=agrees)
