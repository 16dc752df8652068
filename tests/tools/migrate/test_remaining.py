"""What `convert` and `check` say is still in a deprecated version."""

import json
import shlex
import subprocess

import pytest

from keelhook.tools.sandbox.binaries import find_programs
from tests.tools.check.checking import OLD_TEMPLATE
from tests.tools.migrate.converting import values
from tests.tools.migrate.test_cluster_api import INFRASTRUCTURE, written
from tests.tools.migrate.test_command import Folder

CLUSTER = written("Cluster", "metadata: {name: a}\nspec: {paused: true}\n")
FOREIGN = f"apiVersion: {INFRASTRUCTURE}/v1beta1\nkind: DockerCluster\nmetadata: {{name: a}}\n"
OLD_REFERENCE = (
    f"{{apiVersion: {INFRASTRUCTURE}/v1beta1, kind: Metal3RemediationTemplate, name: a}}"
)
REFERRING = written(
    "MachineHealthCheck", f"spec: {{remediation: {{templateRef: {OLD_REFERENCE}}}}}\n", "v1beta2"
)
NO_TABLE = [
    "warning: these still use v1beta1, and Keelhook cannot convert them; "
    "move each once its provider has a newer version:",
    f"      1 DockerCluster ({INFRASTRUCTURE}/v1beta1)",
]


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


def test_the_run_ends_with_a_count_by_kind(folder):
    listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": values(CLUSTER)})
    folder.save({"a.yaml": f"{CLUSTER}---\n{FOREIGN}---\n{OLD_TEMPLATE}", "b.json": listed})

    assert folder.convert("--only=metal3machinetemplate", "--write", ".")[::2] == (
        1,
        [
            "a.yaml: converted",
            "warning: these still use v1beta1; leave --only out to convert them:",
            "      2 Cluster (cluster.x-k8s.io/v1beta1)",
            *NO_TABLE,
        ],
    )
    assert folder.convert("--write", ".")[::2] == (
        0,
        ["a.yaml: converted", "b.json: converted", *NO_TABLE],
    )
    assert folder.convert("--all", "--write", ".", to="v1beta1")[::2] == (
        0,
        ["a.yaml: converted", "b.json: converted"],
    )


def test_the_advice_for_a_helm_chart_shows_the_edits(folder):
    helm = find_programs(["helm"], ["kubernetes-helm"], "helm")["helm"]
    template = CLUSTER.replace("paused: true", "topology: {class: a}") + "# {{ .Chart.Name }}\n"
    folder.save({"my chart/Chart.yaml": "apiVersion: v2\nname: edge\nversion: 1.0.0\n"})
    folder.save({"my chart/templates/a.yaml": "{{ if true }}\n" + template + "{{ end }}\n"})

    status, _, (_, advice, pipeline) = folder.convert("--all", "--write", ".")

    assert (status, advice.partition(": warning: ")[0]) == (2, "my chart")
    rendering, converting = (shlex.split(command) for command in pipeline.split("|"))
    rendered = subprocess.check_output([helm, *rendering[1:]], cwd=folder.path, text=True)
    _, diff, _ = folder.convert(*converting[2:], stdin=rendered)
    assert "@@ # Source: edge/templates/a.yaml\n" in diff.decode()
    assert "+spec: {topology: {classRef: {name: a}}}\n" in diff.decode()
