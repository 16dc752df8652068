"""The process that answers costly requests, and the messages that it exchanges with the server.

A thread would not do: decoding JSON and building views hold the GIL for as long as they take.
"""

import contextlib
import gc
import pickle
import socket
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

from keelhook.app.cluster.facts import Fact, KnownFacts, Read
from keelhook.app.http.answers import Answer, BadRequest
from keelhook.app.http.judge import Judge
from keelhook.app.logs import log_as_json
from keelhook.app.plugins import load_catalog
from keelhook.conversion import built_in_registry
from keelhook.objects.paths import Json
from keelhook.webhooks.model.cluster import Cluster, NoCluster, ObjectSet, WouldBlock
from keelhook.webhooks.model.settings import Settings

LENGTH_BYTES = 4
#: Past this, a request fails by itself, rather than the pod with every request in it.
_MEMORY_LIMIT = 288 * 1024 * 1024


class Setup(NamedTuple):
    """Sent before the first job, and whenever the settings have changed."""

    settings: Settings
    #: What stands for the cluster, with `--objects`.
    objects: Sequence[Json] | None
    has_live_cluster: bool


class Job(NamedTuple):
    """The worker may ask for Facts, and then sends an Answer, or None if a rule must wait."""

    route: str
    body: bytes
    query: bytes


class FactWanted(NamedTuple):
    read: Read
    fresh: bool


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
    _limit_memory()
    server, catalog, registry = _Server(), load_catalog(), built_in_registry()
    gc.freeze()
    gc.set_threshold(100_000)
    cluster: Cluster = NoCluster()
    while True:
        message = server.receive()
        if isinstance(message, Setup):
            judge = Judge(message.settings, catalog, registry)
            if message.has_live_cluster:
                cluster = KnownFacts(server.look_up, registry)
            elif message.objects is not None:
                cluster = ObjectSet(message.objects, complete=True, registry=registry)
        else:
            server.send(_answer(judge, message, cluster))


def _answer(judge: Judge, job: Job, cluster: Cluster) -> Answer | None:
    try:
        return judge.answer(*job, cluster)
    except WouldBlock:
        return None
    except MemoryError:
        return BadRequest("the request needs more memory than one may have", 413).answer()


def _limit_memory() -> None:
    with contextlib.suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_LIMIT, _MEMORY_LIMIT))
