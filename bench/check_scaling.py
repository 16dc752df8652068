"""Time and peak memory of `keelhook check`, start-up included, as the input grows."""

import json
import subprocess
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bench import tables
from keelhook.objects.errors import UserError

RUNS = 3
#: Every tenth document has a fault, so that locating and reporting are measured too.
FAULTY_EVERY = 10

# A child's peak memory starts at its parent's, so a small process stands between.
MEASURE = """
import os, sys, time
start = time.perf_counter()
_, _, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(time.perf_counter() - start, peak / 1e6)
"""

MACHINE_TEMPLATE = """\
apiVersion: infrastructure.cluster.x-k8s.io/{version}
kind: Metal3MachineTemplate
metadata:
  name: workers-{number}
  namespace: site-{site}
  labels:
    cluster.x-k8s.io/cluster-name: cluster-{number}
spec:
  nodeReuse: false
  template:
    spec:
      automatedCleaningMode: metadata
      image:
        url: https://images.example.com/node-{number}.qcow2
        checksum: https://images.example.com/node-{number}.qcow2.sha256sum
        checksumType: sha256
        {format_key}: qcow2
      hostSelector:
        matchLabels:
          role: worker
      dataTemplate:
        name: network-{number}
        namespace: {data_namespace}
"""
DATA_TEMPLATE = """\
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: Metal3DataTemplate
metadata:
  name: network-{number}
  namespace: site-{site}
spec:
  clusterName: cluster-{number}
  metaData:
    objectNames:
    - key: name
      object: machine
    - key: local-hostname
      object: machine
  networkData:
    links:
      ethernets:
      - type: phy
        id: eth0
        macAddress:
          fromHostInterface: eth0
    networks:
      ipv4:
      - id: provisioning
        link: eth0
        ipAddressFromIPPool: pool-{number}
        routes:
        - network: 0.0.0.0
          gateway:
            fromIPPool: pool-{number}
    services:
      dns:
      - 192.0.2.53
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def documents(count: int) -> Iterator[str]:
    """Machine templates of both versions, and v1beta1 data templates."""
    for number in range(count):
        site, faulty = number % 50, number % FAULTY_EVERY == 0
        if number % 3 == 2 and not faulty:
            yield DATA_TEMPLATE.format(number=number, site=site)
            continue
        version, format_key = ("v1beta2", "diskFormat") if number % 3 else ("v1beta1", "format")
        yield MACHINE_TEMPLATE.format(
            number=number,
            site=site,
            version=version,
            format_key=format_key,
            data_namespace="elsewhere" if faulty else f"site-{site}",
        )


def write(path: Path, layout: str, count: int) -> None:
    if layout == "a file each":
        path.mkdir()
        for number, document in enumerate(documents(count)):
            (path / f"{number}.yaml").write_text(document)
        return
    with path.open("w") as file:
        if layout == "one List":
            file.write("apiVersion: v1\nkind: List\nitems:\n")
            file.writelines(f"- {textwrap.indent(each, '  ')[2:]}" for each in documents(count))
        else:
            file.writelines(f"---\n{each}" for each in documents(count))


def measure(path: Path, count: int) -> Cost:
    check = [sys.executable, "-m", "keelhook.tools", "check", "--output=json", str(path)]
    output = subprocess.check_output([sys.executable, "-c", MEASURE, *check], text=True)
    report, figures = output.splitlines()
    summary = json.loads(report)["summary"]
    if (summary["objects"], summary["findings"]["deny"]) != (
        count,
        len(range(0, count, FAULTY_EVERY)),
    ):
        raise UserError(f"check gave the wrong answer for {count} documents: {summary}")
    return Cost(*map(float, figures.split()))


def run(scratch: Path) -> Iterator[str]:
    cases = [("one file", count) for count in (1, 1_000, 10_000)]
    cases += [("one List", 10_000), ("a file each", 10_000)]
    rows = []
    for number, (layout, count) in enumerate(cases):
        path = scratch / str(number)
        write(path, layout, count)
        costs = sorted(measure(path, count) for _ in range(RUNS if count > 1 else 5 * RUNS))
        cost = costs[len(costs) // 2]
        rows.append([layout, f"{count:,}", f"{cost.seconds:.2f}", f"{cost.megabytes:.0f}"])
    yield tables.table("Checked in | Documents | Seconds | Peak MB", rows)
