"""The copy of the last good configuration, in a real ConfigMap."""

import json

import pytest

from keelhook.app.cluster.client import Client
from keelhook.app.last_good import why_refused
from keelhook.app.registrations.filling import VERSION
from keelhook.tools.sandbox.webhook import LocalWebhook
from tests.apiserver.installs import MERGE, MUTATING, VALIDATING, leftovers
from tests.support.api import eventually
from tests.support.commands import https_client, keelhook
from tests.support.objects import admission_review, borrowing_machine

HEAD = "apiVersion: keelhook.io/v1\n"
LENIENT = HEAD + "rules: {metal3-data-template-namespace: warn}"
MISSPELT = HEAD + "rules: {metal3-data-templte-namespace: deny}"


class Site:
    """Plays the kubelet, which copies the ConfigMap to the replicas' file."""

    def __init__(self, api, kubeconfig, namespace, folder):
        self._api, self._kubeconfig, self._namespace = api, kubeconfig, namespace
        self._file = folder / "config.yaml"
        self.copy = api.create(self._config_map("keelhook-last-good"))
        self.arguments = [
            f"--kubeconfig={kubeconfig}",
            f"--config={self._file}",
            f"--last-good-config={namespace}/keelhook-last-good",
        ]

    def store(self, text, *, mounted=True):
        self._api.apply(self._config_map("keelhook") | {"data": {"config.yaml": text}})
        if mounted:
            self._file.with_suffix(".new").write_text(text)
            self._file.with_suffix(".new").replace(self._file)

    def why_refused(self):
        return why_refused(Client(self._kubeconfig), self._namespace)

    def _config_map(self, name):
        metadata = {"name": name, "namespace": self._namespace}
        return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}


@pytest.fixture
def site(api, control_plane, namespace, tmp_path):
    return Site(api, control_plane.kubeconfig, namespace, tmp_path)


def test_the_copy_follows_good_texts_and_names_a_bad_one(api, site, tmp_path):
    site.store(HEAD)
    with LocalWebhook(tmp_path, site.arguments):
        site.store(LENIENT)
        eventually(lambda: api.get(site.copy)["data"]["config.yaml"] == LENIENT)

        site.store(MISSPELT)
        assert 'did you mean "metal3-data-template-namespace"?' in eventually(site.why_refused)
        assert api.get(site.copy)["data"]["config.yaml"] == LENIENT

        site.store(HEAD, mounted=False)
        assert site.why_refused() is None
        site.store(HEAD)
        eventually(lambda: api.get(site.copy)["data"] == {"format": "1", "config.yaml": HEAD})


def test_a_replica_starts_on_a_copy_of_format_1_and_says_so(api, site, tmp_path):
    api.patch(site.copy, {"data": {"format": "1", "config.yaml": LENIENT}})
    site.store(MISSPELT)

    with LocalWebhook(tmp_path, site.arguments) as replica, https_client(replica) as http:
        answer = http.post("/validate", json=admission_review(borrowing_machine())).json()
        assert "keelhook_config_reload_ok 0.0" in http.get("/metrics").text

    assert answer["response"]["allowed"] is True
    logged = [json.loads(line) for line in replica.log.read_text().splitlines()]
    [error] = [line["message"] for line in logged if line["level"] == "error"]
    assert error.startswith("the configuration is invalid; starting on the last good one: ")


def test_with_no_copy_a_replica_stops_and_leaves_word(site, tmp_path):
    site.store(MISSPELT)

    done = keelhook("serve", "--port=0", f"--cert-dir={tmp_path / 'certs'}", *site.arguments)

    assert done.returncode == 2
    assert f"keelhook: {site.why_refused()}\n" in done.stderr


def test_install_refuses_a_misspelt_rule_id_before_it_stores_anything(api, stage, tmp_path):
    (tmp_path / "config.yaml").write_text(MISSPELT)

    done = keelhook(
        "install", f"--kubeconfig={stage.kubeconfig}", f"--config={tmp_path}/config.yaml"
    )

    assert (done.returncode, leftovers(api)) == (2, [])
    assert 'did you mean "metal3-data-template-namespace"?' in done.stderr


def test_where_the_replicas_have_other_rules_status_takes_their_word(
    api, stage, namespace, site, tmp_path
):
    def complaints():
        status = keelhook("status", f"--kubeconfig={stage.kubeconfig}")
        assert "with other rules" in status.stdout, status.stdout + status.stderr
        return [line for line in status.stdout.splitlines() if "configuration is invalid" in line]

    printed = keelhook("manifests", f"--namespace={namespace}").stdout
    assert api.kubectl("apply", "-f-", stdin=printed).returncode == 0
    filled = {"version": 1, "keelhook": VERSION, "catalog": "with a plug-in"}
    patch = {"metadata": {"annotations": {"keelhook.io/filled": json.dumps(filled)}}}
    for path in (VALIDATING, MUTATING):
        api.request("PATCH", path, patch, content_type=MERGE)
    stored = {"data": {"config.yaml": MISSPELT}}
    api.request(
        "PATCH", f"/api/v1/namespaces/{namespace}/configmaps/keelhook", stored, content_type=MERGE
    )
    try:
        assert complaints() == []

        site.store(MISSPELT)
        keelhook("serve", "--port=0", f"--cert-dir={tmp_path / 'certs'}", *site.arguments)

        [complaint] = complaints()
        assert "metal3-data-templte-namespace" in complaint
    finally:
        keelhook("uninstall", "--yes", f"--kubeconfig={stage.kubeconfig}")
