"""Which kind an apiVersion belongs to, in text that is not YAML."""

import pytest

from keelhook.tools.remaining.mentions import in_text, in_value

API = "infrastructure.cluster.x-k8s.io/v1beta1"


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        pytest.param("apiVersion: @\nkind: A\n", ["A"], id="kind below"),
        pytest.param("kind: A\nmetadata:\n  kind: B\napiVersion: '@'\r\n", ["A"], id="kind above"),
        pytest.param("kind: A\nref:\n  apiVersion: @\nother:\n  kind: B\n", [""], id="no kind"),
        pytest.param("kind: A\n---\napiVersion: @\n---\nkind: B\n", [""], id="other documents"),
        pytest.param(
            "- kind: A\n  apiVersion: @\n- apiVersion: @\n- kind: B\n", ["A", ""], id="items"
        ),
        pytest.param("  apiVersion: @\n{{- if .x }}\n  kind: A\n", ["A"], id="a directive"),
        pytest.param("apiVersion: @\nkind: {{ .kind }}\n", [""], id="templated kind"),
        pytest.param("apiVersion: @\nkind: Azure${KIND}\n", [""], id="half templated kind"),
        pytest.param("ref: {apiVersion: @, name: {{ .a }}, kind: A}", ["A"], id="flow"),
        pytest.param(
            '[{"kind":"A","apiVersion":"@"},{"kind":"B","apiVersion":"@"}]', ["A", "B"], id="JSON"
        ),
        pytest.param('{\n  "apiVersion" = "@"\n  "kind"       = "A"\n}', ["A"], id="Terraform"),
        pytest.param('printf "apiVersion: @\\nkind: A\\n"', ["A"], id="escaped line ends"),
        pytest.param("labels:\n  @: v1beta1\n", [], id="a contract label"),
        pytest.param("curl $API/apis/@/azureclusters", [""], id="a URL"),
    ],
)
def test_the_kind_beside_a_version(text, kinds):
    found = [(it.api_version, it.kind) for it in in_text(text.replace("@", API))]

    assert found == [(API, kind) for kind in kinds]


def test_how_an_export_was_once_written_does_not_count():
    applied = {"kubectl.kubernetes.io/last-applied-configuration": f'{{"apiVersion":"{API}"}}'}

    assert [*in_value({"managedFields": [{"apiVersion": API}], "annotations": applied})] == []


def test_a_target_of_kustomize_names_group_and_version_apart():
    target = {"group": "cluster.x-k8s.io", "version": "v1beta1", "kind": "Cluster"}

    assert [it[:3] for it in in_value({"patches": [{"target": target}]})] == [(*target.values(),)]
