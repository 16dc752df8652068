"""Writes that succeed only if Keelhook reads the cluster for the API server."""

import contextlib
import threading

import httpx

from tests.support.api import Refused, eventually
from tests.webhooks.placement.objects import chosen


def placed(site):
    return chosen(site.api.create(site.new_machine(failureDomain="rack-1"), dryRun="All"))


@contextlib.contextmanager
def every_write_is_placed(site):
    stopped, results = threading.Event(), []

    def write():
        while not stopped.wait(0.03):
            try:
                results.append(placed(site))
            except (Refused, httpx.TransportError) as error:
                results.append(str(error))

    def let_it_write():
        enough = len(results) + 3
        eventually(lambda: len(results) >= enough)

    (writer := threading.Thread(target=write)).start()
    try:
        let_it_write()
        yield
        let_it_write()
    finally:
        stopped.set()
        writer.join()
    assert set(results) == {"net-rack-1"}
