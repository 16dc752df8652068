"""The options that `check` and `audit` share."""

from pathlib import Path
from typing import Annotated

import typer

from keelhook.app.report.output import Format

OutputOption = Annotated[
    Format, typer.Option("--output", "--format", "-o", help="The format of the report.")
]
StrictOption = Annotated[bool, typer.Option("--strict", help="Exit with 1 on warnings too.")]
ConfigOption = Annotated[Path | None, typer.Option(help="The webhook's configuration file.")]
