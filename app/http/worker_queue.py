"""Starts the worker when a costly request comes, and lets those who wait take turns at it."""

import asyncio
import logging
import pickle
import socket
import subprocess
import sys
from collections import deque
from typing import Any, NamedTuple

from keelhook.app.cluster.facts import LookUp
from keelhook.app.http.answers import Answer, BadRequest
from keelhook.app.http.bodies import MIB, Budget
from keelhook.app.http.callers import Caller
from keelhook.app.http.worker import LENGTH_BYTES, FactWanted, Job, JobDone, Setup, framed
from keelhook.app.http.worker_lines import WorkerLine, line_for

_log = logging.getLogger(__name__)

_COMMAND = (sys.executable, "-P", "-c", "from keelhook.app.http.worker import main; main()")
#: Bytes of requests that may wait in one line.
_LINE_BACKLOG = 16 * MIB
#: The least that a request counts for, since it also holds a connection.
_LEAST_BYTES = 64 * 1024
_BUSY = "too many costly requests at once; try again"


class _Waiting(NamedTuple):
    setup: Setup
    job: Job
    look_up: LookUp | None
    answer: "asyncio.Future[Answer | None]"


class WorkerQueue:
    def __init__(
        self, *, idle_seconds: float = 120, job_seconds: float = 25, stranger_seconds: float = 2
    ) -> None:
        """The worker ends after `idle_seconds` with no job, and is killed after `job_seconds`.

        A stranger's job is ended once it has kept someone else waiting for `stranger_seconds`.
        """
        self._stranger_seconds = stranger_seconds
        #: The time limit of a stranger's job that keeps nobody waiting yet.
        self._strangers_limit: asyncio.Timeout | None = None
        self._idle_seconds = idle_seconds
        self._job_seconds = job_seconds
        #: The line whose turn is next comes first.
        self._waiting: dict[WorkerLine, deque[_Waiting]] = {}
        self._arrived = asyncio.Event()
        self._task: asyncio.Task[None] | None = None

    async def run(
        self, setup: Setup, job: Job, look_up: LookUp | None, seconds: float
    ) -> Answer | None:
        """None if a rule must wait for a read. Raises BadRequest if there is no answer in time."""
        line = line_for(job)
        if not self._has_room(line, job):
            raise BadRequest(_BUSY, 429)
        waiting = _Waiting(setup, job, look_up, asyncio.get_running_loop().create_future())
        self._waiting.setdefault(line, deque()).append(waiting)
        self._hurry_stranger()
        self._arrived.set()
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._serve())
        try:
            return await asyncio.wait_for(waiting.answer, seconds)
        except TimeoutError:
            raise BadRequest(_BUSY, 429) from None

    async def stop(self) -> None:
        if self._task is not None:
            self._task.cancel()
            await asyncio.wait([self._task])

    def _has_room(self, line: WorkerLine, job: Job) -> bool:
        held = {key: sum(_size(each.job) for each in jobs) for key, jobs in self._waiting.items()}
        held[line] = held.get(line, 0) + _size(job)
        budget = Budget()
        for key, size in held.items():
            budget.held[key.caller] += size
        return held[line] <= _LINE_BACKLOG and not budget.is_exceeded(line.caller)

    def _hurry_stranger(self) -> None:
        limit = self._strangers_limit
        if limit and any(line.caller is not Caller.STRANGER for line in self._waiting):
            self._strangers_limit = None
            soon = asyncio.get_running_loop().time() + self._stranger_seconds
            if not limit.expired() and soon < (limit.when() or 0):
                limit.reschedule(soon)

    async def _serve(self) -> None:
        worker = _Worker()
        try:
            while self._waiting or await self._more_arrive():
                line, jobs = next(iter(self._waiting.items()))
                waiting = jobs.popleft()
                if not waiting.answer.done():
                    await self._do(worker, waiting)
                # To the back only now, behind whoever has come meanwhile.
                del self._waiting[line]
                for other in [*filter(line.shares_turn_with, self._waiting)]:
                    self._waiting[other] = self._waiting.pop(other)
                if jobs:
                    self._waiting[line] = jobs
                del waiting
        finally:
            worker.end()

    async def _more_arrive(self) -> bool:
        self._arrived.clear()
        try:
            await asyncio.wait_for(self._arrived.wait(), self._idle_seconds)
        except TimeoutError:
            return bool(self._waiting)
        return True

    async def _do(self, worker: "_Worker", waiting: _Waiting) -> None:
        try:
            async with asyncio.timeout(self._job_seconds) as limit:
                if waiting.job.caller is Caller.STRANGER:
                    self._strangers_limit = limit
                    self._hurry_stranger()
                answer = await worker.answer(waiting)
        except Exception as error:  # Whatever it was, those who wait behind must get their turn.
            worker.end()
            if isinstance(error, TimeoutError) and waiting.job.caller is Caller.STRANGER:
                answer = BadRequest(_BUSY, 429).answer()
            else:
                _log.error("the worker failed, and will be replaced: %s", type(error).__name__)
                answer = BadRequest("the request could not be finished; see the log", 503).answer()
        self._strangers_limit = None
        if not waiting.answer.done():
            waiting.answer.set_result(answer)


def _size(job: Job) -> int:
    return max(len(job.body), _LEAST_BYTES)


class _Worker:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._setup: Setup | None = None

    async def answer(self, waiting: _Waiting) -> Answer | None:
        if self._process is not None and self._process.poll() is not None:
            self.end()
        if self._process is None:
            await self._start()
        if waiting.setup is not self._setup:
            self._setup = waiting.setup
            self._writer.write(framed(waiting.setup))
        reply = await self._exchange(waiting.job)
        while isinstance(reply, FactWanted) and waiting.look_up:
            reply = await self._exchange(waiting.look_up(*reply))
        done: JobDone = reply
        if done.is_spent:
            self.end()
        return done.answer

    def end(self) -> None:
        if self._process is not None:
            self._writer.close()
            self._process.kill()
            self._process.wait()
            self._process = self._setup = None

    async def _start(self) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            self._reader, self._writer = await asyncio.open_connection(sock=ours)
            # In a session of its own, Ctrl-C does not reach it before the server has drained.
            self._process = subprocess.Popen(
                _COMMAND, stdin=theirs.fileno(), start_new_session=True
            )

    async def _exchange(self, message: object) -> Any:
        self._writer.write(framed(message))
        length = int.from_bytes(await self._reader.readexactly(LENGTH_BYTES))
        return pickle.loads(await self._reader.readexactly(length))
