"""The objects that run Keelhook inside a cluster."""

from dataclasses import dataclass, replace
from importlib.metadata import version

from keelhook.manifests.names import (
    CERT_MANAGER_SECRET,
    LABELS,
    LAST_GOOD_CONFIG_MAP,
    NAME,
    OWN_SECRET,
    SERVICE_PORT,
    ServerEndpoint,
    named,
)
from keelhook.manifests.rbac import access
from keelhook.manifests.records import InstallRecord
from keelhook.objects.paths import Json
from keelhook.webhooks.model.catalog import Catalog
from keelhook.webhooks.model.settings import API_VERSION, Settings

CONFIG_KEY = "config.yaml"
CLIENT_CA_KEY = "client-ca.crt"
DEFAULT_CONFIGURATION = f"apiVersion: {API_VERSION}\nkind: Configuration\n"
MIN_REPLICAS = 2

_PORT = 9443
_CONFIG_FOLDER = "/etc/keelhook/config"
_CERT_FOLDER = "/etc/keelhook/tls"
# The kubelet fills this in, so the objects can be moved to another namespace as they are.
_OWN_NAMESPACE = "$(POD_NAMESPACE)"


def default_image() -> str:
    return f"keelhook:{version('keelhook')}"


@dataclass(frozen=True, kw_only=True)
class Deployment:
    namespace: str
    image: str
    #: The texts of the configuration file and of the client CA.
    configuration: str = DEFAULT_CONFIGURATION
    client_ca: str | None = None
    cert_manager: bool = False
    replicas: int = MIN_REPLICAS
    #: Set if an operator has moved the Service from its usual port.
    service_port: int | None = None
    #: Arguments of `serve` that an operator added.
    extra_arguments: tuple[str, ...] = ()

    @property
    def endpoint(self) -> ServerEndpoint:
        port = self.service_port or SERVICE_PORT
        return ServerEndpoint(namespace=self.namespace, port=port, cert_manager=self.cert_manager)

    def objects(self, catalog: Catalog, settings: Settings, record: InstallRecord) -> list[Json]:
        """In an order in which they can be applied."""
        empty_secret = self._named("v1", "Secret", OWN_SECRET)
        return [
            _namespace(self.namespace),
            *access(self.namespace, catalog, settings, cert_manager=self.cert_manager),
            self._named("v1", "ServiceAccount"),
            *(self._cert_manager_objects() if self.cert_manager else [empty_secret]),
            # Empty, since its content is the replicas' own.
            self._named("v1", "ConfigMap", LAST_GOOD_CONFIG_MAP),
            # This copy outlasts the webhook configurations.
            record.put_on(self._config_map()),
            self._service(),
            self._network_policy(),
            self._disruption_budget(),
            self._deployment(),
        ]

    def added_arguments(self, arguments: list[str]) -> tuple[str, ...]:
        """Those of a deployed container's arguments that no `install` would have written."""
        ours = {
            argument
            for cert_manager in (False, True)
            for argument in replace(self, cert_manager=cert_manager, client_ca="any")._arguments()
        }
        # Release 0.1.0 spelt out the namespace, and listened on IPv4 alone.
        ours |= {each.replace(_OWN_NAMESPACE, self.namespace) for each in ours} | {"--host=0.0.0.0"}
        return tuple(argument for argument in arguments if argument not in ours)

    def _named(self, api_version: str, kind: str, name: str = NAME) -> Json:
        return named(api_version, kind, name, self.namespace)

    def _cert_manager_objects(self) -> list[Json]:
        def made(kind: str, name: str, spec: Json) -> Json:
            return self._named("cert-manager.io/v1", kind, name) | {"spec": spec}

        # A self-signed leaf would change every caBundle at each renewal, and fail calls meanwhile.
        authority = {
            "isCA": True,
            "commonName": "Keelhook CA",
            "duration": "87600h",
            "privateKey": {"algorithm": "ECDSA", "rotationPolicy": "Never"},
            "secretName": f"{NAME}-ca",
            "secretTemplate": {"labels": LABELS},
            "issuerRef": {"name": f"{NAME}-self-signed"},
        }
        leaf = {
            # localhost is for `kubectl port-forward`.
            "dnsNames": [self.endpoint.service_host, "localhost"],
            "privateKey": {"algorithm": "ECDSA", "rotationPolicy": "Always"},
            "secretName": CERT_MANAGER_SECRET,
            "secretTemplate": {"labels": LABELS},
            "issuerRef": {"name": f"{NAME}-ca"},
        }
        return [
            made("Issuer", f"{NAME}-self-signed", {"selfSigned": {}}),
            made("Certificate", f"{NAME}-ca", authority),
            made("Issuer", f"{NAME}-ca", {"ca": {"secretName": f"{NAME}-ca"}}),
            made("Certificate", NAME, leaf),
        ]

    def _config_map(self) -> Json:
        client_ca = {CLIENT_CA_KEY: self.client_ca} if self.client_ca else {}
        data = {CONFIG_KEY: self.configuration, **client_ca}
        return self._named("v1", "ConfigMap") | {"data": data}

    def _service(self) -> Json:
        port = {"name": "https", "port": self.endpoint.port, "targetPort": "https"}
        return self._named("v1", "Service") | {"spec": {"selector": LABELS, "ports": [port]}}

    def _network_policy(self) -> Json:
        # No selector can name the API server, so only the port is limited.
        spec = {
            "podSelector": {"matchLabels": LABELS},
            "policyTypes": ["Ingress"],
            "ingress": [{"ports": [{"protocol": "TCP", "port": _PORT}]}],
        }
        return self._named("networking.k8s.io/v1", "NetworkPolicy") | {"spec": spec}

    def _disruption_budget(self) -> Json:
        spec = {
            "selector": {"matchLabels": LABELS},
            "minAvailable": 1,
            "unhealthyPodEvictionPolicy": "AlwaysAllow",
        }
        return self._named("policy/v1", "PodDisruptionBudget") | {"spec": spec}

    def _deployment(self) -> Json:
        rolling = {"maxUnavailable": 0, "maxSurge": 1}
        spec = {
            "replicas": self.replicas,
            "selector": {"matchLabels": LABELS},
            "strategy": {"type": "RollingUpdate", "rollingUpdate": rolling},
            "template": {"metadata": {"labels": LABELS}, "spec": self._pod()},
        }
        return self._named("apps/v1", "Deployment") | {"spec": spec}

    def _pod(self) -> Json:
        volumes: list[Json] = [
            {"name": "config", "configMap": {"name": NAME}},
            # In memory, because the Kubernetes client puts a kubeconfig's inline keys there.
            {"name": "tmp", "emptyDir": {"medium": "Memory", "sizeLimit": "16Mi"}},
        ]
        if self.cert_manager:
            volumes.append({"name": "tls", "secret": {"secretName": CERT_MANAGER_SECRET}})
        spread = {
            "topologyKey": "kubernetes.io/hostname",
            "maxSkew": 1,
            # A management cluster may have a single node.
            "whenUnsatisfiable": "ScheduleAnyway",
            "labelSelector": {"matchLabels": LABELS},
            "matchLabelKeys": ["pod-template-hash"],
        }
        return {
            "serviceAccountName": NAME,
            "enableServiceLinks": False,
            "tolerations": [
                {"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"}
            ],
            "topologySpreadConstraints": [spread],
            # No user id: the image names one, and OpenShift assigns its own.
            "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
            "containers": [self._container()],
            "volumes": volumes,
        }

    def _container(self) -> Json:
        mounts = {"config": _CONFIG_FOLDER} | ({"tls": _CERT_FOLDER} if self.cert_manager else {})
        own_namespace = {"fieldRef": {"fieldPath": "metadata.namespace"}}
        last_good = f"{_OWN_NAMESPACE}/{LAST_GOOD_CONFIG_MAP}"
        return {
            "name": NAME,
            "image": self.image,
            "command": ["keelhook", "serve"],
            "args": [*self._arguments(), *self.extra_arguments],
            "env": [
                {"name": "POD_NAMESPACE", "valueFrom": own_namespace},
                {"name": "KEELHOOK_LAST_GOOD_CONFIG", "value": last_good},
            ],
            "ports": [{"name": "https", "containerPort": _PORT}],
            "startupProbe": _probe("/healthz", period=1, failures=120),
            # Each write that reaches a frozen replica fails, so it must leave the Service soon.
            "readinessProbe": _probe("/readyz", period=1, failures=2),
            "livenessProbe": _probe("/healthz", period=10, failures=6),
            # No CPU limit: throttling a webhook slows every write that it guards.
            "resources": {
                "requests": {"cpu": "100m", "memory": "192Mi"},
                "limits": {"memory": "1Gi"},
            },
            "securityContext": {
                "allowPrivilegeEscalation": False,
                "readOnlyRootFilesystem": True,
                "capabilities": {"drop": ["ALL"]},
            },
            "volumeMounts": [
                {"name": "tmp", "mountPath": "/tmp"},
                *({"name": name, "mountPath": at, "readOnly": True} for name, at in mounts.items()),
            ],
        }

    def _arguments(self) -> list[str]:
        arguments = ["--host=::", f"--port={_PORT}", f"--config={_CONFIG_FOLDER}/{CONFIG_KEY}"]
        if self.cert_manager:
            arguments += ["--cert-manager", f"--cert-dir={_CERT_FOLDER}"]
        else:
            arguments.append(f"--cert-secret={_OWN_NAMESPACE}/{OWN_SECRET}")
            arguments.append(f"--cert-host={NAME}.{_OWN_NAMESPACE}.svc")
        if self.client_ca:
            arguments.append(f"--client-ca={_CONFIG_FOLDER}/{CLIENT_CA_KEY}")
        return arguments


def _namespace(name: str) -> Json:
    profile = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
    namespace = named("v1", "Namespace", name)
    namespace["metadata"]["labels"] |= profile
    return namespace


def _probe(path: str, *, period: int, failures: int) -> Json:
    return {
        "httpGet": {"path": path, "port": "https", "scheme": "HTTPS"},
        "periodSeconds": period,
        "timeoutSeconds": 2,
        "failureThreshold": failures,
    }
