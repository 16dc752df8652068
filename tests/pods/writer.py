"""A client that writes five times a second, never retries, and counts what fails."""

import itertools
import secrets
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import httpx

from tests.apiserver.installs import machine
from tests.support.api import Refused, eventually

_PAUSE = 0.2


class FailedWrite(NamedTuple):
    #: When it was sent, by `time.monotonic`.
    sent: float
    error: str


class Writer:
    """Creates machines for the length of a `with` block, and for a few writes on each side of it.

    With `also_bad`, each write is followed by a dry run of one that Keelhook must deny.
    """

    def __init__(self, api, namespace, *, versions=("v1beta2", "v1beta1"), also_bad=False):
        self._api, self._namespace = api, namespace
        self._versions, self._also_bad = versions, also_bad
        self._stopped = threading.Event()
        self._pacer = threading.Thread(target=self._pace)
        self._sent = []
        self.failures = []
        #: When each bad object that got in was sent.
        self.admitted_bad = []

    @property
    def writes(self):
        return sum(write.done() for write in self._sent)

    def write_on(self, count=5):
        """Returns once so many more writes have ended."""
        wanted = self.writes + count
        eventually(lambda: self.writes >= wanted, 60)

    def await_successes(self, count):
        """Returns once so many writes in a row, all sent from now on, have ended well."""
        first = len(self._sent)

        def has_run():
            outcomes = (write.done() and write.result() for write in self._sent[first:])
            return any(ok and len([*run]) >= count for ok, run in itertools.groupby(outcomes))

        eventually(has_run, 120)

    def __enter__(self):
        self._pacer.start()
        try:
            self.write_on(2)
        except BaseException:
            self._stop()
            raise
        return self

    def __exit__(self, error_type, *_):
        try:
            if error_type is None:
                self.write_on()
        finally:
            self._stop()
        for write in self._sent:
            write.result()  # A fault of the writer's own must not pass for a success.
        print(f"{self.writes} writes, {len(self.failures)} failed")

    def _stop(self):
        self._stopped.set()
        self._pacer.join()

    def _pace(self):
        # A thread for each write, or one that stalls would hide those that should have followed.
        with ThreadPoolExecutor(64) as pool:
            for version in itertools.cycle(self._versions):
                self._sent.append(pool.submit(self._write, version))
                if self._stopped.wait(_PAUSE):
                    return

    def _write(self, version):
        sent, name = time.monotonic(), f"write-{secrets.token_hex(6)}"
        succeeded = True
        try:
            self._api.create(machine(self._namespace, name, version))
        except (Refused, httpx.TransportError) as error:
            self.failures.append(FailedWrite(sent, str(error)))
            succeeded = False
        if self._also_bad and not denies(self._api, self._namespace, version, or_fails=True):
            self.admitted_bad.append(sent)
        return succeeded


def denies(api, namespace, version="v1beta2", *, or_fails=False):
    """Whether a machine that borrows another namespace's data template is refused as invalid."""
    try:
        api.create(machine(namespace, "stray", version, data_from="other"), dryRun="All")
    except Refused as refusal:
        return or_fails or refusal.code == 422
    return False
