"""Through a real API server, with and without Keelhook, at two sizes of cluster."""

import itertools
import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from bench import load, tables, workload
from keelhook.objects.documents.sources import load_objects
from keelhook.objects.errors import UserError
from keelhook.tools.sandbox.control_plane import ControlPlane
from keelhook.tools.sandbox.webhook import LocalWebhook
from tests.support.api import Api, eventually
from tests.support.commands import keelhook
from tests.support.stage import Stage, main_crds

#: Hosts and machines; there are a tenth as many namespaces.
SIZES = (1_000, 10_000)
_SAMPLES, _ROUNDS = 100, 7
_RACKS = workload.ROOT / "examples" / "three-racks"
_DOMAIN = "infrastructure.cluster.x-k8s.io/failure-domain"
_CALLS = "request_duration_seconds_count"
_PLAIN, _PLACED = "Create a plain machine", "Create and place a machine"
_EVENT_SECONDS = 1.0
_numbers = itertools.count()


class Cost(NamedTuple):
    """Of one request to the API server."""

    milliseconds: float
    calls: float = 0
    cpu_ms: float = 0


def run(scratch: Path) -> Iterator[str]:
    requests, sizes = [], []

    def new_folder() -> Path:
        (folder := scratch / f"keelhook-{next(_numbers)}").mkdir()
        return folder

    with ControlPlane(scratch) as plane:
        api = Api(plane)
        stage = Stage(plane, api, new_folder)
        stage.install_crds(main_crds())
        for obj in load_objects(sorted(_RACKS.glob("[134]-*.yaml"))):
            api.create(obj)
        for had, size in itertools.pairwise((0, *SIZES)):
            _populate(api, range(had, size))
            bare = _measure(api, size, None)
            webhook = stage.start_keelhook()
            try:
                guarded = _measure(api, size, webhook)
                resident = load.resident_mb(webhook.child.process.pid)
                removed = keelhook("uninstall", "--kubeconfig", plane.kubeconfig, "--yes")
                removed.check_returncode()
            finally:
                webhook.kill()
            requests += [_row(what, size, bare[what], guarded[what]) for what in guarded]
            pairs = zip(guarded[_PLACED], guarded[_PLAIN], strict=True)
            ratios = [placed.cpu_ms / plain.cpu_ms for placed, plain in pairs]
            ratio = f"{statistics.median(ratios):.2f} ({tables.spread(ratios)})"
            sizes.append([f"{size:,}", f"{size // 10:,}", ratio, f"{resident:.1f}"])
    header = "Request | Hosts and machines | Without Keelhook | With it | Calls to it | Its CPU"
    yield tables.table(header, sorted(requests, key=lambda row: row[0]))
    header = (
        "Hosts | Namespaces | Placing, in plain creates of CPU (lowest to highest) | Resident MB"
    )
    yield tables.table(header, sizes, words=0)


def _row(what: str, size: int, *sides: list[Cost]) -> list[str]:
    bare, cost = (Cost(*map(statistics.median, zip(*rounds, strict=True))) for rounds in sides)
    times = (f"{each.milliseconds:,.1f}" for each in (bare, cost))
    return [what, f"{size:,}", *times, f"{cost.calls:,.0f}", f"{cost.cpu_ms:,.2f}"]


def _example(file: str) -> dict:
    return load_objects([_RACKS / file])[0]


def _named(obj: dict, name: str, **metadata: object) -> dict:
    return {**obj, "metadata": {**obj["metadata"], "name": name, **metadata}}


def _populate(api: Api, numbers: range) -> None:
    host, machine = _example("2-hosts.yaml"), _example("5-machines.yaml")
    namespace = _example("1-namespace.yaml")
    objects: Iterable[dict] = itertools.chain(
        (_named(namespace, f"tenant-{n}") for n in numbers[::10]),
        (_named(host, f"host-{n}", labels={_DOMAIN: f"rack-{n % 3 + 1}"}) for n in numbers),
        (_named(machine, f"machine-{n}") for n in numbers),
    )
    with ThreadPoolExecutor(4) as pool:
        for _ in pool.map(api.create, objects):
            pass


def _measure(api: Api, size: int, webhook: LocalWebhook | None) -> dict[str, list[Cost]]:
    template, machine = _example("4-machine-template.yaml"), _example("5-machines.yaml")
    annotations = {**machine["metadata"]["annotations"], "metal3.io/BareMetalHost": "edge/host-1"}
    made = []

    def create_template() -> None:
        made.append(api.create(_named(template, f"timed-{next(_numbers)}")))

    def create_plain_machine() -> None:
        made.append(api.create(_named(machine, f"timed-{next(_numbers)}", annotations={})))

    def place_machine() -> None:
        made.append(api.create(_named(machine, f"timed-{next(_numbers)}", annotations=annotations)))
        expected = "rack-2-network" if webhook else "default-network"
        if made[-1]["spec"]["dataTemplate"]["name"] != expected:
            raise UserError(f"a machine did not get {expected}")

    def list_machines() -> None:
        if len(api.list(machine, version="v1beta1")) != size:
            raise UserError("the list is incomplete")

    if webhook is not None:
        eventually(lambda: load.metric(webhook.url, "watch_healthy", kind="BareMetalHost"), 120)
    eventually(lambda: list_machines() is None, 120)
    costs = {
        "List all machines in v1beta1": [_time(list_machines, 1, webhook)],
        "Create a mapped template": [_time(create_template, _SAMPLES, webhook)],
        _PLAIN: [],
        _PLACED: [],
    }
    for _ in range(_ROUNDS if webhook else 1):
        costs[_PLAIN].append(_time(create_plain_machine, _SAMPLES, webhook))
        costs[_PLACED].append(_time(place_machine, _SAMPLES, webhook))
    if webhook is not None:
        _expect_events(api, made)
    with ThreadPoolExecutor(4) as pool:
        for _ in pool.map(api.delete, made):
            pass
    return costs


def _time(job: Callable[[], None], samples: int, webhook: LocalWebhook | None) -> Cost:
    if webhook is None:
        return Cost(_median_ms(job, samples))
    pid = webhook.child.process.pid
    calls, cpu = load.metric(webhook.url, _CALLS), load.cpu_seconds(pid)
    milliseconds = _median_ms(job, samples)
    # Events are written after the answer, and are part of the cost.
    time.sleep(_EVENT_SECONDS)
    cpu = load.cpu_seconds(pid) - cpu
    return Cost(
        milliseconds, (load.metric(webhook.url, _CALLS) - calls) / samples, cpu / samples * 1000
    )


def _median_ms(job: Callable[[], None], samples: int) -> float:
    took = []
    for _ in range(samples):
        started = time.perf_counter()
        job()
        took.append(time.perf_counter() - started)
    return statistics.median(took) * 1000


def _expect_events(api: Api, made: list[dict]) -> None:
    """Placing would look cheaper if its Events were dropped."""
    uids = {obj["metadata"]["uid"] for obj in made}
    events = api.request("GET", "/api/v1/namespaces/edge/events")["items"]
    written = sum(event["involvedObject"]["uid"] in uids for event in events)
    if written != _ROUNDS * _SAMPLES:
        raise UserError(f"{_ROUNDS * _SAMPLES} machines were placed, with {written} Events")
