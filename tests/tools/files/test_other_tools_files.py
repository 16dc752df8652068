"""Files and variables that are meant for other programs, beside the manifests of a repository."""

import re
import shlex

import pytest

from keelhook.objects.documents.reader import read_documents
from keelhook.tools.check.run import CheckOptions, check_paths
from tests.support.commands import keelhook
from tests.support.shared import ROOT
from tests.tools.check.checking import TEMPLATE, brief, report_on

TSCONFIG = (
    '{\n  // See: https://example.com\n  "compilerOptions": {"strict": true}, /* a: b */\n}\n'
)
NAMESPACE = "{apiVersion: v1, kind: Namespace, metadata: {name: edge}}"
BROKEN_MANIFEST = '{"apiVersion": "v1", // no comments in JSON: it is broken\n"kind": ]}'


@pytest.mark.parametrize(("text", "status"), [(TSCONFIG, 0), (BROKEN_MANIFEST, 2)])
def test_the_pre_commit_hook_stops_only_a_broken_manifest(tmp_path, text, status):
    (hook,) = read_documents((ROOT / ".pre-commit-hooks.yaml").read_bytes())[0].value
    file = tmp_path / "tsconfig.json"
    file.write_text(text)

    assert re.search(hook["files"], file.name)
    assert keelhook(*shlex.split(hook["entry"])[1:], file).returncode == status


def test_stray_json_is_an_error_only_when_it_is_named(tmp_path):
    (tmp_path / "tsconfig.json").write_text(TSCONFIG)
    (tmp_path / "namespace.yaml").write_text(NAMESPACE)

    assert check_paths([tmp_path], CheckOptions()).exit_status == 0
    assert check_paths([tmp_path / "tsconfig.json"], CheckOptions()).exit_status == 2


@pytest.mark.parametrize(
    ("variable", "expected"),
    [
        ("${NOT_SET:-b}", []),
        ("${NOT_SET-b}", ["4:9 error unreadable"]),
        ("${NOT_SET:=}", ["4:9 warn unset-variable"]),
    ],
)
def test_envsubst_refuses_what_clusterctl_refuses(tmp_path, variable, expected):
    report = report_on(tmp_path, TEMPLATE.replace("workers", variable), envsubst=True)

    assert [line for line in brief(report) if " error " in line or " warn " in line] == expected


def test_a_workflows_expression_is_none_of_clusterctls(tmp_path):
    (tmp_path / "workflow.yaml").write_text("name: ${{ github.ref }}\n")
    (tmp_path / "namespace.yaml").write_text(NAMESPACE)

    assert check_paths([tmp_path], CheckOptions(envsubst=True)).problems == []
