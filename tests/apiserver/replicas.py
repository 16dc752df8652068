"""Plays kubelet and kube-proxy: runs a pod's command locally, behind a TCP proxy."""

import base64
import contextlib
import itertools
import json
import select
import socket
import ssl
import threading
import time

import httpx
from cryptography import x509

from keelhook.app.tls.secret_store import secret_files
from keelhook.certs.keyring import read_keyring
from keelhook.tools.sandbox.processes import LOOPBACK, Child, free_ports
from keelhook.tools.sandbox.webhook import KEELHOOK
from tests.apiserver.installs import MERGE, machine
from tests.support.api import Api, Refused, eventually


class Proxy:
    """Like a Service: a new connection goes to the next ready port, and an old one stays."""

    def __init__(self):
        self.ready = []
        self._listener = socket.create_server((LOOPBACK, 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            for turn in itertools.count():
                caller, _ = self._listener.accept()
                if ports := list(self.ready):
                    arguments = (caller, ports[turn % len(ports)])
                    threading.Thread(target=self._relay, args=arguments, daemon=True).start()
                else:
                    caller.close()

    def _relay(self, caller, port):
        with (
            caller,
            contextlib.suppress(OSError),
            socket.create_connection((LOOPBACK, port)) as pod,
        ):
            other = {caller: pod, pod: caller}
            for end in other:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                for end in select.select(other, [], [])[0]:
                    if not (data := end.recv(65536)):
                        return
                    other[end].sendall(data)


class Replica:
    def __init__(self, command, log):
        (self.port,) = free_ports(1)
        local = [f"--host={LOOPBACK}", f"--port={self.port}"]
        self.child = Child([*command, *local], log)

    def get(self, path):
        # As the kubelet does, without verifying.
        url = f"https://{LOOPBACK}:{self.port}{path}"
        return httpx.get(url, verify=False, trust_env=False, timeout=30)

    def is_ready(self):
        with contextlib.suppress(httpx.TransportError):
            return self.get("/readyz").status_code == 200

    def certificate(self):
        pem = ssl.get_server_certificate((LOOPBACK, self.port))
        return x509.load_pem_x509_certificate(pem.encode())

    def logged(self):
        return [json.loads(line) for line in self.child.log.read_text().splitlines()]


class Pods:
    """The pods of the Deployment in `namespace`."""

    def __init__(self, control_plane, api, folder, namespace):
        self.proxy = Proxy()
        self.running = []
        self._plane, self._api, self._folder = control_plane, api, folder
        self._namespace = namespace
        self._root = f"/api/v1/namespaces/{namespace}"
        self._deployment = f"/apis/apps/v1/namespaces/{namespace}/deployments/keelhook"
        self._secret = f"{self._root}/secrets/keelhook-tls"
        self._numbers = itertools.count(1)

    def start(self, count, program=None):
        """All at once. Each joins the Service once it is ready. `program` may be an older one."""
        pod = self._api.request("GET", self._deployment)["spec"]["template"]["spec"]
        command = self.command(pod, program or KEELHOOK)
        if not program:
            command.append("--cert-check-interval=0.3")
        logs = [self._folder / f"replica-{next(self._numbers)}.log" for _ in range(count)]
        started = [Replica(command, log) for log in logs]
        self.running += started
        for replica in started:
            replica.child.wait_until(replica.is_ready)
            self.proxy.ready.append(replica.port)
        return started

    def command(self, pod, program=KEELHOOK):
        """The pod's command, with its variables filled in, its mounts and its own credentials."""
        (container,) = pod["containers"]
        arguments = container["command"][1:] + container["args"]
        values = {}
        for variable in container.get("env", []):
            assert variable["valueFrom"]["fieldRef"]["fieldPath"] == "metadata.namespace"
            values[f"$({variable['name']})"] = self._namespace
        for mount in container["volumeMounts"]:
            (volume,) = (each for each in pod["volumes"] if each["name"] == mount["name"])
            if "emptyDir" not in volume:
                values[mount["mountPath"]] = str(self._mount(volume))
        for old, new in values.items():
            arguments = [argument.replace(old, new) for argument in arguments]
        return [*program, *arguments, f"--kubeconfig={self.kubeconfig(pod)}"]

    def terminate(self, replica):
        """Returns its exit status. The Service learns of it late, as in a cluster."""
        replica.child.process.terminate()
        time.sleep(1)
        self.proxy.ready.remove(replica.port)
        self.running.remove(replica)
        return replica.child.process.wait(30)

    def kill(self):
        self.proxy.ready.clear()
        while self.running:
            self.running.pop().child.kill()

    def close(self):
        self.kill()
        self.proxy.close()

    def kubeconfig(self, pod):
        account = pod["serviceAccountName"]
        path = f"{self._root}/serviceaccounts/{account}/token"
        token = self._api.request("POST", path, {"spec": {}})["status"]["token"]
        return self._plane.write_kubeconfig(self._folder / f"{account}.kubeconfig", token)

    def keyring(self):
        return read_keyring(secret_files(self._api.request("GET", self._secret)))

    def store(self, files):
        data = {name: base64.b64encode(content).decode() for name, content in files.items()}
        self._api.request("PATCH", self._secret, {"data": data}, content_type=MERGE)

    def _mount(self, volume):
        folder = self._folder / volume["name"]
        folder.mkdir(exist_ok=True)
        if "secret" in volume:
            path = f"{self._root}/secrets/{volume['secret']['secretName']}"
            files = secret_files(self._api.request("GET", path))
        else:
            path = f"{self._root}/configmaps/{volume['configMap']['name']}"
            data = self._api.request("GET", path)["data"]
            files = {name: text.encode() for name, text in data.items()}
        for name, content in files.items():
            if not (folder / name).exists() or (folder / name).read_bytes() != content:
                (folder / name).write_bytes(content)
        return folder


def local_service(namespace):
    """Has the API server call this machine, by the Service's name."""
    return {
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {"name": "keelhook", "namespace": namespace},
        "spec": {"type": "ExternalName", "externalName": "localhost"},
    }


@contextlib.contextmanager
def no_write_fails(control_plane, namespace):
    """Creates, edits, reads and deletes machines in both versions, never retrying."""
    stopped, failures, rounds = threading.Event(), [], []

    def write(version, other):
        api = Api(control_plane)
        with api.http:
            for number in itertools.takewhile(lambda _: not stopped.wait(0.03), itertools.count()):
                obj = machine(namespace, f"{version}-{number}", version)
                try:
                    api.create(obj)
                    api.patch(obj, {"metadata": {"labels": {"edited": "yes"}}}, version=other)
                    api.get(obj)
                    api.delete(obj)
                except (Refused, httpx.TransportError) as error:
                    failures.append(str(error))
                rounds.append(version)

    def let_each_write():
        start = len(rounds)
        eventually(lambda: min(map(rounds[start:].count, ("v1beta1", "v1beta2"))) >= 2)

    pairs = itertools.permutations(("v1beta1", "v1beta2"))
    writers = [threading.Thread(target=write, args=pair) for pair in pairs]
    for writer in writers:
        writer.start()
    try:
        let_each_write()
        yield
        let_each_write()
        assert all(writer.is_alive() for writer in writers)
    finally:
        stopped.set()
        for writer in writers:
            writer.join()
    print(f"{4 * len(rounds)} requests, {len(failures)} failed")
    assert failures == []
