"""Installs Keelhook on a cluster with a kubelet, looks at its pods, and clears it all away."""

import contextlib
import json
import os
import secrets
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

from keelhook.app.cluster.client import Client
from keelhook.tools.sandbox.definitions import install_crds
from tests.apiserver.installs import VALIDATING, exists, machine_crds
from tests.manifests.programs import program
from tests.pods.writer import Writer, denies
from tests.support.api import eventually
from tests.support.stage import CRDS

#: Long enough for a busy machine. No test waits it out unless it fails.
PATIENCE = 180
OURS = "app.kubernetes.io/name=keelhook"

_GROUPS = ("x-k8s.io", "metal3.io", "wgpolicyk8s.io")
_CLUSTER_KINDS = (
    "validatingwebhookconfigurations,mutatingwebhookconfigurations,clusterrolebindings,clusterroles"
    ",validatingadmissionpolicybindings,validatingadmissionpolicies"
)
_NAMESPACED_KINDS = "rolebindings,roles,cronjobs,jobs,deployments,configmaps"
_MARK = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "keelhook-pod-tests"}}


class Build(NamedTuple):
    """One version of Keelhook."""

    image: str
    chart: Path
    command: list


@contextlib.contextmanager
def set_aside(api):
    """Refuses a cluster that is in use. The mark lets a run follow one that was killed."""
    if not exists(api, api.path(_MARK)) and (_crds_at_stake(api) or exists(api, VALIDATING)):
        pytest.exit(
            f"{api.http.base_url} has Keelhook, or CRDs of Cluster API, Metal3 or PolicyReports, "
            "which these tests would delete; give them an empty cluster",
            2,
        )
    api.apply(_MARK)
    yield
    api.delete(_MARK)


def _crds_at_stake(api):
    names = [crd["metadata"]["name"] for crd in api.request("GET", CRDS)["items"]]
    return [name for name in names if name.endswith(_GROUPS)]


def _finished(done, check):
    assert not check or done.returncode == 0, f"{done.args}\n{done.stdout}{done.stderr}"
    return done


def is_ready(pod):
    conditions = {each["type"]: each["status"] for each in pod["status"].get("conditions", [])}
    return conditions.get("Ready") == "True"


class PodCluster:
    """Commands give the finished process, and fail the test unless `check=False`.

    `build` picks the chart, the command and the image. The default is this checkout.
    """

    def __init__(self, api, build, folder):
        self.api, self.build, self.folder = api, build, folder
        suffix = secrets.token_hex(3)
        #: The namespaces of Keelhook, and of the objects that it guards.
        self.home, self.tenant = f"keelhook-{suffix}", f"tenant-{suffix}"

    def prepare(self):
        self._remove_keelhook_and_crds()
        restricted = {"pod-security.kubernetes.io/enforce": "restricted"}
        for name in (self.home, self.tenant):
            metadata = {"name": name, "labels": restricted}
            self.api.create({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
        self.install_crds(machine_crds())

    def install_crds(self, crds):
        install_crds(Client(self.api.kubeconfig), crds)
        shutil.rmtree(self.api.kubeconfig.parent / "kubectl", ignore_errors=True)

    def kubectl(self, *arguments, stdin=None, check=True):
        """In Keelhook's namespace, unless the arguments name another."""
        done = self.api.kubectl(f"--namespace={self.home}", *arguments, stdin=stdin)
        return _finished(done, check)

    def helm(self, *arguments, check=True):
        return self._run([program("helm"), f"--namespace={self.home}", *arguments], check)

    def helm_deploy(self, *flags, build=None, image=None, check=True, **values):
        """`helm upgrade --install` with these values alone. It does not wait for the pods."""
        build = build or self.build
        repository, _, tag = (image or build.image).rpartition(":")
        path = self.folder / "values.json"
        path.write_text(json.dumps({"image": {"repository": repository, "tag": tag}, **values}))
        release = ["keelhook", build.chart, f"--values={path}"]
        return self.helm("upgrade", "--install", *release, *flags, check=check)

    def keelhook(self, *arguments, build=None, check=True):
        return self._run([*(build or self.build).command, *arguments], check)

    def install(self, *flags, build=None, image=None, check=True):
        """`keelhook install`, which waits for the pods."""
        place = [f"--namespace={self.home}", f"--image={image or (build or self.build).image}"]
        return self.keelhook("install", *place, *flags, build=build, check=check)

    def writer(self, **options):
        return Writer(self.api, self.tenant, **options)

    @contextlib.contextmanager
    def no_write_fails(self, **options):
        with self.writer(**options) as writer:
            yield writer
        assert not writer.failures, writer.failures
        assert not writer.admitted_bad, f"{len(writer.admitted_bad)} bad objects got in"

    def denies(self, namespace=None):
        return denies(self.api, namespace or self.tenant)

    def pods(self):
        """The replicas, with those that are starting or ending."""
        path = f"/api/v1/namespaces/{self.home}/pods"
        found = self.api.request("GET", path, labelSelector=OURS)["items"]
        return [pod | {"apiVersion": "v1", "kind": "Pod"} for pod in found]

    def logged(self, pod):
        """The entries of its log. Lines that are not JSON are left out."""
        lines = self.api.http.get(self.api.path(pod, subresource="log")).text.splitlines()
        return [json.loads(line) for line in lines if line.startswith('{"time"')]

    def await_rollout(self):
        """Returns the pods, once all are new and ready and the old ones have ended."""
        self.kubectl("rollout", "status", "deployment/keelhook", "--timeout=110s")

        def settled_pods():
            pods = self.pods()
            return not any("deletionTimestamp" in pod["metadata"] for pod in pods) and pods

        return eventually(settled_pods, PATIENCE)

    def await_enforcing(self):
        pods = self.await_rollout()
        eventually(self.denies, PATIENCE)
        return pods

    def describe(self):
        state = self.kubectl("get", "pods,jobs", "--output=wide", check=False).stdout
        logs = self.kubectl("logs", f"--selector={OURS}", "--prefix", "--tail=10", check=False)
        return state + logs.stdout

    def clear(self):
        self._remove_keelhook_and_crds()
        self.kubectl("delete", "namespace", self.home, self.tenant, "--wait=false", check=False)

    def _remove_keelhook_and_crds(self):
        """Without Helm or `uninstall`, which the test may have left unable to work."""
        for kinds in (_CLUSTER_KINDS, _NAMESPACED_KINDS):
            everywhere = ["--all-namespaces", f"--selector={OURS}", "--wait=false"]
            _finished(self.api.kubectl("delete", kinds, *everywhere), check=True)
        for name in _crds_at_stake(self.api):
            self.api.request("DELETE", f"{CRDS}/{name}")
        eventually(lambda: not _crds_at_stake(self.api), PATIENCE)

    def _run(self, command, check):
        homes = {f"HELM_{kind}_HOME": str(self.folder) for kind in ("CACHE", "CONFIG", "DATA")}
        done = subprocess.run(
            [*map(str, command)],
            env=os.environ | homes | {"KUBECONFIG": str(self.api.kubeconfig)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=2 * PATIENCE,
        )
        return _finished(done, check)
