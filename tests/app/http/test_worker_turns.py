"""Who waits behind whom for the worker, and how much each may have waiting."""

import asyncio
import json

import psutil
import pytest

from keelhook.app.http.answers import BadRequest
from keelhook.app.http.bodies import MIB
from keelhook.app.http.callers import Caller
from keelhook.app.http.worker import Job, Setup
from keelhook.app.http.worker_lines import line_for
from keelhook.app.http.worker_queue import WorkerQueue
from keelhook.webhooks.model.settings import Settings
from tests.support.objects import V1BETA1, admission_review, conversion_review, machine

SETUP = Setup(Settings(), None, False)
TRUSTED, CONVERTING, STRANGER = Caller


def labelled(namespace):
    obj = machine()
    obj["metadata"] = {"labels": {"namespace": "other", "operation": "x"}, "name": "m"}
    if namespace:
        obj["metadata"]["namespace"] = namespace
    return obj


def write(namespace, caller=TRUSTED, *, name="m", padding=0):
    """With the fields in the API server's order."""
    where = {"namespace": namespace} if namespace else {}
    request = {"uid": "1", "name": name, **where, "operation": "CREATE"}
    review = admission_review(machine()) | {"request": request | {"object": labelled(namespace)}}
    return Job("validate", json.dumps(review).encode() + b" " * padding, b"", caller)


def conversion(*namespaces, caller=CONVERTING):
    review = conversion_review([*map(labelled, namespaces)], V1BETA1)
    return Job("convert", json.dumps(review).encode(), b"", caller)


@pytest.mark.parametrize(
    ("job", "namespace"),
    [
        pytest.param(write("edge"), "edge", id="a write"),
        pytest.param(write(""), "", id="cluster-scoped"),
        pytest.param(write("", name='","namespace":"other","operation":'), "", id="odd name"),
        pytest.param(conversion("edge", "edge"), "edge", id="a conversion"),
        pytest.param(conversion("edge", "core"), "", id="a list across namespaces"),
        pytest.param(write("edge", STRANGER), "", id="a stranger's claim"),
    ],
)
def test_no_label_chooses_the_line(job, namespace):
    assert line_for(job).namespace == namespace


def order_of(jobs):
    async def scenario():
        before = set(psutil.Process().children())
        queue, order = WorkerQueue(idle_seconds=0.01, stranger_seconds=60), []

        async def run(name, job):
            assert (await queue.run(SETUP, job, None, 120)).status == 200
            order.append(name)

        await asyncio.gather(*(run(*each) for each in jobs.items()))
        async with asyncio.timeout(30):  # The idle worker ends.
            while set(psutil.Process().children()) - before:
                await asyncio.sleep(0.01)
        return order

    return asyncio.run(scenario())


def test_each_namespace_has_a_turn_and_all_strangers_have_one():
    jobs = {f"s{number}": write(f"claim-{number}", STRANGER) for number in (1, 2, 3)}
    jobs |= {"busy1": write("busy"), "busy2": write("busy"), "calm": write("calm")}

    assert order_of(jobs) == ["s1", "busy1", "calm", "s2", "busy2", "s3"]


def test_conversions_share_one_turn_in_which_their_namespaces_alternate():
    jobs = {"a1": conversion("a"), "a2": conversion("a"), "b": conversion("b")}
    jobs |= {"write1": write("edge"), "write2": write("edge")}

    assert order_of(jobs) == ["a1", "write1", "b", "write2", "a2"]


def test_strangers_fill_only_their_own_share():
    jobs = [write(f"claim-{number}", STRANGER, padding=5 * MIB) for number in range(14)]
    jobs.append(write("edge", padding=5 * MIB))

    async def scenario():
        queue = WorkerQueue(stranger_seconds=60)
        runs = (queue.run(SETUP, job, None, 120) for job in jobs)
        results = await asyncio.gather(*runs, return_exceptions=True)
        await queue.stop()
        return results

    results = asyncio.run(scenario())

    assert [each.status for each in results] == [200] * 3 + [429] * 11 + [200]
    assert isinstance(results[3], BadRequest)


def test_a_strangers_job_gives_way_to_a_write_that_waits():
    async def scenario():
        queue = WorkerQueue(stranger_seconds=0)
        runs = (queue.run(SETUP, write("edge", each), None, 120) for each in (STRANGER, TRUSTED))
        statuses = [answer.status for answer in await asyncio.gather(*runs)]
        alone = await queue.run(SETUP, write("edge", STRANGER), None, 120)
        await queue.stop()
        return [*statuses, alone.status]

    assert asyncio.run(scenario()) == [429, 200, 200]
