"""The process that answers costly requests, and the messages that it exchanges with the server.

A thread would not do: decoding JSON and building views hold the GIL for as long as they take.
"""

import contextlib
import gc
import mmap
import pickle
import socket
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from keelhook.app.cluster.facts import Fact, KnownFacts, Read
from keelhook.app.http.answers import Answer, BadRequest
from keelhook.app.http.bodies import MIB
from keelhook.app.http.callers import Caller, closed_cluster
from keelhook.app.http.judge import Judge
from keelhook.app.logs import log_as_json
from keelhook.app.plugins import load_catalog
from keelhook.conversion import built_in_registry
from keelhook.objects.paths import Json
from keelhook.webhooks.model.cluster import Cluster, NoCluster, ObjectSet, WouldBlock
from keelhook.webhooks.model.settings import Settings

LENGTH_BYTES = 4
#: Past this, a job fails by itself, rather than the pod with every request in it.
_JOB_MEMORY = 224 * MIB
#: A worker that holds this much more than at its start is replaced.
_MOST_LEFT_OVER = 64 * MIB


class Setup(NamedTuple):
    """Sent before the first job, and whenever the settings have changed."""

    settings: Settings
    #: What stands for the cluster, with `--objects`.
    objects: Sequence[Json] | None
    has_live_cluster: bool

    def withholds_from(self, caller: Caller) -> bool:
        """Whether there is a cluster, and this caller may learn nothing of it."""
        return caller is not Caller.TRUSTED and (self.has_live_cluster or self.objects is not None)


class Job(NamedTuple):
    """The worker may ask for Facts, and then sends a JobDone."""

    route: str
    body: bytes
    query: bytes
    caller: Caller


class FactWanted(NamedTuple):
    read: Read
    fresh: bool


class JobDone(NamedTuple):
    #: None if a rule must wait for a read.
    answer: Answer | None
    #: The job left memory behind that only a new worker is rid of.
    is_spent: bool


def framed(message: object) -> bytes:
    # Pickle is safe here: both ends are Keelhook, and only they hold the socket.
    data = pickle.dumps(message)
    return len(data).to_bytes(LENGTH_BYTES) + data


class _Server:
    def __init__(self) -> None:
        self._socket = socket.socket(fileno=sys.stdin.fileno())
        self._incoming = self._socket.makefile("rb")

    def send(self, message: object) -> None:
        self._socket.sendall(framed(message))

    def receive(self) -> Any:
        """Ends the process once the server has gone."""
        length = int.from_bytes(self._incoming.read(LENGTH_BYTES))
        data = self._incoming.read(length)
        if not length or len(data) < length:
            sys.exit()
        return pickle.loads(data)

    def look_up(self, read: Read, fresh: bool) -> Fact | None:
        self.send(FactWanted(read, fresh))
        fact: Fact | None = self.receive()
        return fact


def main() -> None:
    log_as_json()
    server, catalog, registry = _Server(), load_catalog(), built_in_registry()
    gc.freeze()
    gc.set_threshold(100_000)
    cluster: Cluster = NoCluster()
    most_in_use = 0
    while True:
        _allow_one_job()
        message = server.receive()
        if isinstance(message, Setup):
            setup, judge = message, Judge(message.settings, catalog, registry)
            if message.has_live_cluster:
                cluster = KnownFacts(server.look_up, registry)
            elif message.objects is not None:
                cluster = ObjectSet(message.objects, complete=True, registry=registry)
            most_in_use = most_in_use or _memory_in_use() + _MOST_LEFT_OVER
        else:
            is_closed = setup.withholds_from(message.caller)
            answer = _answer(judge, message, closed_cluster(registry) if is_closed else cluster)
            del message
            # An exception's traceback makes a cycle with the frames that hold the request.
            gc.collect()
            server.send(JobDone(answer, is_spent=_memory_in_use() > most_in_use))
            del answer


def _answer(judge: Judge, job: Job, cluster: Cluster) -> Answer | None:
    try:
        return judge.answer(job.route, job.body, job.query, cluster)
    except WouldBlock:
        return None
    except MemoryError:
        return BadRequest("the request needs more memory than one may have", 413).answer()


def _allow_one_job() -> None:
    """The limit starts from what is in use, so what one job leaves never counts against another."""
    if in_use := _memory_in_use():
        import resource

        _, ceiling = resource.getrlimit(resource.RLIMIT_DATA)
        with contextlib.suppress(ValueError):  # The ceiling is lower still.
            resource.setrlimit(resource.RLIMIT_DATA, (in_use + _JOB_MEMORY, ceiling))


def _memory_in_use() -> int:
    """Bytes as RLIMIT_DATA counts them, or 0 where the system is not Linux."""
    try:
        return int(Path("/proc/self/statm").read_text().split()[5]) * mmap.PAGESIZE
    except OSError:
        return 0
