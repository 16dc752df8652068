"""One server with no cluster: start-up, growth, fairness under a batch, and bad bodies."""

import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from bench import load, tables, workload
from keelhook.objects.errors import UserError
from keelhook.tools.sandbox.webhook import LocalWebhook

_REQUESTS = 250_000
_MOST_SLICES = 40
_SECONDS = 5


def run(scratch: Path) -> Iterator[str]:
    starts = [_seconds_to_ready(scratch / str(number)) for number in range(5)]
    ready = f"{statistics.median(starts):.2f} s; the slowest of five, {max(starts):.2f} s"
    admission, one = workload.admission(), workload.conversion_of_one()
    with LocalWebhook(scratch) as webhook:
        load.pin_server(webhook.child.process.pid)
        rows = [
            ("From starting to ready, issuing its certificate", ready),
            ("Resident memory", _growth(webhook, admission, one)),
            ("99th percentile of small requests", _fairness(webhook, admission, one)),
            ("Refusing a bad body", _bad_bodies(webhook)),
        ]
    yield tables.table("What | Measured", rows, words=2)


def _seconds_to_ready(folder: Path) -> float:
    """With an empty certificate folder, so issuing is counted."""
    folder.mkdir()
    started = time.perf_counter()
    with LocalWebhook(folder):
        return time.perf_counter() - started


def _growth(webhook: LocalWebhook, admission: dict, one: dict) -> str:
    pid = webhook.child.process.pid
    denied = workload.with_mapping(admission, ("a", "elsewhere"))

    def slice_of_traffic() -> int:
        mix = [("/validate", admission, 4), ("/convert", one, 4), ("/validate", denied, 1)]
        return sum(
            load.hammer(webhook.url + path, workload.encode(review), seconds)
            for path, review, seconds in mix
        )

    slice_of_traffic()
    warm, requests = load.resident_mb(pid), 0
    for _ in range(_MOST_SLICES):
        if (requests := requests + slice_of_traffic()) >= _REQUESTS:
            break
    return f"{warm:.1f} MB warm; {load.resident_mb(pid):.1f} MB after {requests:,} more requests"


def _fairness(webhook: LocalWebhook, admission: dict, one: dict) -> str:
    batch = {**one, "request": {**one["request"], "objects": one["request"]["objects"] * 1000}}
    usual = _p99_ms(webhook, admission)
    url = f"{webhook.url}/convert"
    with load.running_wrk(url, workload.encode(batch), _SECONDS, connections=1) as wrk:
        beside = _p99_ms(webhook, admission)
        batches = load.requests_done(wrk)
    conversions = f"{batches} back-to-back conversions of 1,000 objects"
    return f"{usual:.1f} ms alone; {beside:.1f} ms beside {conversions}"


def _p99_ms(webhook: LocalWebhook, admission: dict) -> float:
    body, waits = workload.encode(admission), []
    ends = time.perf_counter() + _SECONDS
    with load.client(webhook.url) as http:
        while (started := time.perf_counter()) < ends:
            http.post("/validate", content=body).raise_for_status()
            waits.append(time.perf_counter() - started)
            time.sleep(0.002)
    return statistics.quantiles(waits, n=100)[98] * 1000


def _bad_bodies(webhook: LocalWebhook) -> str:
    laughs = "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 30))
    bodies = {
        "empty": b"",
        "binary": bytes(range(256)) * 32_000,
        "200,000 deep": b"a: " + b"[" * 200_000 + b"]" * 200_000,
        "alias bomb": f"a0: &a0 [x]\n{laughs}".encode(),
        "two million items": b"[" + b"{}," * 2_000_000 + b"{}]",
        "oversized": b" " * 20_000_000,
    }
    took = {}
    with load.client(webhook.url) as http:
        for name, body in bodies.items():
            answer = http.post("/validate", content=body)
            if not answer.is_client_error:
                raise UserError(f"the {name} body got {answer.status_code}")
            took[name] = answer.elapsed.total_seconds()
    return "; ".join(f"{name}, {seconds:.2f} s" for name, seconds in took.items())
