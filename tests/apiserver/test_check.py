"""`check` and its reader, held against a real API server and kubectl."""

import json
from contextlib import nullcontext

import pytest

from keelhook.objects.documents.reader import read_documents, read_manifests
from keelhook.tools.files.writer import dump_yaml
from tests.support.api import Refused
from tests.support.commands import keelhook
from tests.support.stage import main_crds
from tests.tools.check.checking import DATA_TEMPLATE, HOST, MAPPED, brief, messages, report_on
from tests.tools.check.widgets import CRD, each_case, widget
from tests.webhooks.rules.objects import namespace_object
from tests.webhooks.rules.tenants import TEAM, cluster, identity


def parsed(text):
    return read_documents(text.encode())[-1].value


@pytest.fixture(scope="module", autouse=True)
def crds(stage):
    stage.install_crds([*main_crds(), parsed(CRD)])


@pytest.mark.parametrize(
    ("token", "expected"),
    [
        ("wrong", "the API server at {} does not accept these credentials; they may be wrong"),
        ("secret\nword", "the token for {} holds a line break"),
    ],
)
def test_a_bad_token_is_named_but_not_shown(control_plane, tmp_path, token, expected):
    kubeconfig = control_plane.write_kubeconfig(tmp_path / "kubeconfig", token)

    done = keelhook("check", "--kubeconfig", kubeconfig, "-", stdin=MAPPED)

    assert done.returncode == 2
    assert expected.format(control_plane.url) in done.stderr
    assert "secret" not in done.stdout + done.stderr


def as_kubectl_reads(api, text):
    finished = api.kubectl("patch", "--local", "-f-", "--type=merge", "-p{}", "-ojson", stdin=text)
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)


_SCALARS = """
    y Off oN NULL ~ 0755 -0o17 0b_1 -0b11 +0x_f 089 0_8 1__0 1_ .5e1 ._5 .5_0 -.5 +.e1 1e-7 1e21
    1e20 -9223372036854775809 18446744073709551615 0xffffffffffffffff 0x1ffffffffffffffff 0x 0o8
    52:54:00:12:34:56 2026-01-01 1e999 1.2.3 1e 0. -0.0 0x1p2 ١٢ .Inf. +inf <<
"""
SCALARS = _SCALARS.split()


def test_yaml_reads_as_in_kubectl(api):
    text = widget(
        "base: &base {a: 1, b: 2}\nother: &other {a: 3, c: 4}\n"
        "before: {<<: *base, a: 0}\nafter: {a: 0, <<: *base}\nboth: {<<: [*base, *other]}\n"
        "keys: {1: a, no: b, 1.5: c, 0x10: d}\ntwice: {a: {b: 1}, a: {c: 2}}\n"
        "tags: [!!str 1, !!int '2', !!float 3, !Ref x, !!binary aGk=, ! 4]\n"
        "scalars:\n" + "".join(f"- {scalar}\n" for scalar in SCALARS)
    )

    assert parsed(text) == as_kubectl_reads(api, text)


def test_the_items_of_any_kind_are_the_objects_as_in_kubectl(api):
    text = json.dumps({"apiVersion": "v1", "kind": "list", "items": [parsed(widget(""))]})

    (found,) = read_manifests(text.encode())

    assert found.value == as_kubectl_reads(api, text)


def test_kubectl_reads_back_what_is_written(api):
    texts = [*SCALARS, "", " a\n b ", "a\n---\nb\n", "a\x85b\u2028", "\x1b🚀", "${A}", "{{ a }}"]
    obj = parsed(widget("")) | {"spec": {text: text for text in texts}, "n": [1e-7, 1e30, 2**62]}

    assert as_kubectl_reads(api, dump_yaml([obj])) == obj


@each_case
def test_the_api_server_refuses_what_check_refuses(api, lines, message):
    with pytest.raises(Refused, match=r"^(400|422)") if message else nullcontext():
        created = api.create(parsed(widget(lines)), dryRun="All", fieldValidation="Strict")
        assert created["kind"] == "Widget"


def test_a_cluster_gives_its_crds(stage, tmp_path):
    report = report_on(tmp_path, widget("spec: {size: 10}"), kubeconfig=stage.kubeconfig)

    assert messages(report) == ["spec.size: 10 is out of range; use at most 9"]


def test_facts_come_from_the_cluster_and_the_files_together(api, stage, namespace, tmp_path):
    mapped, host, data_template = (
        text.replace("namespace: edge", f"namespace: {namespace}")
        for text in (MAPPED, HOST, DATA_TEMPLATE)
    )

    def rules(*texts):
        report = report_on(tmp_path, mapped, *texts, kubeconfig=stage.kubeconfig)
        return {" ".join(line.split()[1:3]) for line in brief(report)}

    assert rules() == {"warn failure-domain-template-exists", "warn failure-domain-has-hosts"}
    api.create(parsed(host))
    assert rules() == {"warn failure-domain-template-exists"}
    assert rules(data_template) == set()


@pytest.mark.parametrize(("labels", "expected"), [({}, []), ({"team": "bank"}, ["deny"])])
def test_a_namespace_in_the_files_keeps_its_labels_in_the_cluster(
    api, stage, tmp_path, labels, expected
):
    name = f"labelled-{len(labels)}"
    api.create(namespace_object(name, team="shop"))
    objects = [namespace_object(name, **labels), identity("acme", {"selector": TEAM})]

    report = report_on(
        tmp_path, dump_yaml([*objects, cluster("acme", name)]), kubeconfig=stage.kubeconfig
    )

    found = [entry for _, entry in report.entries() if entry.rule == "identity-allowed"]
    assert [entry.severity for entry in found] == expected
