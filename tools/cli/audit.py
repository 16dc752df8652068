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
    apply_reports: Annotated[
        bool,
        typer.Option(
            "--apply-reports",
            help="Also store the findings as PolicyReports. A broken rule then exits with 0.",
        ),
    ] = False,
) -> None:
    """Judge what a cluster already holds, without changing those objects.

    Exits with 0 when nothing breaks a denying rule, 1 when something does, and 2 when some
    objects could not be read or a policy could not be run.
    """
    from keelhook.app.cluster.client import connect
    from keelhook.app.plugins import load_catalog
    from keelhook.conversion import built_in_registry
    from keelhook.tools.audit.publishing import publish, require_report_crds
    from keelhook.tools.audit.run import Audit
    from keelhook.tools.audit.settings import settings_for
    from keelhook.tools.report.model import UNREADABLE, ReportedFinding
    from keelhook.webhooks.model.settings import Settings

    catalog, registry = load_catalog(), built_in_registry()
    namespace = "" if all_namespaces else namespace
    client = connect(kubeconfig, context)
    if apply_reports:
        require_report_crds(client)
    settings = settings_for(client, config, catalog, partial(typer.echo, err=True))
    with show_progress() as progress:
        report = Audit(
            client, settings or Settings(), progress, namespace, catalog=catalog, registry=registry
        ).run(policies or ())
    if settings is None:
        why = "the installed configuration cannot be read, and may deny more; give --config FILE"
        report.problems.insert(0, ReportedFinding.unchecked(UNREADABLE, why, fails=True))
    report.strict, report.namespace = strict, namespace
    if allow_unchecked:
        report.accept_unchecked()
    print_report(report, output, catalog=catalog)
    if apply_reports:
        publish(client, report)
        # The reports tell of the violations. A Job that failed for them would be run again.
        if report.exit_status == 1:
            return
    raise typer.Exit(report.exit_status)
