"""`make bench`. Every part is bounded, and talks to loopback alone."""

import argparse
import compileall
import ipaddress
import os
import platform
import sys
import sysconfig
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from bench import (
    check_scaling,
    cluster,
    conversion_scaling,
    costly,
    cpu,
    instructions,
    migration_scaling,
    proof_scaling,
    serving,
    workload,
)
from keelhook.objects.errors import UserError

PARTS = ("cpu", "instructions", "serving", "costly", "cluster", "files", "proof")
TARGETS = {
    "admission": (1.6, "the floor"),
    "conversion": (1.6, "the floor"),
    "placing": (3.0, "a plain create"),
}


def loopback_url(url: str) -> str:
    host = urlsplit(url).hostname or ""
    if host != "localhost" and not ipaddress.ip_address(host).is_loopback:
        raise argparse.ArgumentTypeError(f"{url} is not on loopback")
    return url.rstrip("/")


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
    parser.add_argument("--only", choices=PARTS, action="append", help="run just this part")
    parser.add_argument("--rounds", type=int, default=25, help="of the CPU comparison")
    parser.add_argument("--sites", type=int, default=proof_scaling.SITES, help="of the proof")
    parser.add_argument("--peer", type=loopback_url, metavar="URL", help="a running webhook")
    parser.add_argument("--peer-pid", type=int, metavar="N", help="the peer's process")
    parser.add_argument("--chart", type=Path, metavar="SVG", help="draw the CPU comparison")
    options = parser.parse_args()
    if (options.peer is None) != (options.peer_pid is None):
        parser.error("--peer and --peer-pid go together")
    if options.peer and not psutil.pid_exists(options.peer_pid):
        parser.error(f"there is no process {options.peer_pid}")
    return options


def main() -> None:
    options = _options()
    peer = (options.peer, options.peer_pid) if options.peer else None

    sys.stdout.reconfigure(line_buffering=True)
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    # pip compiles what it installs; uv does not, and Python may be forbidden to.
    compileall.compile_dir(sysconfig.get_path("purelib"), quiet=2)
    for folder in ("app", "certs", "conversion", "manifests", "webhooks"):
        compileall.compile_dir(workload.ROOT / folder, quiet=1)
    ratios = {}
    for part in options.only or PARTS:
        with tempfile.TemporaryDirectory(prefix="keelhook-bench-") as scratch:
            match part:
                case "cpu":
                    ratios |= cpu.run(Path(scratch), options.rounds, peer, options.chart)
                case "instructions":
                    instructions.run(Path(scratch))
                case "serving":
                    serving.run(Path(scratch))
                case "costly":
                    costly.run(Path(scratch))
                case "cluster":
                    ratios["placing"] = cluster.run(Path(scratch))
                case "files":
                    check_scaling.run(Path(scratch))
                    conversion_scaling.run()
                    migration_scaling.run(Path(scratch))
                case "proof":
                    proof_scaling.run(Path(scratch), options.sites)
    if ratios:
        _print_ratios(ratios)


def _print_ratios(ratios: dict[str, float]) -> None:
    print("\nRatios of server CPU")
    for job, ratio in ratios.items():
        most, unit = TARGETS[job]
        missed = "  MISSED" if ratio > most else ""
        print(f"  {job:<11}{ratio:5.2f} times {unit}; the aim is {most} or less{missed}")


if __name__ == "__main__":
    try:
        main()
    except UserError as error:
        sys.exit(f"bench: {error}")
