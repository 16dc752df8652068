"""What an earlier install left in the cluster."""

from dataclasses import replace

from keelhook.app.cluster.client import Client, path_of
from keelhook.app.tls.secret_store import secret_files
from keelhook.manifests.deployment import (
    CLIENT_CA_KEY,
    CONFIG_KEY,
    DEFAULT_CONFIGURATION,
    MIN_REPLICAS,
    Deployment,
    default_image,
)
from keelhook.manifests.kinds import (
    CLUSTER_ROLE_BINDING,
    CONFIG_MAP,
    DEPLOYMENT,
    REGISTRATION_KINDS,
    SECRET,
    SERVICE,
)
from keelhook.manifests.names import (
    DEFAULT_NAMESPACE,
    INJECT_CA_FROM,
    NAME,
    OWN_SECRET,
    ServerEndpoint,
    bundle_of,
)
from keelhook.manifests.registrations import PROBE_WEBHOOK
from keelhook.objects.errors import UserError
from keelhook.objects.paths import Json
from keelhook.tools.install.owners import owner_of


def read_registrations(client: Client) -> dict[str, Json]:
    """Those that exist, by kind."""
    found = {kind.name: client.get(path_of(kind, NAME)) for kind in REGISTRATION_KINDS}
    return {kind: registration for kind, registration in found.items() if registration}


def registered_endpoint(registrations: dict[str, Json]) -> ServerEndpoint | None:
    for registration in registrations.values():
        for webhook in registration.get("webhooks", []):
            if webhook["name"] != PROBE_WEBHOOK:
                continue
            config = webhook["clientConfig"]
            if "url" in config:
                url, _, _route = config["url"].rpartition("/")
                return ServerEndpoint(url=url, ca_bundle=bundle_of(config))
            return ServerEndpoint(
                namespace=config["service"]["namespace"],
                port=config["service"]["port"],
                ca_bundle=bundle_of(config),
                cert_manager=INJECT_CA_FROM in registration["metadata"].get("annotations", {}),
            )
    return None


def deployed_namespace(client: Client) -> str | None:
    binding = client.get(path_of(CLUSTER_ROLE_BINDING, NAME)) or {}
    return next((each.get("namespace") for each in binding.get("subjects", [])), None)


def installed_or_default(client: Client, namespace: str | None, *, must_exist: bool) -> Deployment:
    current = deployed_namespace(client)
    namespace = namespace or current or DEFAULT_NAMESPACE
    if current and current != namespace:
        raise UserError(f'Keelhook is deployed in "{current}"; to move it, uninstall it first')
    installed = _read_deployment(client, namespace)
    if must_exist and not installed:
        raise UserError(
            f"there is no Deployment {namespace}/{NAME} to register; deploy it first, or name its"
            " --namespace"
        )
    return installed or Deployment(namespace=namespace, image=default_image())


def read_owner(client: Client, namespace: str) -> str | None:
    """Whoever manages the Deployment, unless `install` may write it."""
    return owner_of(client.get(path_of(DEPLOYMENT, NAME, namespace)))


def check_ca_may_change(client: Client, deployment: Deployment) -> None:
    """Refuses to move running replicas from Keelhook's own CA to cert-manager's."""
    namespace = deployment.namespace
    if deployment.cert_manager or not _read_deployment(client, namespace):
        return
    if secret_files(client.get(path_of(SECRET, OWN_SECRET, namespace))):
        raise UserError(
            "Keelhook is deployed with its own CA, and a change of CA would fail requests;"
            " uninstall it first"
        )


def _read_deployment(client: Client, namespace: str) -> Deployment | None:
    deployment = client.get(path_of(DEPLOYMENT, NAME, namespace))
    config_map = client.get(path_of(CONFIG_MAP, NAME, namespace))
    if not deployment and not config_map:
        return None
    containers = deployment["spec"]["template"]["spec"]["containers"] if deployment else []
    container: Json = next((each for each in containers if each["name"] == NAME), {})
    data = (config_map or {}).get("data", {})
    installed = Deployment(
        namespace=namespace,
        image=container.get("image") or default_image(),
        configuration=data.get(CONFIG_KEY, DEFAULT_CONFIGURATION),
        client_ca=data.get(CLIENT_CA_KEY),
        cert_manager="--cert-manager" in container.get("args", []),
        replicas=(deployment["spec"]["replicas"] if deployment else 0) or MIN_REPLICAS,
        service_port=_read_service_port(client, namespace),
    )
    return replace(installed, extra_arguments=installed.added_arguments(container.get("args", [])))


def _read_service_port(client: Client, namespace: str) -> int | None:
    service = client.get(path_of(SERVICE, NAME, namespace)) or {}
    ports = service.get("spec", {}).get("ports", [])
    # An operator may have added others, for metrics say.
    ours = [port for port in ports if port.get("name") == "https"] or ports
    return ours[0]["port"] if ours else None
