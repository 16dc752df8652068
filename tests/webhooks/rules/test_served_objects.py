"""Every family of rules, served with `--objects` files in place of a cluster."""

import json

import pytest

from keelhook.tools.sandbox.webhook import LocalWebhook
from tests.support.commands import https_client
from tests.webhooks.rules.examples import EXAMPLES, MODES
from tests.webhooks.rules.objects import namespace_object
from tests.webhooks.rules.tenants import LABELS, TRUTH_TABLE, cluster, identity

CREATED = [rule for rule, parts in EXAMPLES.items() if not {"old", "configuration"} & set(parts)]


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    folder = tmp_path_factory.mktemp("objects")
    objects = [
        *(namespace_object(name, **labels) for name, labels in LABELS.items()),
        *(identity(row[0], row[1], f"id-{n}") for n, row in enumerate(TRUTH_TABLE.values())),
        *(obj for rule in CREATED for obj in EXAMPLES[rule].get("cluster", [])),
    ]
    (folder / "objects.yaml").write_text("\n---\n".join(map(json.dumps, objects)))
    with (
        LocalWebhook(folder, [f"--objects={folder / 'objects.yaml'}"]) as webhook,
        https_client(webhook) as client,
    ):
        yield lambda obj: client.post("/validate", json=obj).json()["results"][0]


@pytest.mark.parametrize("rule", CREATED)
def test_example(judge, rule):
    failing, passing = (judge(EXAMPLES[rule][which]) for which in ("failing", "passing"))

    assert {one["severity"] for one in failing["findings"] if one["rule"] == rule} == {MODES[rule]}
    assert passing["allowed"]


def test_truth_table(judge):
    answers = {
        case: "".join(name for name in LABELS if judge(cluster(row[0], name, f"id-{n}"))["allowed"])
        for n, (case, row) in enumerate(TRUTH_TABLE.items())
    }

    assert answers == {case: admitted for case, (_, _, admitted) in TRUTH_TABLE.items()}
