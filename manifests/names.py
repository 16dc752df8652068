"""The names of what Keelhook installs, and where its registrations point."""

import base64
from dataclasses import dataclass

from keelhook.objects.paths import Json

NAME = "keelhook"
DEFAULT_NAMESPACE = "keelhook-system"
CONVERSION_ROLE = "keelhook-conversion"
OWN_SECRET = "keelhook-tls"
CERT_MANAGER_SECRET = "keelhook-serving"
LAST_GOOD_CONFIG_MAP = "keelhook-last-good"
SERVICE_PORT = 443
HAND_BACK_JOB = "keelhook-hand-back"

# No clusterctl label here: clusterctl deletes what carries one.
LABELS = {"app.kubernetes.io/name": NAME}
INJECT_CA_FROM = "cert-manager.io/inject-ca-from"


def named(api_version: str, kind: str, name: str = NAME, namespace: str | None = None) -> Json:
    place = {"namespace": namespace} if namespace else {}
    metadata = {"name": name, **place, "labels": dict(LABELS)}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata}


def title(obj: Json) -> str:
    place = filter(None, (obj["metadata"].get("namespace"), obj["metadata"]["name"]))
    return f"{obj['kind']} {'/'.join(place)}"


@dataclass(frozen=True, kw_only=True)
class ServerEndpoint:
    """How the API server reaches Keelhook: by `url`, or else by its Service in `namespace`."""

    url: str | None = None
    namespace: str = DEFAULT_NAMESPACE
    port: int = SERVICE_PORT
    ca_bundle: bytes = b""
    cert_manager: bool = False

    def __str__(self) -> str:
        return self.url or f"Service {self.namespace}/{NAME}"

    @property
    def service_host(self) -> str:
        return f"{NAME}.{self.namespace}.svc"

    @property
    def secret(self) -> str:
        """The name of the Secret that holds the replicas' certificate."""
        return CERT_MANAGER_SECRET if self.cert_manager else OWN_SECRET

    @property
    def annotations(self) -> dict[str, str]:
        """For each object that holds a caBundle."""
        return {INJECT_CA_FROM: f"{self.namespace}/{NAME}"} if self.cert_manager else {}

    def address(self, path: str) -> Json:
        if self.url:
            return {"url": self.url + path}
        service = {"namespace": self.namespace, "name": NAME, "path": path, "port": self.port}
        return {"service": service}

    def client_config(self, path: str) -> Json:
        trust = {"caBundle": base64.b64encode(self.ca_bundle).decode()} if self.ca_bundle else {}
        return self.address(path) | trust


def address_of(client_config: Json) -> Json:
    return {key: value for key, value in client_config.items() if key != "caBundle"}


def bundle_of(client_config: Json) -> bytes:
    return base64.b64decode(client_config.get("caBundle", ""))
