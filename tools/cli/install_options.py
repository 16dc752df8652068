"""The options that `install`, `uninstall`, `status` and `manifests` share."""

from pathlib import Path
from typing import Annotated

import typer

from keelhook.manifests.names import DEFAULT_NAMESPACE

DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would change; change nothing.")]
Namespace = Annotated[
    str | None, typer.Option(help=f"Where the replicas run. Default: {DEFAULT_NAMESPACE}.")
]
Image = Annotated[str | None, typer.Option(help="The image built from Keelhook's Dockerfile.")]
Config = Annotated[Path | None, typer.Option(help="The configuration file.")]
WarnOnly = Annotated[
    bool, typer.Option("--warn-only", help="Start with a configuration in which no rule denies.")
]
CertManager = Annotated[
    bool, typer.Option("--cert-manager", help="Have cert-manager issue the certificate.")
]
ClientCa = Annotated[
    Path | None, typer.Option(help="Take reviews only from callers certified by this CA.")
]
Observe = Annotated[
    bool | None,
    typer.Option(
        "--observe/--enforce",
        help="A trial that only warns and fails open, or the real thing.",
        show_default=False,
    ),
]
NamespaceSelector = Annotated[
    str | None,
    typer.Option(metavar="SELECTOR", help="Guard only namespaces with these labels, as in a=b,!c."),
]
