"""The options that `check`, `convert`, `audit` and `placement` share."""

from pathlib import Path
from typing import Annotated

import typer

from keelhook.tools.report.output import AuditFormat, Format

PathsArgument = Annotated[
    list[Path],
    typer.Argument(
        metavar="PATH...", readable=False, help="Files, folders, or - for standard input."
    ),
]
PartialOption = Annotated[
    bool, typer.Option("--partial", help="The files are patches: no field is missing.")
]
ExcludeOption = Annotated[
    list[str] | None,
    typer.Option(metavar="GLOB", help="Pass over matching files and folders. Repeatable."),
]
_OUTPUT = typer.Option("--output", "--format", "-o", help="The format of the report.")
OutputOption = Annotated[Format, _OUTPUT]
AuditOutputOption = Annotated[AuditFormat, _OUTPUT]
StrictOption = Annotated[bool, typer.Option("--strict", help="Exit with 1 on warnings too.")]
AllowUncheckedOption = Annotated[
    bool,
    typer.Option("--allow-unchecked", help="Pass although a denying rule or a policy cannot run."),
]
PoliciesOption = Annotated[
    list[Path] | None,
    typer.Option(help="Run the ValidatingAdmissionPolicies in this file or folder. Repeatable."),
]
ConfigOption = Annotated[Path | None, typer.Option(help="The webhook's configuration file.")]
ConfigOverInstalled = Annotated[
    Path | None, typer.Option(help="Judge by this configuration file, not by the installed one.")
]
