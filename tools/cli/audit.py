"""`keelhook audit`."""

from functools import partial
from typing import Annotated

import typer

from keelhook.tools.cli.cluster_options import AllNamespaces, Context, Kubeconfig
from keelhook.tools.cli.options import (
    AllowUncheckedOption,
    AuditOutputOption,
    ConfigOverInstalled,
    PoliciesOption,
    StrictOption,
)
from keelhook.tools.report.output import AuditFormat, print_report
from keelhook.tools.report.progress import show_progress


def audit(
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    output: AuditOutputOption = AuditFormat.TEXT,
    strict: StrictOption = False,
    namespace: Annotated[
        str, typer.Option("--namespace", "-n", help="Audit this namespace alone.")
    ] = "",
    all_namespaces: AllNamespaces = False,
    config: ConfigOverInstalled = None,
    policies: PoliciesOption = None,
    allow_unchecked: AllowUncheckedOption = False,
) -> None:
    """Judge what a cluster already holds, without changing it.

    Exits with 0 when nothing breaks a denying rule, 1 when something does, and 2 when some
    objects could not be read or a policy could not be run.
    """
    from keelhook.app.cluster.client import connect
    from keelhook.app.plugins import load_catalog
    from keelhook.conversion import built_in_registry
    from keelhook.tools.audit.run import Audit
    from keelhook.tools.audit.settings import settings_for

    catalog, registry = load_catalog(), built_in_registry()
    namespace = "" if all_namespaces else namespace
    client = connect(kubeconfig, context)
    settings = settings_for(client, config, catalog, partial(typer.echo, err=True))
    with show_progress() as progress:
        report = Audit(
            client, settings, progress, namespace, catalog=catalog, registry=registry
        ).run(policies or ())
    report.strict, report.namespace = strict, namespace
    if allow_unchecked:
        report.accept_unchecked()
    print_report(report, output, catalog=catalog)
    raise typer.Exit(report.exit_status)
