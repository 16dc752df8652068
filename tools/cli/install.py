"""`keelhook install`."""

from pathlib import Path
from typing import Annotated

import typer

from keelhook.app.configuration import load_settings, parse_settings
from keelhook.app.plugins import load_catalog
from keelhook.conversion import built_in_registry
from keelhook.manifests.names import NAME
from keelhook.objects.errors import UserError
from keelhook.tools.cli.cluster_options import Context, Kubeconfig, connect_to_write
from keelhook.tools.cli.install_options import (
    CertManager,
    ClientCa,
    Config,
    DryRun,
    Image,
    Namespace,
    NamespaceSelector,
    Observe,
    WarnOnly,
)
from keelhook.tools.install import installing, options
from keelhook.tools.install.installed import check_ca_may_change, installed_or_default, read_owner
from keelhook.tools.install.objects import Writer
from keelhook.tools.install.selectors import parse_selector
from keelhook.tools.install.servers import ExternalServer, ForeignDeployment, Server


def install(
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    url: Annotated[
        str | None, typer.Option(help="Register a server that runs at this URL; deploy none.")
    ] = None,
    cert_dir: Annotated[
        Path | None, typer.Option(help="With --url: the folder that holds the server's ca.crt.")
    ] = None,
    conversion: Annotated[
        bool, typer.Option("--conversion", help="Also become the Metal3 CRDs' converter.")
    ] = False,
    observe: Observe = None,
    namespace_selector: NamespaceSelector = None,
    register_only: Annotated[
        bool, typer.Option("--register-only", help="Deploy nothing: Helm or GitOps has done that.")
    ] = False,
    config: Config = None,
    namespace: Namespace = None,
    image: Image = None,
    warn_only: WarnOnly = False,
    cert_manager: CertManager = False,
    client_ca: ClientCa = None,
    timeout: Annotated[
        float | None,
        typer.Option(min=0, help="Seconds to wait for an answer. Default: 300, or 20 with --url."),
    ] = None,
    dry_run: DryRun = False,
) -> None:
    """Deploy Keelhook, and register its webhooks once it answers.

    Safe to run again: options that are left out keep their installed values.
    """
    catalog = load_catalog()
    selector = None if namespace_selector is None else parse_selector(namespace_selector)
    server: Server
    if (url is None) != (cert_dir is None):
        raise UserError("--url and --cert-dir go together: the server, and the CA to trust it by")
    if url is not None and cert_dir is not None:
        if namespace or image or warn_only or cert_manager or client_ca:
            raise UserError(
                "--url deploys nothing, so --namespace, --image, --warn-only, --cert-manager and"
                " --client-ca do not apply; configure `keelhook serve` instead"
            )
        server = ExternalServer(options.checked_url(url), cert_dir)
        settings = load_settings(config, catalog) if config else None
        client = connect_to_write(kubeconfig, context)
    else:
        client = connect_to_write(kubeconfig, context)
        home = None if namespace is None else options.checked_namespace(namespace)
        deployment = installed_or_default(client, home, must_exist=register_only)
        owner = read_owner(client, deployment.namespace)
        if not owner and not register_only:
            if cert_manager:
                check_ca_may_change(client, deployment)
            server = deployment = options.with_options(
                deployment,
                catalog,
                image=image,
                config=config,
                warn_only=warn_only,
                cert_manager=cert_manager,
                client_ca=client_ca,
            )
        else:
            why = f"{owner} owns it" if owner else "--register-only was given"
            left = f"Deployment {deployment.namespace}/{NAME} left alone: {why}"
            if image or config or warn_only or cert_manager or client_ca:
                raise UserError(
                    f"{left}, so --image, --config, --warn-only, --cert-manager and --client-ca"
                    " do not apply; make that change in its values or manifests"
                )
            typer.echo(left)
            server = ForeignDeployment(deployment.endpoint)
        source = f"the ConfigMap {deployment.namespace}/{NAME}"
        settings = parse_settings(deployment.configuration.encode(), source, catalog)
    chosen = installing.InstallOptions(
        settings=settings,
        observe=observe,
        namespace_selector=selector,
        conversion=conversion,
        timeout=(20 if url else 300) if timeout is None else timeout,
    )
    writer = Writer(client, typer.echo, dry_run)
    installing.Install(writer, server, chosen, catalog, built_in_registry()).run()
