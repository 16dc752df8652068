"""One machine's life through a real API server: with no webhook, the last release, and this one."""

import contextlib
import itertools
import statistics
import subprocess
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench import load, release, tables, workload
from bench.machine_life import STATUS, MachineLife
from keelhook.app.cluster.client import Client
from keelhook.objects.documents.sources import load_objects
from keelhook.objects.errors import UserError
from keelhook.tools.sandbox.control_plane import ControlPlane
from keelhook.tools.sandbox.definitions import install_crds, load_crds
from keelhook.tools.sandbox.webhook import KEELHOOK, LocalWebhook
from tests.support.api import Api, eventually

_ROUNDS, _LIVES = 9, 4
_EVENT_SECONDS = 0.6
_CRDS = workload.SHARED / "crds"
_RACKS = workload.ROOT / "examples" / "three-racks"
_numbers = itertools.count()


class Installation:
    """An API server of its own, so that the contenders can take turns."""

    def __init__(
        self, stack: contextlib.ExitStack, folder: Path, keelhook: Sequence[str] | None
    ) -> None:
        folder.mkdir()
        self._keelhook, self._plane = keelhook, stack.enter_context(ControlPlane(folder))
        self._api = Api(self._plane)
        self._define("baremetal-operator", "metal3", "metal3-stock")
        made = [self._api.create(obj) for obj in load_objects(sorted(_RACKS.glob("[1-4]-*.yaml")))]
        self._template = made[-1]
        self._host = next(obj for obj in made if obj["metadata"]["name"] == "host-2")
        self.webhook = None
        if keelhook:
            arguments = [f"--kubeconfig={self._plane.kubeconfig}"]
            (own := folder / "keelhook").mkdir()
            self.webhook = stack.enter_context(LocalWebhook(own, arguments, command=keelhook))
            self._install()

    def add_status_field(self) -> None:
        self._define("metal3/metal3machines.yaml")
        self._install()
        # A replica registers for the new field by itself, which `install` does not wait for.
        eventually(lambda: self.calls_by_write()[STATUS])

    def _define(self, *names: str) -> None:
        install_crds(Client(self._plane.kubeconfig), load_crds(_CRDS / name for name in names))

    def _install(self) -> None:
        where = [f"--url={self.webhook.url}", f"--cert-dir={self.webhook.cert_dir}"]
        command = [*self._keelhook, "install", f"--kubeconfig={self._plane.kubeconfig}", *where]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            raise UserError(f"install failed: {done.stdout}{done.stderr}")

    def life(self) -> Iterator[str]:
        name, placed = f"worker-{next(_numbers)}", self.webhook is not None
        return MachineLife(self._api, self._template, self._host, name, placed=placed).writes()

    def calls_by_write(self) -> Counter[str]:
        calls: Counter[str] = Counter()
        before = self._calls()
        for write in self.life():
            after = self._calls()
            calls[write] += after - before
            before = after
        return calls

    def _calls(self) -> int:
        name = "request_duration_seconds_count"
        return int(
            sum(load.metric(self.webhook.url, name, route=r) for r in ("mutate", "validate"))
        )

    def cost(self) -> tuple[float, float]:
        """Milliseconds for one life: on the clock, and of the webhook's CPU."""
        pid = self.webhook and self.webhook.child.process.pid
        cpu, started = pid and load.cpu_seconds(pid), time.perf_counter()
        for _ in range(_LIVES):
            Counter(self.life())
        seconds = time.perf_counter() - started
        if pid:
            # Events are written after the answer, and are part of the cost.
            time.sleep(_EVENT_SECONDS)
            cpu = load.cpu_seconds(pid) - cpu
        return seconds / _LIVES * 1000, (cpu or 0) / _LIVES * 1000


def run(scratch: Path) -> Iterator[str]:
    if not _CRDS.is_dir():
        print(f"\nA machine's life is NOT MEASURED: it needs upstream's CRDs in {_CRDS}")
        return
    commands = {"None": None, release.NAME: release.command(scratch / "source"), "Now": KEELHOOK}
    with contextlib.ExitStack() as stack:
        sites = {name: Installation(stack, scratch / name, run) for name, run in commands.items()}
        webhooks = [site for site in sites.values() if site.webhook]
        writes = Counter(sites["Now"].life())
        costs: dict[str, list[tuple[float, float]]] = {name: [] for name in sites}
        for _ in range(_ROUNDS + 1):
            for name, site in sites.items():
                costs[name].append(site.cost())
        calls = [site.calls_by_write() for site in webhooks]
        for site in webhooks:
            site.add_status_field()
        with_field = [site.calls_by_write().total() for site in webhooks]

    # The first round only warms up.
    measured = {name: [*zip(*rounds[1:], strict=True)] for name, rounds in costs.items()}
    rows = []
    for (name, (clock, cpu)), count in zip(measured.items(), [Counter(), *calls], strict=True):
        added = [ours - bare for ours, bare in zip(clock, measured["None"][0], strict=True)]
        figures = [statistics.median(each) for each in (cpu, clock, added)]
        rows.append([name, count.total(), *(f"{each:.1f}" for each in figures)])
    yield tables.table("Webhook | Admission calls | Its CPU, ms | All writes, ms | Added, ms", rows)
    rows = [[write, count, *(each[write] for each in calls)] for write, count in writes.items()]
    rows.append(["**In all**", writes.total(), *(each.total() for each in calls)])
    rows.append(["In all, where the CRD has `status.failureDomain`", writes.total(), *with_field])
    yield tables.table(f"What happens | Writes | Calls to {release.NAME} | Calls now", rows)
