"""Whatever one job leaves in the worker, the next has as much room as the first had."""

import json

import psutil
import pytest

from keelhook.tools.sandbox.webhook import LocalWebhook
from tests.support.commands import https_client
from tests.support.objects import admission_review, machine

PLUG_IN = '''
from keelhook.webhooks import Kind, Rule, Target, View

KEPT = []


def hoard(view, context):
    """Takes memory as the machine's spec says."""
    spec = context.request.object["spec"]
    taken = bytes(spec["mebibytes"] * 2**20)
    if spec["leaves"] == "a global":
        KEPT.append(taken)
    elif spec["leaves"] == "a cycle":
        try:
            raise ValueError
        except ValueError as error:
            held_by_its_own_frame = error
    return ()


MACHINE = Kind("infrastructure.cluster.x-k8s.io", "Metal3Machine", "metal3machines", ("v1beta2",))
RULES = (Rule("hoard", View, hoard, (Target(MACHINE),)),)
'''


@pytest.fixture
def hoarding(tmp_path, monkeypatch):
    (tmp_path / "hoard.py").write_text(PLUG_IN)
    record = tmp_path / "hoard-1.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Name: hoard\nVersion: 1\n")
    (record / "entry_points.txt").write_text("[keelhook.rules]\nhoard = hoard:RULES\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with LocalWebhook(tmp_path) as webhook:
        yield webhook


def is_allowed(webhook, mebibytes, leaves="nothing"):
    costly = machine(mebibytes=mebibytes, leaves=leaves, padding=[0] * 1000)
    with https_client(webhook) as http:
        answer = http.post("/validate", content=json.dumps(admission_review(costly)))
    return answer.json()["response"]["allowed"]


def workers(webhook):
    return psutil.Process(webhook.child.process.pid).children()


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux limits the worker's memory")
def test_one_jobs_memory_never_counts_against_the_next(hoarding):
    assert not is_allowed(hoarding, 240)
    [first] = workers(hoarding)

    assert all(is_allowed(hoarding, 200, "a cycle") for _ in range(3))
    assert is_allowed(hoarding, 50, "a global")
    assert is_allowed(hoarding, 200)
    assert workers(hoarding) == [first]

    assert is_allowed(hoarding, 200, "a global")
    assert is_allowed(hoarding, 200)
    assert not first.is_running()
