"""curl converts Cluster API's own kinds as `convert` does."""

from keelhook.conversion import built_in_registry
from tests.app.http.test_bare import post
from tests.support.shared import ROOT
from tests.tools.migrate.converting import converted, values


def test_a_whole_cluster_converts_both_ways(http):
    text = (ROOT / "examples/v1beta1-cluster.yaml").read_text()
    for version in ("v1beta2", "v1beta1"):
        results = post(http, f"/convert?to={version}", *values(text)).json()["results"]
        text, _ = converted(text, version, False, built_in_registry())

        for result, expected in zip(results, values(text), strict=True):
            assert result["object"]["apiVersion"].endswith(f"/{version}")
            assert result["object"]["spec"] == expected["spec"]


def test_what_is_left_out_is_said(http):
    export = {
        "apiVersion": "cluster.x-k8s.io/v1beta1",
        "kind": "Cluster",
        "spec": {"paused": True},
        "status": {"phase": "Provisioned"},
    }

    [result] = post(http, "/convert?to=v1beta2", export).json()["results"]

    assert "status" not in result["object"]
    assert [(each["severity"], each["field"]) for each in result["findings"]] == [
        ("warn", "status")
    ]
