"""`keelhook manifests`."""

from typing import Annotated

import typer

from keelhook.app.configuration import load_settings
from keelhook.app.plugins import load_catalog
from keelhook.conversion import built_in_registry
from keelhook.manifests.chart_catalog import chart_catalog
from keelhook.manifests.deployment import Deployment, default_image
from keelhook.manifests.names import DEFAULT_NAMESPACE
from keelhook.manifests.records import InstallRecord
from keelhook.manifests.registrations import Enforcement
from keelhook.tools.cli.install_options import (
    CertManager,
    ClientCa,
    Config,
    Image,
    Namespace,
    NamespaceSelector,
    Observe,
    WarnOnly,
)
from keelhook.tools.files.writer import dump_yaml
from keelhook.tools.install import options
from keelhook.tools.install.selectors import parse_selector


def manifests(
    namespace: Namespace = None,
    image: Image = None,
    config: Config = None,
    warn_only: WarnOnly = False,
    cert_manager: CertManager = False,
    client_ca: ClientCa = None,
    observe: Observe = None,
    namespace_selector: NamespaceSelector = None,
    for_chart: Annotated[
        bool, typer.Option("--for-chart", help="Print the Helm chart's files/catalog.yaml instead.")
    ] = False,
) -> None:
    """Print the deployment and its empty webhook configurations. No cluster is contacted."""
    catalog = load_catalog()
    if for_chart:
        typer.echo(chart_catalog(catalog, built_in_registry()), nl=False)
        return
    home = options.checked_namespace(DEFAULT_NAMESPACE if namespace is None else namespace)
    deployment = options.with_options(
        Deployment(namespace=home, image=default_image()),
        catalog,
        image=image,
        config=config,
        warn_only=warn_only,
        cert_manager=cert_manager,
        client_ca=client_ca,
    )
    settings = load_settings(config, catalog)
    selector = parse_selector(namespace_selector or "")
    enforcement = Enforcement(bool(observe), selector)
    record = InstallRecord.of(deployment.endpoint, enforcement, settings)
    objects = deployment.objects(catalog, settings, record)
    typer.echo(dump_yaml([*objects, *record.empty_registrations(deployment.endpoint)]), nl=False)
