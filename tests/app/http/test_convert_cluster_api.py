"""curl converts Cluster API's own kinds as `convert` does."""

import pytest

from keelhook.conversion import built_in_registry
from tests.app.http.test_bare import post
from tests.support.objects import conversion_review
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


@pytest.mark.parametrize(
    "table",
    [table for table in built_in_registry() if not table.installable],
    ids=lambda table: f"{table.kind}-{table.old_version}",
)
def test_an_api_server_gets_no_conversion_of_a_kind_that_is_for_files(http, table):
    obj = {"apiVersion": table.old_api_version, "kind": table.kind, "metadata": {"name": "a"}}

    reply = http.post("/convert", json=conversion_review([obj], table.new_api_version)).json()

    assert reply["response"]["result"]["status"] != "Success"
    assert not reply["response"].get("convertedObjects")
