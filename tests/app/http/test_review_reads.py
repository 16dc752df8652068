"""How one review's reads are scheduled, with a reader whose answers the test controls."""

import asyncio
import json
from time import monotonic

from keelhook.app.cluster.facts import Objects
from keelhook.app.http.callers import Caller
from keelhook.app.http.reviews import Reviews
from keelhook.app.http.worker import Job
from keelhook.app.metrics import Metrics
from keelhook.conversion import METAL3
from keelhook.webhooks.model.catalog import Catalog
from keelhook.webhooks.model.cluster import WouldBlock
from keelhook.webhooks.model.faults import Mode
from keelhook.webhooks.model.kinds import METAL3_MACHINE, NAMESPACE_KIND
from keelhook.webhooks.model.rule import Rule, Target
from keelhook.webhooks.model.settings import Settings
from keelhook.webhooks.model.views import View
from tests.support.objects import admission_review, machine


class Reader:
    """Finds nothing, and never answers for the name "hung"."""

    def __init__(self):
        self.asked, self.abandoned = [], []

    def look_up(self, read, fresh):
        return None

    async def fetch(self, read, deadline):
        self.asked.append(read.name)
        try:
            await (asyncio.Future() if read.name == "hung" else asyncio.sleep(0))
        except asyncio.CancelledError:
            self.abandoned.append(read.name)
            raise
        return Objects()


def reading(*names, mode=Mode.DENY):
    def check(view, context):
        for name in names:
            context.cluster.get(NAMESPACE_KIND, name)
        return ()

    return Rule(names[0], View, check, (Target(METAL3_MACHINE),), mode=mode)


def review(*rules):
    reader = Reader()
    reviews = Reviews(Settings(), Catalog(rules), METAL3, Metrics(), reader=reader)
    body = json.dumps(admission_review(machine())).encode()
    answer = asyncio.run(
        reviews.answer(Job("validate", body, b"timeout=4s", Caller.TRUSTED), monotonic())
    )
    return json.loads(answer.body)["response"], reader


def test_a_warning_rules_hung_read_does_not_starve_a_denying_rules_later_reads():
    response, reader = review(reading("hung", mode=Mode.WARN), reading("first", "second", "first"))

    assert response["allowed"] is True
    assert [each.startswith("not checked") for each in response["warnings"]] == [True]
    assert (reader.asked, reader.abandoned) == (["hung", "first", "second"], ["hung"])


def test_a_rule_that_swallows_a_miss_is_run_again_all_the_same():
    seen = []

    def careless(view, context):
        try:
            seen.append(context.cluster.get(NAMESPACE_KIND, "edge"))
        except WouldBlock:
            seen.append("missed")
        return ()

    review(Rule("careless", View, careless, (Target(METAL3_MACHINE),)))

    assert seen == ["missed", None]
