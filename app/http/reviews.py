"""Takes a request to its answer within one deadline: judge, fetch what was missed, judge again."""

import logging
import re
from collections.abc import Callable, Sequence
from time import monotonic
from typing import NamedTuple

from keelhook.app.cluster.facts import KnownFacts
from keelhook.app.http.answers import Answer
from keelhook.app.http.callers import Caller, closed_cluster
from keelhook.app.http.judge import Costly, Judge
from keelhook.app.http.review_reads import Reader, ReviewReads
from keelhook.app.http.worker import Job, Setup
from keelhook.app.http.worker_queue import WorkerQueue
from keelhook.app.metrics import Metrics
from keelhook.conversion import Registry
from keelhook.objects.paths import Json
from keelhook.webhooks.model.catalog import Catalog
from keelhook.webhooks.model.cluster import Cluster, NoCluster, ObjectSet, WouldBlock
from keelhook.webhooks.model.rule import Event
from keelhook.webhooks.model.settings import Settings

_log = logging.getLogger(__name__)

#: The API server appends the seconds that it will still wait, rounded up.
_TIMEOUT = re.compile(rb"(?:^|&)timeout=(\d{1,4})s(?:&|$)")
_LONGEST_TIMEOUT = 30
_UNSTATED_DEADLINES = (8.0, 27.0)


class Unfinished(NamedTuple):
    """A review that has to wait for reads, or for the worker."""

    job: Job
    cluster: Cluster
    reads: ReviewReads | None
    costly: bool


class Reviews:
    def __init__(
        self,
        settings: Settings,
        catalog: Catalog,
        registry: Registry,
        metrics: Metrics,
        *,
        objects: Sequence[Json] | None = None,
        reader: Reader | None = None,
        submit_event: Callable[[Json, Event], None] | None = None,
    ) -> None:
        """Rules read the cluster through `reader`, else from `objects`, else not at all."""
        self.worker = WorkerQueue()
        self._catalog, self._registry, self._metrics = catalog, registry, metrics
        self._objects, self._reader, self._submit_event = objects, reader, submit_event
        self._given: Cluster = NoCluster()
        if objects is not None:
            self._given = ObjectSet(objects, complete=True, registry=registry)
        self._closed = closed_cluster(registry)
        self.configure(settings)

    def configure(self, settings: Settings) -> None:
        self._judge = Judge(settings, self._catalog, self._registry)
        self._setup = Setup(settings, self._objects, self._reader is not None)

    async def answer(self, job: Job, arrived: float) -> Answer:
        """`arrived` is a time of `time.monotonic`, from which the deadline counts."""
        reads, cluster = None, self._given
        if self._setup.withholds_from(job.caller):
            cluster = self._closed
        elif self._reader is not None and job.route != "convert":
            reads = ReviewReads(self._reader)
            cluster = KnownFacts(reads.look_up_cheaply, self._registry)
        progress = self._judge_here(job, cluster, reads)
        return progress if isinstance(progress, Answer) else await self._finish(progress, arrived)

    async def _finish(self, review: Unfinished, arrived: float) -> Answer:
        job, cluster, reads, _ = review
        reads_end, worker_ends = (arrived + seconds for seconds in _deadlines(job.query))
        progress: Answer | Unfinished = review
        # Rules are pure, so starting again is safe. Waiting inside one could deadlock: the API
        # server may need /convert to answer our own read.
        try:
            while isinstance(progress, Unfinished):
                if reads and reads.missed:
                    await reads.fetch_missed(reads_end)
                if progress.costly:
                    progress = await self._judge_in_worker(progress, worker_ends)
                else:
                    progress = self._judge_here(job, cluster, reads)
            return progress
        finally:
            if reads:
                reads.abandon()

    def _judge_here(
        self, job: Job, cluster: Cluster, reads: ReviewReads | None
    ) -> Answer | Unfinished:
        answer, costly = None, False
        try:
            answer = self._judge.answer(job.route, job.body, job.query, cluster, only_cheap=True)
        except Costly:
            costly = True
        except WouldBlock:
            pass
        # What the reads recorded decides, since a rule may have swallowed WouldBlock.
        costly = costly or (reads is not None and reads.too_much)
        if costly or (reads and reads.missed):
            return Unfinished(job, cluster, reads, costly)
        return self._record(job, answer)

    async def _judge_in_worker(self, review: Unfinished, deadline: float) -> Answer | Unfinished:
        job, _, reads, _ = review
        look_up = reads.look_up if reads else None
        answer = await self.worker.run(self._setup, job, look_up, deadline - monotonic())
        return review if reads and reads.missed else self._record(job, answer)

    def _record(self, job: Job, answer: Answer | None) -> Answer:
        if answer is None:
            raise RuntimeError("a rule raised WouldBlock, but asked for no read")
        metrics, route = self._metrics, job.route
        if job.caller is not Caller.TRUSTED and route != "convert":
            return answer  # A forged review must leave no Event, log line or verdict to alert on.
        if answer.outcome:
            metrics.admissions[route, answer.outcome].inc()
        if answer.findings:
            for finding in answer.findings:
                metrics.findings.labels(*finding).inc()
            _log.info(answer.outcome, extra=answer.subject)
        elif _log.isEnabledFor(logging.DEBUG):
            _log.debug(
                answer.outcome or "answered", extra={"route": route, "status": answer.status}
            )
        for mutator, obj, event in answer.events:
            metrics.count_event(mutator, event.reason)
            if self._submit_event is not None:
                self._submit_event(obj, event)
        for conversion in answer.conversions:
            metrics.conversions[conversion].inc()
        if answer.conversion_failed:
            metrics.conversion_failures.inc()
        if answer.notes_left_out:
            metrics.notes_left_out.inc(answer.notes_left_out)
        return answer


def _deadlines(query: bytes) -> tuple[float, float]:
    """Seconds until reads are abandoned, and until the worker's answer is no longer awaited."""
    stated = _TIMEOUT.search(query)
    if stated is None:
        return _UNSTATED_DEADLINES
    timeout = min(int(stated[1]), _LONGEST_TIMEOUT)
    margin = min(max(1.2, timeout / 5), timeout / 2)
    return timeout - margin, timeout - margin / 2
