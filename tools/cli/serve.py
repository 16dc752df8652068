"""`keelhook serve`."""

from ipaddress import ip_network
from pathlib import Path
from typing import Annotated

from typer import Option

from keelhook.app.logs import LEVEL_VARIABLE, LogLevel
from keelhook.app.starting import end_at_once_on_sigterm
from keelhook.objects.errors import UserError
from keelhook.tools.cli.cluster_options import Context


def serve(
    host: Annotated[
        str, Option(help="The address to listen on; :: is every address.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 picks a free one.")] = 9443,
    cert_dir: Annotated[
        Path | None,
        Option(
            help="Holds tls.crt, tls.key and ca.crt, which are made if it is empty.",
            show_default="~/.local/state/keelhook/certs",
        ),
    ] = None,
    cert_secret: Annotated[
        str | None,
        Option(metavar="NAMESPACE/NAME", help="Share the certificate through this Secret."),
    ] = None,
    cert_host: Annotated[
        list[str] | None, Option(help="Another name for the certificate. Repeatable.")
    ] = None,
    cert_manager: Annotated[
        bool, Option("--cert-manager", help="Issue nothing; only reload --cert-dir.")
    ] = False,
    client_ca: Annotated[
        Path | None, Option(help="Open /validate and /mutate only to callers that this CA signed.")
    ] = None,
    trusted_network: Annotated[
        list[str] | None,
        Option(metavar="CIDR", help="Read the cluster for any caller from there. Repeatable."),
    ] = None,
    kubeconfig: Annotated[
        Path | None, Option(help="Read this cluster. In a pod, its own is the default.")
    ] = None,
    context: Context = None,
    objects: Annotated[
        list[Path] | None,
        Option(help="Read hosts, templates, identities and namespaces from files. Repeatable."),
    ] = None,
    config: Annotated[Path | None, Option(help="Rule settings, reloaded on change.")] = None,
    last_good_config: Annotated[
        str | None,
        Option(
            metavar="NAMESPACE/NAME",
            envvar="KEELHOOK_LAST_GOOD_CONFIG",
            help="Keep a copy of --config in this ConfigMap, and start on it if --config is wrong.",
        ),
    ] = None,
    log_level: Annotated[
        LogLevel,
        Option(envvar=LEVEL_VARIABLE, case_sensitive=False, help="The least that is logged."),
    ] = LogLevel.INFO,
    shutdown_delay: Annotated[
        int, Option(min=0, help="Seconds to keep serving after SIGTERM.")
    ] = 3,
    cert_check_interval: Annotated[
        float, Option(min=0.01, max=3600, help="Seconds between looks at the certificate.")
    ] = 5,
) -> None:
    """Serve the admission and conversion webhooks over HTTPS."""
    if (kubeconfig or context) and objects:
        flag = "--kubeconfig" if kubeconfig else "--context"
        raise UserError(f"{flag} and --objects exclude each other; give one")
    try:
        trusted_networks = [ip_network(each.strip()) for each in trusted_network or ()]
    except ValueError as error:
        raise UserError(
            f"--trusted-network: {error}; give one address, or a network such as 192.0.2.0/24"
        ) from error

    end_at_once_on_sigterm()
    from keelhook.app.serve import ServeOptions, run

    run(
        ServeOptions(
            host=host,
            port=port,
            cert_dir=cert_dir,
            cert_secret=cert_secret,
            cert_hosts=cert_host or [],
            cert_manager=cert_manager,
            client_ca=client_ca,
            trusted_networks=trusted_networks,
            kubeconfig=kubeconfig,
            context=context,
            objects=objects or [],
            config=config,
            last_good_config=last_good_config,
            log_level=log_level,
            shutdown_delay=shutdown_delay,
            cert_check_interval=cert_check_interval,
        )
    )
