"""`keelhook explain`."""

import sys
from typing import Annotated

from typer import Argument, Option


def explain(
    rule: Annotated[str | None, Argument(help="A rule's id. Left out, all are listed.")] = None,
    markdown: Annotated[
        bool, Option("--markdown", help="Print Markdown; with no rule, the whole reference.")
    ] = False,
) -> None:
    """Describe a rule: why it exists, what it judges, and a failing and a passing example."""
    from keelhook.app.plugins import load_catalog
    from keelhook.tools.explain import entry, find_rule, overview, reference_page

    catalog = load_catalog()
    if rule is not None:
        text = entry(find_rule(rule, catalog), catalog)
    else:
        text = reference_page(catalog) if markdown else overview(catalog)
    if markdown or not sys.stdout.isatty():
        print(text)
        return

    from rich.console import Console
    from rich.markdown import Markdown

    Console().print(Markdown(text, code_theme="ansi_dark"))
