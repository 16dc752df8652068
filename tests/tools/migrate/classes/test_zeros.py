"""A patch that can write a zero where nothing is stored is held, and the advised edit converts."""

import pytest
import yaml

from tests.tools.migrate.classes.building import API_SERVER, CONFIG, add, cluster_class, patch
from tests.tools.migrate.classes.law import assert_law, convert_all

FILES, VOLUMES = f"{CONFIG}/files", f"{API_SERVER}/extraVolumes"
FILE = {"type": "object", "properties": {"path": {"type": "string"}, "append": {"type": "boolean"}}}
SCHEMAS = {
    "a": {"type": "boolean"},
    "files": {"type": "array", "items": FILE},
    "ntp": {"type": "object", "properties": {"servers": {"type": "array", "default": []}}},
}
VOLUME = "- name: a\n  hostPath: /a\n  mountPath: /a\n"
GUARDED = patch(add(VOLUMES, template=VOLUME + "{{- if .a }}\n  readOnly: {{ .a }}\n{{- end }}\n"))
COMMANDS = f"{CONFIG}/preKubeadmCommands"


def with_cluster(each, **variables):
    text = cluster_class(each, schemas=SCHEMAS)
    given = [{"name": name, "value": value} for name, value in variables.items()]
    cluster = {
        "apiVersion": "cluster.x-k8s.io/v1beta1",
        "kind": "Cluster",
        "metadata": {"name": "north"},
        "spec": {"topology": {"class": "demo", "version": "v1.31.4", "variables": given}},
    }
    return f"{text}---\n{yaml.safe_dump(cluster)}" if variables else text


@pytest.mark.parametrize(
    ("operation", "variables", "expected"),
    [
        (add(COMMANDS, template="{{ if .a }}[x]{{ else }}[]{{ end }}"), {}, "can print [] for"),
        (
            add(f"{CONFIG}/ntp", template="{{ if .a }}\nservers: [x]\n{{ else }}\n{}\n{{ end }}"),
            {},
            "can print {} for",
        ),
        (
            add(VOLUMES, template=VOLUME + "{{- if .a }}\n  readOnly: false\n{{- end }}"),
            {},
            "can print false for",
        ),
        (
            add(
                FILES, template="{{ range .files }}\n- path: a\n  append: {{ .append }}\n{{ end }}"
            ),
            {},
            "can print false",
        ),
        (add(VOLUMES, template=VOLUME + "  readOnly: {{ not .a }}"), {}, "can print false"),
        (add(f"{CONFIG}/ignition/containerLinuxConfig/strict", variable="a"), {}, '"a", false'),
        (add(FILES, variable="files"), {}, "give the class's Clusters to this run"),
        (add(f"{CONFIG}/ntp", variable="ntp"), {}, 'a default of the variable "ntp", []'),
        *(
            (
                add(FILES, **source),
                {"files": [{"path": "/a"}, {"path": "/b", "append": False}]},
                'of the Cluster "north", false for spec.template.spec.kubeadmConfigSpec.files[1]',
            )
            for source in ({"variable": "files"}, {"template": "{{ toYaml .files | nindent 2 }}"})
        ),
    ],
)
def test_it_is_held_and_named(operation, variables, expected):
    _, [report] = convert_all(with_cluster(patch(operation), **variables))

    assert 'this patch is left as it is: the patch "p0"' in report
    assert expected in report


@pytest.mark.parametrize(
    "each",
    [
        pytest.param(GUARDED, id="under if"),
        pytest.param(
            patch(add(FILES, template="- content: |\n    a\n  append: {{ .a }}\n  path: /a\n")),
            id="a line that gains an if",
        ),
        pytest.param(patch(add(COMMANDS, template="[x]"), when="{{ .a }}"), id="in its own patch"),
        pytest.param(
            patch(add(f"{CONFIG}/ntp/enabled", variable="a")), id="a false that is stored"
        ),
        pytest.param(
            patch(add(f"{CONFIG}/joinConfiguration/nodeRegistration/taints", template="[]")),
            id="an empty list that is stored",
        ),
    ],
)
def test_what_yields_the_stored_objects_converts(helm, each):
    config = {"ntp": {"servers": ["a"]}, "clusterConfiguration": {}, "joinConfiguration": {}}
    before = cluster_class(each, schemas=SCHEMAS, control_plane={"kubeadmConfigSpec": config})

    after, reports = convert_all(before)

    assert reports == []
    assert_law(helm, before, after, [{"a": True}, {"a": False}])


def test_clusters_that_set_no_zero_draw_a_warning_about_the_others():
    text = with_cluster(patch(add(FILES, variable="files")), files=[{"path": "/a", "append": True}])

    [report] = convert_all(text)[1]

    assert "warning: " in report
    assert "must not set [0].append to false" in report
