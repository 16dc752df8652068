"""Costly requests go to the worker process. bench/ measures what others wait meanwhile."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from keelhook.app.http.answers import BadRequest
from keelhook.app.http.callers import Caller
from keelhook.app.http.judge import Costly, Judge
from keelhook.app.http.worker import Job, Setup
from keelhook.app.http.worker_queue import WorkerQueue
from keelhook.conversion import built_in_registry, notes
from keelhook.webhooks.catalog import BUILT_IN
from keelhook.webhooks.model.cluster import NoCluster
from keelhook.webhooks.model.settings import Settings
from tests.support import costly
from tests.support.api import eventually
from tests.support.objects import V1BETA1, V1BETA2, admission_review, conversion_review, machine
from tests.webhooks.placement.objects import template

SETUP = Setup(Settings(), None, False)
PACKED = machine(api_version=V1BETA1)
PACKED["metadata"]["annotations"] = {notes.PACKED: "unfolds to megabytes"}


def encoded(review):
    return json.dumps(review, separators=(",", ":")).encode()


def job():
    return Job("validate", encoded(admission_review(machine())), b"", Caller.TRUSTED)


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("validate", encoded(admission_review(costly.faulty_annotation()))),
        ("validate", encoded(admission_review(template("- a\n" * 2000, form="annotation")))),
        ("validate", encoded(admission_review(template([7] * 1000)))),
        ("mutate", costly.with_nesting(admission_review(machine(extra=costly.DEEP)), 5000)),
        ("convert", encoded(conversion_review([PACKED], V1BETA2))),
        ("convert", encoded(conversion_review([machine()] * 1000, V1BETA1))),
        ("validate", b"apiVersion: v1\nkind: A\na: &a [x]\nb: [*a, *a]"),
    ],
    ids=["annotation", "block annotation", "wrong types", "deep", "packed", "batch", "aliases"],
)
def test_what_may_be_costly_is_never_done_on_the_event_loop(route, body):
    judge = Judge(Settings(), BUILT_IN, built_in_registry())

    with pytest.raises(Costly):
        judge.answer(route, body, b"", NoCluster(), only_cheap=True)
    assert judge.answer(route, body, b"", NoCluster()).status == 200


@pytest.mark.parametrize("depth", [200, 980, 9990])
def test_a_deep_object_is_converted_with_its_deep_part_untouched(http, depth):
    review = conversion_review([machine(), machine(extra=costly.DEEP)], V1BETA1)

    answer = http.post("/convert", content=costly.with_nesting(review, depth))

    assert answer.content.count(V1BETA1.encode()) == 2
    assert costly.nesting(depth) in answer.content


def test_an_object_with_too_many_values_is_refused_unless_it_was_already_so(http):
    huge = machine(extra=[0] * 100_001)

    created, updated = (
        http.post("/validate", json=admission_review(huge, **request)).json()["response"]
        for request in ({}, {"oldObject": huge})
    )

    message = "spec: holds more than 100,000 values; remove some, or split the object"
    assert created["status"]["message"] == f"{message} [keelhook: well-formed]"
    assert updated["allowed"] is True
    assert updated["warnings"][0].startswith(f"{message} (allowed, as it was already so)")


@pytest.mark.parametrize("route", ["/validate", "/mutate"])
@pytest.mark.parametrize(("finalizers", "allowed"), [([], True), (["a/b"], False)])
def test_deep_managed_fields_never_block_a_finalizers_removal(http, route, finalizers, allowed):
    old, new = machine(), machine()
    old["metadata"]["finalizers"] = ["a/b"]
    new["metadata"] |= {"finalizers": finalizers, "managedFields": [{"fieldsV1": costly.DEEP}]}

    answer = http.post(
        route, content=costly.with_nesting(admission_review(new, oldObject=old), 1200)
    )

    assert answer.json()["response"]["allowed"] is allowed


def test_sixteen_large_faulty_reviews_each_get_an_answer_or_a_429(http):
    body = encoded(admission_review(costly.many_faults(17_000)))

    with ThreadPoolExecutor(16) as pool:
        answers = [*pool.map(lambda _: http.post("/validate?timeout=10s", content=body), range(16))]

    answered = [each.json()["response"] for each in answers if each.status_code == 200]
    put_off = [each for each in answers if each.status_code == 429]
    assert len(body) > 1_200_000
    assert len(answered) + len(put_off) == 16
    assert {response["allowed"] for response in answered} == {False}
    assert all(each.headers["retry-after"] == "1" for each in put_off)


def test_a_worker_that_died_is_replaced(webhook, http):
    def is_judged():
        return (
            http.post("/validate", json=admission_review(template([7] * 1000))).status_code == 200
        )

    assert is_judged()
    [worker] = psutil.Process(webhook.child.process.pid).children()

    worker.kill()

    eventually(is_judged)
    assert not worker.is_running()


def test_a_late_job_is_a_429_and_an_endless_one_a_503():
    async def scenario():
        queue = WorkerQueue(job_seconds=0.02)
        with pytest.raises(BadRequest) as late:
            await queue.run(SETUP, job(), None, 0)
        endless = await queue.run(SETUP, job(), None, 60)
        await queue.stop()
        return late.value.status, endless.status

    assert asyncio.run(scenario()) == (429, 503)
