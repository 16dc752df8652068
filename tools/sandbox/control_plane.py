"""etcd and kube-apiserver, with all their state in one folder."""

import json
import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from keelhook.app.cluster.client import ApiError, Client
from keelhook.tools.sandbox.binaries import find_kubernetes
from keelhook.tools.sandbox.processes import LOOPBACK, Child, accepts_connections, free_ports


class ControlPlane:
    """RBAC is on. No controller or kubelet runs: no pod starts, and no namespace goes away."""

    def __init__(self, folder: Path, api_server_flags: Sequence[str] = ()) -> None:
        self._flags = api_server_flags
        self.programs = find_kubernetes()
        self.folder = folder
        self.kubeconfig = folder / "kubeconfig"
        self.ca_file = folder / "apiserver" / "apiserver.crt"
        self.token = secrets.token_hex(16)
        self._port, self._etcd_port, self._peer_port = free_ports(3)
        self.url = f"https://{LOOPBACK}:{self._port}"
        self._etcd: Child | None = None
        self._api_server: Child | None = None

    def __enter__(self) -> Self:
        try:
            self._write_credentials()
            self._start_etcd()
            self.start_api_server()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.stop_api_server()
        if self._etcd is not None:
            self._etcd.kill()

    def stop_api_server(self) -> None:
        if self._api_server is not None:
            self._api_server.kill()

    def start_api_server(self) -> None:
        key = self.folder / "service-account.key"
        command: list[str | Path] = [
            self.programs["kube-apiserver"],
            f"--etcd-servers=http://{LOOPBACK}:{self._etcd_port}",
            f"--bind-address={LOOPBACK}",
            f"--advertise-address={LOOPBACK}",
            f"--secure-port={self._port}",
            f"--cert-dir={self.ca_file.parent}",
            f"--token-auth-file={self.folder / 'tokens.csv'}",
            "--authorization-mode=RBAC",
            f"--service-account-key-file={key}",
            f"--service-account-signing-key-file={key}",
            f"--service-account-issuer={self.url}",
            # A call to a Service's address must not leave this machine.
            "--service-cluster-ip-range=127.77.0.0/24",
            "--endpoint-reconciler-type=none",
            "--disable-admission-plugins=ServiceAccount",
            *self._flags,
        ]
        self._api_server = Child(command, self.folder / "kube-apiserver.log")
        self._api_server.wait_until(lambda: accepts_connections(self._port))
        client = Client(self.kubeconfig)
        self._api_server.wait_until(lambda: _is_ready(client))

    def write_kubeconfig(self, path: Path, token: str) -> Path:
        """A kubeconfig for the holder of a token, such as a ServiceAccount."""
        name = "keelhook-sandbox"
        cluster = {"server": self.url, "certificate-authority": str(self.ca_file)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": name, "cluster": cluster}],
            "users": [{"name": name, "user": {"token": token}}],
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
            "current-context": name,
        }
        path.touch(mode=0o600)
        path.write_text(json.dumps(config, indent=2))
        return path

    def _write_credentials(self) -> None:
        key = ec.generate_private_key(ec.SECP256R1()).private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.TraditionalOpenSSL,
            serialization.NoEncryption(),
        )
        (self.folder / "service-account.key").write_bytes(key)
        (self.folder / "tokens.csv").write_text(f"{self.token},admin,admin,system:masters\n")
        self.write_kubeconfig(self.kubeconfig, self.token)

    def _start_etcd(self) -> None:
        clients, peers = (
            f"http://{LOOPBACK}:{port}" for port in (self._etcd_port, self._peer_port)
        )
        command: list[str | Path] = [
            self.programs["etcd"],
            f"--data-dir={self.folder / 'etcd'}",
            f"--listen-client-urls={clients}",
            f"--advertise-client-urls={clients}",
            f"--listen-peer-urls={peers}",
            f"--initial-advertise-peer-urls={peers}",
            f"--initial-cluster=default={peers}",
            "--unsafe-no-fsync",
        ]
        self._etcd = Child(command, self.folder / "etcd.log")
        self._etcd.wait_until(lambda: accepts_connections(self._etcd_port))


def _is_ready(client: Client) -> bool:
    try:
        client.open("GET", "/readyz", timeout=5).drain_conn()
        return client.get("/api/v1/namespaces/default", timeout=5) is not None
    except ApiError:
        return False
