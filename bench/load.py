"""Send requests with wrk, or one at a time, and read what they cost the server."""

import contextlib
import ctypes
import functools
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

from keelhook.objects.errors import UserError
from keelhook.tools.sandbox.binaries import find_programs

CONNECTIONS = 8
_SCRIPT = Path(__file__).with_name("post.lua")
_CORES = sorted(os.sched_getaffinity(0))


@functools.cache
def program(name: str) -> Path:
    return find_programs([name], [name], name)[name]


def client(url: str) -> httpx.Client:
    # Like wrk, it checks no certificate: a peer's CA is not known, and all is on loopback.
    json = {"Content-Type": "application/json"}
    return httpx.Client(base_url=url, verify=False, trust_env=False, timeout=60, headers=json)


def pin_server(pid: int) -> None:
    """One core for servers and another for wrk, so that neither disturbs the other."""
    for thread in psutil.Process(pid).threads():
        os.sched_setaffinity(thread.id, _CORES[:1])


@contextlib.contextmanager
def running_wrk(
    url: str, body: bytes, seconds: int, connections: int = CONNECTIONS
) -> Iterator[subprocess.Popen]:
    with tempfile.NamedTemporaryFile() as file:
        file.write(body)
        file.flush()
        options = ["-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=10s", "-s", _SCRIPT]
        command = [program("wrk"), *options, url, "--", file.name]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as wrk:
            os.sched_setaffinity(wrk.pid, _CORES[-1:])
            yield wrk


def requests_done(wrk: subprocess.Popen) -> int:
    report, _ = wrk.communicate()
    done = re.search(r"(\d+) requests in", report)
    if done is None or "Non-2xx" in report or "Socket errors" in report:
        raise UserError(f"some requests failed:\n{report}")
    return int(done[1])


def hammer(url: str, body: bytes, seconds: int) -> int:
    with running_wrk(url, body, seconds) as wrk:
        return requests_done(wrk)


def cpu_seconds(pid: int) -> float:
    """By the process's own CPU clock, since psutil's figures move in steps of 10 ms."""
    clock = ctypes.c_int()
    if error := ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise UserError(f"cannot read the CPU time of process {pid}: {os.strerror(error)}")
    return time.clock_gettime(clock.value)


def metric(url: str, name: str, **labels: str) -> float:
    """The sum of a Keelhook metric's series that have these labels."""
    with client(url) as http:
        families = text_string_to_metric_families(http.get("/metrics").text)
    return sum(
        sample.value
        for family in families
        for sample in family.samples
        if sample.name == f"keelhook_{name}" and labels.items() <= sample.labels.items()
    )


def resident_mb(pid: int) -> float:
    return psutil.Process(pid).memory_info().rss / 1e6
