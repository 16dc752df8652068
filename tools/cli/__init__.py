"""The command line. Each command is the function of its name in the module of its name."""

import contextlib
import gc
import os
import sys
from collections.abc import Iterator
from importlib import import_module
from typing import Annotated

import typer

from keelhook.objects.errors import UserError
from keelhook.tools.kustomize.references import without_credentials
from keelhook.tools.report.safe import printable

COMMANDS = (
    "serve",
    "install",
    "uninstall",
    "status",
    "manifests",
    "check",
    "convert",
    "compare",
    "audit",
    "placement",
    "explain",
    "sandbox",
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"keelhook {version('keelhook')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """The admission and conversion webhook for Cluster API management clusters."""


@contextlib.contextmanager
def _loading() -> Iterator[None]:
    """What is imported lives for good, so no collection need walk it: not now, nor at exit."""
    gc.disable()
    yield
    gc.freeze()
    gc.set_threshold(20_000)  # Large inputs, too, allocate much and drop little.
    gc.enable()


def _command_first(arguments: list[str]) -> list[str]:
    """kubectl takes --kubeconfig and --context before the command too, and aliases rely on it."""
    at = 0
    while at < len(arguments) and arguments[at].partition("=")[0] in ("--kubeconfig", "--context"):
        at += 1 if "=" in arguments[at] else 2
    return [*arguments[at : at + 1], *arguments[:at], *arguments[at + 1 :]]


def main(arguments: list[str] | None = None) -> None:
    arguments = _command_first(sys.argv[1:] if arguments is None else arguments)
    # Looking for them reads every installed package's metadata, and none should see objects.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    named = [name for name in arguments[:1] if name in COMMANDS]
    app = typer.Typer(
        add_completion=not named,  # Its options can only stand before a command.
        callback=_options,
        no_args_is_help=True,
        context_settings={"help_option_names": ["-h", "--help"]},
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    # Importing only the command that was asked for keeps start-up short.
    with _loading():
        for name in named or COMMANDS:
            app.command(name)(getattr(import_module(f"{__name__}.{name}"), name))
    try:
        app(arguments, prog_name="keelhook")
    except UserError as error:
        for line in without_credentials(f"keelhook: {error}").split("\n"):
            print(printable(line), file=sys.stderr)
        sys.exit(2)
