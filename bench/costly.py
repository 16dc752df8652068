"""What a bystander waits, and the memory that the server needs, beside each costly request."""

import contextlib
import statistics
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import psutil

from bench import load, tables, workload
from keelhook.conversion import V1BETA1, V1BETA2, convert
from keelhook.tools.sandbox.webhook import LocalWebhook
from tests.support import costly
from tests.support.objects import admission_review, conversion_review, machine
from tests.webhooks.placement.objects import template

_SECONDS = 4


def run(scratch: Path) -> Iterator[str]:
    rows = []
    for number, (name, route, body, at_once) in enumerate(_cases()):
        (folder := scratch / str(number)).mkdir()
        with LocalWebhook(folder) as webhook:
            rows.append([name, *_measure(webhook, route, body, at_once)])
    figures = "Bystander's 99th percentile, ms | The server's own CPU for each, ms | Peak MB"
    yield tables.table(f"Costly requests at once | {figures} | Answers", rows)


def _cases() -> Iterator[tuple[str, str, bytes, int]]:
    def review(obj: dict) -> bytes:
        return workload.encode(admission_review(obj))

    deep = machine()
    deep["metadata"]["managedFields"] = [{"fieldsV1": costly.DEEP}]
    deep_batch = costly.with_nesting(conversion_review([deep], V1BETA1), 9900, "f:a")
    dense = workload.encode(conversion_review([machine(extra=[{}] * 400_000)], V1BETA1))
    packed = convert(costly.many_faults(10_000), V1BETA1).object
    packed_batch = workload.encode(conversion_review([packed], V1BETA2))
    yield "None", "", b"", 0
    yield "1 x the most faults that stay on the loop", "/validate", review(template([7] * 550)), 1
    yield "40 x 24 KB of empty mapping entries", "/validate", review(costly.faulty_annotation()), 40
    yield "16 x 1.2 MB of faulty entries", "/validate", review(costly.many_faults(17_000)), 16
    yield "16 x 99,000 wrong types", "/validate", review(template([7] * 99_000)), 16
    yield "16 x 1.2 MB of empty mappings, converted", "/convert", dense, 16
    yield "4 x managedFields 9,900 deep, converted", "/convert", deep_batch, 4
    yield "4 x a packed note of 10,000 entries, converted", "/convert", packed_batch, 4


def _measure(webhook: LocalWebhook, route: str, body: bytes, at_once: int) -> list[str]:
    server = psutil.Process(webhook.child.process.pid)
    over = threading.Event()
    statuses: list[int] = []

    def send_costly() -> None:
        with load.client(webhook.url) as http:
            while not over.is_set():
                answer = http.post(f"{route}?timeout=10s", content=body)
                statuses.append(answer.status_code)
                over.wait(int(answer.headers.get("retry-after", 0)))

    # In a process of its own, the bystander does not wait for the senders' GIL.
    with ProcessPoolExecutor(1) as bystander, ThreadPoolExecutor(at_once + 1) as pool:
        waits = bystander.submit(_bystanders_p99_ms, webhook.url)
        peak = pool.submit(_peak_mb, server, over)
        senders = [pool.submit(send_costly) for _ in range(at_once)]
        try:
            p99 = waits.result()
        finally:
            over.set()
        for sender in senders:
            sender.result()
    each = f"{_loop_cpu_ms(webhook, route, body):.1f}" if at_once else ""
    answers = ", ".join(
        f"{count} x {status}" for status, count in sorted(Counter(statuses).items())
    )
    return [f"{p99:.1f}", each, f"{peak.result():.0f}", answers]


def _bystanders_p99_ms(url: str) -> float:
    body, waits = workload.encode(workload.admission()), []
    with load.client(url) as http:
        http.post("/validate", content=body)
        ends = time.perf_counter() + _SECONDS
        while (started := time.perf_counter()) < ends:
            http.post("/validate", content=body).raise_for_status()
            waits.append(time.perf_counter() - started)
            time.sleep(0.002)
    return statistics.quantiles(waits, n=100, method="inclusive")[98] * 1000


def _loop_cpu_ms(webhook: LocalWebhook, route: str, body: bytes, samples: int = 5) -> float:
    """The server's own CPU for one request, which no other load on the machine inflates."""
    pid = webhook.child.process.pid
    with load.client(webhook.url) as http:
        before = load.cpu_seconds(pid)
        for _ in range(samples):
            http.post(route, content=body).raise_for_status()
        return (load.cpu_seconds(pid) - before) / samples * 1000


def _peak_mb(server: psutil.Process, over: threading.Event) -> float:
    """Of the server and its worker together."""
    peak = 0
    while not over.wait(0.05):
        with contextlib.suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(each.memory_info().rss for each in (server, *server.children())))
    return peak / 1e6
