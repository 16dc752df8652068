"""Time and memory of converting a data template at 1, 10 and 100 times its usual size."""

import json
import time
import tracemalloc
from collections.abc import Iterator
from typing import Any

from bench import tables
from keelhook.conversion import V1BETA1, V1BETA2, convert
from keelhook.objects.errors import UserError

SCALES = (1, 10, 100)


def data_template(scale: int) -> dict[str, Any]:
    """A v1beta1 template of `scale` networks. Every list item needs a note, the costly case."""
    units = range(scale)
    routes = [
        {"network": f"10.{n}.0.0", "prefix": 16, "gateway": {"fromIPPool": ""}} for n in range(2)
    ]
    pool = {"name": "pool", "apiGroup": "", "kind": "IPPool"}
    mac = {"string": "", "fromHostInterface": "eth0"}
    return {
        "apiVersion": V1BETA1,
        "kind": "Metal3DataTemplate",
        "metadata": {"name": "nodes", "namespace": "default"},
        "spec": {
            "clusterName": "edge",
            "metaData": {
                "indexes": [{"key": f"index-{n}", "step": 1, "prefix": ""} for n in units],
                "ipAddressesFromIPPool": [{"key": f"ip-{n}", **pool} for n in units],
            },
            "networkData": {
                "links": {
                    "vlans": [
                        {"id": f"vlan-{n}", "vlanID": n, "vlanLink": "eth0", "macAddress": mac}
                        for n in units
                    ]
                },
                "networks": {
                    "ipv4": [
                        {
                            "id": f"net-{n}",
                            "link": f"vlan-{n}",
                            "fromPoolRef": pool,
                            "routes": routes,
                        }
                        for n in units
                    ]
                },
            },
        },
        "status": {"indexes": {f"machine-{n}": n for n in range(10 * scale)}},
    }


def measure(obj: dict[str, Any], target: str, repeats: int) -> tuple[float, int]:
    """The least CPU seconds of one conversion over several rounds, and its peak bytes."""
    rounds = []
    for _ in range(7):
        started = time.process_time()
        for _ in range(repeats):
            convert(obj, target)
        rounds.append((time.process_time() - started) / repeats)
    tracemalloc.start()
    convert(obj, target)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return min(rounds), peak


def run() -> Iterator[str]:
    rows = []
    for scale in SCALES:
        old = data_template(scale)
        new = convert(old, V1BETA2).object
        if convert(new, V1BETA1).object != old:
            raise UserError(f"the template at {scale}x did not come back")
        rows.append(row := [f"{scale} x", f"{len(json.dumps(old)) / 1024:.1f}"])
        for obj, target in ((old, V1BETA2), (new, V1BETA1)):
            seconds, peak = measure(obj, target, repeats=200 // scale)
            row += [f"{seconds * 1e3:.2f}", f"{peak / 1024:.0f}"]
    header = "Size | JSON, KiB | To v1beta2, ms | Peak KiB | To v1beta1, ms | Peak KiB"
    yield tables.table(header, rows, words=0)
