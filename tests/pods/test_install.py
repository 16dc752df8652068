"""`keelhook install`, and the manifests that other tools apply."""

import json
import re
import shutil
import subprocess
from datetime import UTC, datetime

import pytest
import yaml

from keelhook.certs.keyring import Keyring
from keelhook.certs.renewal import renew
from keelhook.tools.sandbox.processes import free_ports
from tests.apiserver.installs import (
    INJECT,
    MACHINES,
    MUTATING,
    VALIDATING,
    annotations,
    exists,
    machine,
    refusal_of,
)
from tests.manifests.programs import program
from tests.pods.cluster import PATIENCE
from tests.pods.keyrings import bundles, secret_path, stored_keyring
from tests.pods.states import (
    MISSING_IMAGE,
    await_healthy,
    await_problem,
    crds,
    remains,
    validator,
)
from tests.support.api import eventually
from tests.support.shared import ROOT


def test_a_wrong_image_is_named_and_the_mode_outlasts_an_outage(cluster):
    with cluster.no_write_fails():
        # It would wait for longer than the test does.
        done = cluster.install("--timeout=3600", image=MISSING_IMAGE, check=False)
        assert f'keelhook: the image "{MISSING_IMAGE}" cannot be pulled' in done.stderr
        cluster.install("--conversion")
        assert cluster.denies()

        cluster.keelhook("install", "--observe", "--namespace-selector=!trial")
        assert not cluster.denies()
        for path in (VALIDATING, MUTATING):
            cluster.api.request("DELETE", path)
        cluster.keelhook("install")

    assert "observing in the namespaces with !trial" in await_healthy(cluster)
    assert validator(cluster)["failurePolicy"] == "Ignore"


def test_the_manifests_under_gitops_from_the_first_apply_to_an_outage(cluster):
    api, before = cluster.api, crds(cluster)
    where = [f"--namespace={cluster.home}", f"--image={cluster.build.image}"]
    _, *objects = yaml.safe_load_all(cluster.keelhook("manifests", *where).stdout)

    def sync():
        for obj in objects:
            api.apply(obj, "kustomize-controller")

    with cluster.no_write_fails():
        sync()
        cluster.await_enforcing()
        cluster.keelhook("install", "--register-only", "--conversion")
    keyring = stored_keyring(cluster)
    with cluster.no_write_fails(also_bad=True):
        sync()
        api.request("DELETE", secret_path(cluster))
        eventually(lambda: stored_keyring(cluster).files() == keyring.files(), PATIENCE)
    assert bundles(cluster) == {keyring.bundle}
    assert "if Flux removes Keelhook" in await_healthy(cluster)
    doomed = api.create(machine(cluster.tenant, "doomed", finalizers=["example.com/hold"]))

    cluster.kubectl("scale", "deployment/keelhook", "--replicas=0")

    await_problem(cluster, "Metal3Machine is converted by Keelhook, but Keelhook does not answer")
    eventually(lambda: not cluster.pods(), PATIENCE)
    assert refusal_of(api.create, machine(cluster.tenant, "new")).code == 500
    api.delete(doomed)
    api.patch(doomed, {"metadata": {"finalizers": None}})
    assert not exists(api, api.path(doomed))
    for obj in objects:
        api.delete(obj)
    cluster.keelhook("uninstall", "--yes")
    assert crds(cluster) == before
    assert remains(cluster) == []


def cert_manager_crd(kind):
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    names = {"kind": kind, "plural": f"{kind.lower()}s"}
    spec = {"group": "cert-manager.io", "names": names, "scope": "Namespaced"}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{names['plural']}.cert-manager.io"},
        "spec": spec | {"versions": [version]},
    }


@pytest.fixture
def issued(cluster):
    """The Secret that cert-manager would issue. No cert-manager runs."""
    stand_ins = [cert_manager_crd(kind) for kind in ("Issuer", "Certificate")]
    if any(exists(cluster.api, cluster.api.path(crd)) for crd in stand_ins):
        pytest.skip("this cluster has cert-manager's own CRDs")
    cluster.install_crds(stand_ins)
    hosts = {f"keelhook.{cluster.home}.svc", "localhost"}
    files = renew(Keyring(), hosts, datetime.now(UTC), bundle_trusted=False).files()
    labels = {"app.kubernetes.io/name": "keelhook"}
    secret = {
        "metadata": {"name": "keelhook-serving", "labels": labels},
        "stringData": {name: files[name].decode() for name in ("tls.crt", "tls.key", "ca.crt")},
    }
    cluster.api.request("POST", f"/api/v1/namespaces/{cluster.home}/secrets", secret)
    yield
    for crd in stand_ins:
        cluster.api.delete(crd)


def test_with_cert_manager_the_mounted_certificate_is_served(cluster, issued):
    before = crds(cluster)

    cluster.install("--cert-manager", "--conversion", "--warn-only")

    assert not cluster.denies()
    assert '"other"' in "".join(cluster.api.warnings)
    assert " updated" not in cluster.keelhook("install").stdout
    await_healthy(cluster)
    for path in (VALIDATING, MACHINES):
        assert annotations(cluster.api, path)[INJECT] == f"{cluster.home}/keelhook"
    cluster.keelhook("uninstall", "--yes")
    assert crds(cluster) == before
    assert remains(cluster) == []
    assert cluster.kubectl("get", "certificates,issuers", "-o=name").stdout == ""


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_runbooks_curl_lines_work(cluster, tmp_path):
    cluster.install()
    runbook = (ROOT / "docs" / "runbook.md").read_text()
    script = re.search(r"with curl\n.*?```sh\n(.*?)```", runbook, re.DOTALL)[1]
    script = script.replace("keelhook-system", cluster.home).replace("9443", str(*free_ports(1)))
    kubectl = f"{program('kubectl')} --kubeconfig={cluster.api.kubeconfig} --cache-dir=cache"
    script = "trap 'kill $!' EXIT\n" + script.replace("kubectl", kubectl)
    (tmp_path / "machine.yaml").write_text(json.dumps(machine("edge", "m", data_from="other")))

    printed = subprocess.check_output(["sh", "-ec", script], cwd=tmp_path, text=True)

    assert '"allowed":false' in printed.replace(" ", "")
