"""The options that choose a cluster and a part of it, spelt as in kubectl."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from keelhook.objects.errors import UserError

if TYPE_CHECKING:
    from keelhook.app.cluster.client import Client


def _context_names(ctx: typer.Context, incomplete: str) -> list[str]:
    from keelhook.app.cluster.kubeconfig import Kubeconfig as Files

    named = ctx.params.get("kubeconfig")
    try:
        names = Files(Path(named) if named else None).contexts
    except UserError:
        return []
    return [name for name in names if name.startswith(incomplete)]


Kubeconfig = Annotated[
    Path | None,
    typer.Option(help="The kubeconfig. Default: the files in $KUBECONFIG, else ~/.kube/config."),
]
Context = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="Use this context of the kubeconfig.", autocompletion=_context_names
    ),
]
AllNamespaces = Annotated[
    bool,
    typer.Option("--all-namespaces", "-A", help="Every namespace, even with -n. The default."),
]


def connect_to_write(kubeconfig: Path | None, context: str | None) -> "Client":
    """Names the cluster before anything in it changes, since the user may not have."""
    from keelhook.app.cluster.client import connect

    client = connect(kubeconfig, context)
    typer.echo(f"Using {client.describe()}", err=True)
    return client
