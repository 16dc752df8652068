"""Time and memory of converting a data template at 1, 10 and 100 times its usual size."""

import json
import time
import tracemalloc
from typing import Any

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


def run() -> None:
    print("\nConverting a data template")
    print(f"{'scale':>5} {'JSON KiB':>9} {'to':>8} {'CPU ms':>8} {'peak KiB':>9}")
    for scale in SCALES:
        old = data_template(scale)
        new = convert(old, V1BETA2).object
        if convert(new, V1BETA1).object != old:
            raise UserError(f"the template at {scale}x did not come back")
        size = len(json.dumps(old)) / 1024
        for obj, target in ((old, V1BETA2), (new, V1BETA1)):
            seconds, peak = measure(obj, target, repeats=200 // scale)
            version = target.rpartition("/")[2]
            print(
                f"{scale:>4}x {size:>9.1f} {version:>8} {seconds * 1e3:>8.2f} {peak / 1024:>9.0f}"
            )
