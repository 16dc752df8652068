"""What the tests of install, status and uninstall share."""

import copy
import functools
import re
import subprocess

import pytest

from keelhook.app.cluster.client import Client
from keelhook.tools.cli import main
from keelhook.tools.sandbox.processes import free_ports
from tests.support.api import Refused
from tests.support.stage import ADMISSION, CRDS, main_crds

GROUP = "infrastructure.cluster.x-k8s.io"
MACHINES = f"{CRDS}/metal3machines.{GROUP}"
TEMPLATES = f"{CRDS}/metal3machinetemplates.{GROUP}"
VALIDATING = f"{ADMISSION}/validatingwebhookconfigurations/keelhook"
MUTATING = f"{ADMISSION}/mutatingwebhookconfigurations/keelhook"
INJECT = "cert-manager.io/inject-ca-from"
MERGE = "application/merge-patch+json"
JSON_PATCH = "application/json-patch+json"


# Reading upstream's CRDs is slow, so it is done once.
_main_crds = functools.cache(main_crds)


def machine_crds():
    kinds = {"Metal3Machine", "Metal3MachineTemplate", "BareMetalHost"}
    return copy.deepcopy([crd for crd in _main_crds() if crd["spec"]["names"]["kind"] in kinds])


def old_crds():
    """As an older CAPM3 ships them."""
    crds = [crd for crd in machine_crds() if crd["spec"]["group"] == GROUP]
    for crd in crds:
        (old,) = (version for version in crd["spec"]["versions"] if version["name"] == "v1beta1")
        crd["spec"]["versions"] = [old | {"storage": True}]
    return crds


def without_status_field(crds):
    """As released CAPM3 ships them: a machine has no status.failureDomain."""
    for crd in crds:
        for version in crd["spec"]["versions"]:
            status = version["schema"]["openAPIV3Schema"]["properties"].get("status", {})
            status.get("properties", {}).pop("failureDomain", None)
            status.pop("x-kubernetes-preserve-unknown-fields", None)
    return crds


def status_webhooks(api):
    """The names of the webhooks that are registered for a machine's /status."""
    return [
        webhook["name"]
        for webhook in api.request("GET", MUTATING)["webhooks"]
        if any("metal3machines/status" in rule["resources"] for rule in webhook["rules"])
    ]


def leftovers(api):
    kinds = "deploy,job,pdb,netpol,svc,cm,secret,sa,role,rolebinding,clusterrole,clusterrolebinding"
    selector = "--selector=app.kubernetes.io/name=keelhook"
    listed = api.kubectl("get", kinds, "--all-namespaces", selector, "--output=name")
    assert listed.returncode == 0, listed.stderr
    return listed.stdout.split()


def nowhere():
    """A loopback URL at which nothing listens."""
    return f"https://127.0.0.1:{free_ports(1)[0]}"


def other_converter(url):
    webhook = {"clientConfig": {"url": url}, "conversionReviewVersions": ["v1", "v1beta1"]}
    return {"strategy": "Webhook", "webhook": webhook}


def give_to_other_converter(api, path, url):
    """What `clusterctl init` and `clusterctl upgrade` do."""
    patch = [
        {"op": "add", "path": "/spec/conversion", "value": other_converter(url)},
        {"op": "add", "path": "/metadata/annotations", "value": annotations(api, path)},
    ]
    patch[1]["value"][INJECT] = "capm3-system/capm3-serving-cert"
    api.request("PATCH", path, patch, content_type=JSON_PATCH)


def annotations(api, path):
    return api.request("GET", path)["metadata"].get("annotations", {})


def as_found(api, path):
    """All of an object that its owner wrote."""
    obj = api.request("GET", path)
    kept = {key: obj["metadata"].get(key, {}) for key in ("labels", "annotations")}
    return obj | {"metadata": kept, "status": None}


def exists(api, path):
    try:
        api.request("GET", path)
    except Refused as refusal:
        if refusal.code != 404:
            raise
        return False
    return True


def machine(namespace, name, version="v1beta2", *, data_from=None, **metadata):
    image = {"url": "http://images.example/node.raw", "checksum": "http://images.example/node.sum"}
    data_template = {"name": "net", "namespace": data_from or namespace}
    return {
        "apiVersion": f"{GROUP}/{version}",
        "kind": "Metal3Machine",
        "metadata": {"name": name, "namespace": namespace, **metadata},
        "spec": {"image": image, "dataTemplate": data_template},
    }


def refusal_of(write, *arguments, **query):
    with pytest.raises(Refused) as caught:
        write(*arguments, **query)
    return caught.value


class Cli:
    """Runs commands in this process, which saves a second of imports each time."""

    def __init__(self, kubeconfig, capsys):
        self.kubeconfig = kubeconfig
        self._capsys = capsys

    def __call__(self, command, *arguments):
        self._capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main([command, f"--kubeconfig={self.kubeconfig}", *map(str, arguments)])
        out, err = self._capsys.readouterr()
        # test_cluster_flags.py pins the line that names the context.
        err = re.sub(r"\AUsing context .*\n", "", err)
        return subprocess.CompletedProcess(command, ended.value.code, out, err)

    def succeed(self, *arguments):
        done = self(*arguments)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.splitlines()

    def install(self, webhook, *arguments):
        where = [f"--url={webhook.url}", f"--cert-dir={webhook.cert_dir}"]
        return self.succeed("install", *where, *arguments)

    def problems(self):
        """Each problem that `status` reports, with its remedy."""
        done = self("status")
        lines = done.stdout.splitlines()
        found = [
            (line.removeprefix("problem").strip(), lines[index + 1].strip().removeprefix("fix: "))
            for index, line in enumerate(lines)
            if line.startswith("problem")
        ]
        assert done.returncode == (1 if found else 0), done.stdout + done.stderr
        return found


def interrupt_at(monkeypatch, count):
    """Has the `count`th lasting write succeed, and the command die straight after."""
    real, writes = Client.request, []

    def request(self, method, path, *arguments, **options):
        if len(writes) >= count:
            raise KeyboardInterrupt
        answer = real(self, method, path, *arguments, **options)
        if method != "GET" and "dryRun" not in (options.get("query") or {}):
            writes.append(path)
        return answer

    monkeypatch.setattr(Client, "request", request)
