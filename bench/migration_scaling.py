"""Time and peak memory of `keelhook convert --write`, start-up included, as input grows.

No Kustomize is on PATH, so this is Keelhook's own share. `proof_scaling` times the builds.
"""

import resource
import subprocess
import sys
import textwrap
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

from bench import tables
from bench.check_scaling import MEASURE
from keelhook.objects.errors import UserError

EXAMPLE = Path(__file__).parents[1] / "examples" / "v1beta1-cluster.yaml"
CLASS = Path(__file__).with_name("v1beta1-class.yaml")
FLEET_OVERLAY = """\
resources: [../cluster]
patches:
- target: {version: v1beta1, kind: Metal3MachineTemplate}
  patch: |
    - {op: replace, path: /spec/template/spec/image/format, value: qcow2}
- target: {kind: KubeadmControlPlane}
  patch: |
    - op: add
      path: /spec/kubeadmConfigSpec/clusterConfiguration/apiServer/extraArgs/event-ttl
      value: 2h
"""
CASES = (
    ("one file", 1_000),
    ("one file", 10_000),
    ("one List", 10_000),
    ("a file a cluster", 10_000),
    ("a fleet", 2_000),
    ("a fleet", 10_000),
    ("Kustomize sites", 1_000),
    ("Kustomize sites", 10_000),
)
#: Each site builds the whole example, so it counts for as many documents.
OVERLAY = """\
resources: [../base]
namespace: site-NUMBER
patches:
- target: {version: v1beta1, kind: Metal3MachineTemplate}
  patch: |
    - {op: add, path: /spec/template/spec/image/format, value: raw}
- target: {kind: KubeadmControlPlane}
  patch: |
    kind: KubeadmControlPlane
    metadata: {name: any}
    spec:
      kubeadmConfigSpec:
        joinConfiguration: {nodeRegistration: {kubeletExtraArgs: {node-labels: site=NUMBER}}}
"""


def write(folder: Path, layout: str, count: int) -> None:
    """Whole clusters, each with a name of its own."""
    example = EXAMPLE.read_text().partition("\n")[2]
    if layout == "a fleet":
        write_fleet(folder, example, count)
        return
    numbers = range(count // (example.count("---\n") + 1))
    if layout == "Kustomize sites":
        write_sites(folder, example, numbers)
        return
    clusters = [example.replace("edge", f"edge-{number}") for number in numbers]
    if layout == "one file":
        clusters = ["---\n".join(clusters)]
    elif layout == "one List":
        documents = (each for cluster in clusters for each in cluster.split("---\n"))
        items = "".join(f"- {textwrap.indent(each, '  ')[2:]}" for each in documents)
        clusters = [f"apiVersion: v1\nkind: List\nitems:\n{items}"]
    folder.mkdir()
    for number, text in enumerate(clusters):
        (folder / f"{number}.yaml").write_text(text)


def write_sites(folder: Path, example: str, numbers: range) -> None:
    sites = {f"site-{number}": OVERLAY.replace("NUMBER", str(number)) for number in numbers}
    for name, text in (sites | {"base": "resources: [cluster.yaml]\n"}).items():
        (folder / name).mkdir(parents=True)
        (folder / name / "kustomization.yaml").write_text(text)
    (folder / "base" / "cluster.yaml").write_text(example)


def write_fleet(folder: Path, example: str, count: int) -> None:
    """A folder for each site. One site in three has an overlay, and one in three a ClusterClass.

    All sites use the same names, which is the worst case for finding an object's neighbours.
    """
    cluster = {"cluster/cluster.yaml": example}
    overlay = {
        "cluster/kustomization.yaml": "resources: [cluster.yaml]\n",
        "overlay/kustomization.yaml": FLEET_OVERLAY,
    }
    sites = cycle([cluster, cluster | overlay, cluster | {"class.yaml": CLASS.read_text()}])
    for number, files in enumerate(sites):
        if count <= 0:
            return
        for name, text in files.items():
            path = folder / f"site-{number}" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
            count -= text.count("---\n") + 1


def measure(folder: Path) -> tuple[float, float, float]:
    """Seconds of CPU, seconds on the clock, and megabytes."""
    arguments = ["convert", "--to=v1beta2", "--write", "--force", str(folder)]
    command = [sys.executable, "-c", MEASURE, sys.executable, "-m", "keelhook.tools", *arguments]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(command, capture_output=True, text=True, check=True, env={"PATH": ""})
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    expected = (": converted", "change them here too", " builds", "is on PATH")
    above_the_plan = done.stderr.partition("\n\n")[0].splitlines()
    complaints = [line for line in above_the_plan if not line.endswith(expected)]
    if complaints or any("v1beta1" in path.read_text() for path in folder.rglob("*.yaml")):
        raise UserError(f"convert did not finish the job: {complaints[:3]}")
    seconds, megabytes = map(float, done.stdout.split())
    return cpu, seconds, megabytes


def run(scratch: Path) -> Iterator[str]:
    rows = []
    for number, (layout, count) in enumerate(CASES):
        folder = scratch / f"clusters-{number}"
        write(folder, layout, count)
        cpu, seconds, megabytes = measure(folder)
        rows.append([layout, f"{count:,}", f"{seconds:.1f}", f"{cpu:.1f}", f"{megabytes:.0f}"])
    yield tables.table("Converted in | Documents | Seconds | Seconds of CPU | Peak MB", rows)
