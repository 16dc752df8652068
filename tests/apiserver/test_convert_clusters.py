"""Whole public clusters, converted with their variables unfilled, meet a real API server."""

import json
import re

import pytest

from keelhook.conversion import built_in_registry
from keelhook.objects.documents.reader import Source, read_manifests
from keelhook.tools.files.envsubst import fill
from tests.apiserver.test_convert_files import refusal
from tests.support.commands import keelhook
from tests.support.shared import ROOT, SHARED, shared
from tests.support.stage import provider_crds, upstream_crds
from tests.tools.migrate.converting import converted

REGISTRY = built_in_registry()
FILES = sorted(path.name for path in (SHARED / "clusters").glob("*.yaml"))
# A variable with no default gets the first value whose pattern its name holds.
FILLERS = {
    "_PORT|COUNT|REPLICAS|PREFIX|_NUM|_SIZE": "3",
    "CHECKSUM_TYPE": "sha256",
    "FORMAT": "raw",
    "KUBERNETES_VERSION": "v1.34.0",
    "URL|CHECKSUM": "http://192.0.2.1/node.img",
    "HOST|_IP|GATEWAY|DNS": "192.0.2.1",
    "EXTRA_CONFIG": "",
    "": "a",
}
COMMENT = re.compile(r"(?:^|\s)(#.*)", re.M)


@pytest.fixture(scope="module", autouse=True)
def crds(stage):
    stage.install_crds(upstream_crds("cluster-api-1.14", "metal3") + provider_crds())


def filled(text):
    environment = {
        name: next(value for pattern, value in FILLERS.items() if re.search(pattern, name))
        for name in fill(Source(text), {}).unset
    }
    return read_manifests(fill(Source(text), environment).text.encode())


def check_file(api, namespace, old_text):
    """How many objects the API server accepted, both before and after."""
    new_text, problems = converted(old_text, "v1beta2", False, REGISTRY)

    assert not any("edited safely" in problem for problem in problems)
    assert converted(new_text, "v1beta2", False, REGISTRY)[0] == new_text
    assert set(COMMENT.findall(old_text)) <= set(COMMENT.findall(new_text))
    accepted = 0
    for before, after in zip(filled(old_text), filled(new_text), strict=True):
        old, new = before.value, after.value
        if table := REGISTRY.find(old["apiVersion"], old["kind"]):
            assert new["apiVersion"] == table.new_api_version
            if refusal(api, old, namespace) is None:
                assert refusal(api, new, namespace) is None, f"line {before.line}"
                accepted += 1
    return accepted


@pytest.mark.parametrize("name", FILES)
def test_what_was_accepted_is_accepted_once_converted(api, namespace, name):
    assert check_file(api, namespace, shared("clusters", name).read_text()) > 0


def test_the_example_of_the_manual_needs_no_hand(api, namespace):
    text = (ROOT / "examples/v1beta1-cluster.yaml").read_text()

    assert converted(text, "v1beta2", False, REGISTRY)[1] == []
    assert check_file(api, namespace, text) == 8


def test_audit_lists_each_object_until_its_converted_file_is_applied(api, stage, namespace):
    def listed():
        done = keelhook("audit", f"--kubeconfig={stage.kubeconfig}", f"-n{namespace}", "-ojson")
        return [
            (result["kind"], finding["severity"], finding["message"])
            for result in json.loads(done.stdout)["results"]
            for finding in result["findings"]
            if finding["rule"] == "deprecated-version"
        ]

    # No converter runs here, and this kind needs none.
    old = (
        "apiVersion: cluster.x-k8s.io/v1beta1\nkind: MachineDrainRule\n"
        f"metadata: {{name: a, namespace: {namespace}}}\nspec: {{drain: {{behavior: Skip}}}}\n"
    )
    api.apply(filled(old)[0].value, "gitops")
    assert listed() == [
        (
            "MachineDrainRule",
            "audit",
            'the last write by "gitops" was in v1beta1, which is deprecated; '
            "convert its files, or upgrade that client",
        )
    ]

    api.apply(filled(converted(old, "v1beta2", False, REGISTRY)[0])[0].value, "gitops")
    assert listed() == []
