"""`make bench`. Every part is bounded, and talks to loopback alone."""

import argparse
import compileall
import ipaddress
import os
import platform
import sys
import sysconfig
import tempfile
import time
from collections.abc import Iterator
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
    life,
    migration_scaling,
    proof_scaling,
    serving,
    tables,
    workload,
)
from keelhook.objects.errors import UserError

PARTS = ("life", "cpu", "instructions", "serving", "costly", "cluster", "files", "proof")


def loopback_url(url: str) -> str:
    host = urlsplit(url).hostname or ""
    if host != "localhost" and not ipaddress.ip_address(host).is_loopback:
        raise argparse.ArgumentTypeError(f"{url} is not on loopback")
    return url.rstrip("/")


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
    parser.add_argument("--only", choices=PARTS, action="append", help="run just this part")
    parser.add_argument("--rounds", type=int, default=11, help="of the CPU comparison")
    parser.add_argument("--sites", type=int, default=proof_scaling.SITES, help="of the proof")
    parser.add_argument("--peer", type=loopback_url, metavar="URL", help="a running webhook")
    parser.add_argument("--peer-pid", type=int, metavar="N", help="the peer's process")
    parser.add_argument("--chart", type=Path, metavar="SVG", help="draw the CPU comparison")
    parser.add_argument("--page", type=Path, metavar="MD", help="replace this page's tables")
    options = parser.parse_args()
    if (options.peer is None) != (options.peer_pid is None):
        parser.error("--peer and --peer-pid go together")
    if options.peer and not psutil.pid_exists(options.peer_pid):
        parser.error(f"there is no process {options.peer_pid}")
    return options


def main() -> None:
    options = _options()
    sys.stdout.reconfigure(line_buffering=True)
    _show(_machine(), options.page)
    # pip compiles what it installs; uv does not, and Python may be forbidden to.
    compileall.compile_dir(sysconfig.get_path("purelib"), quiet=2)
    for folder in ("app", "certs", "conversion", "manifests", "objects", "tools", "webhooks"):
        compileall.compile_dir(workload.ROOT / folder, quiet=1)
    for part in options.only or PARTS:
        started = time.monotonic()
        with tempfile.TemporaryDirectory(prefix="keelhook-bench-") as scratch:
            for table in _tables(part, Path(scratch), options):
                _show(table, options.page)
        print(f"\n{part} took {time.monotonic() - started:.0f} s", file=sys.stderr)


def _machine() -> str:
    row = [
        platform.machine(),
        platform.python_version(),
        os.cpu_count(),
        f"{os.getloadavg()[0]:.1f}",
    ]
    return tables.table("Machine | Python | Cores | Load average before the run", [row], words=2)


def _show(table: str, page: Path | None) -> None:
    print(f"\n{table}")
    if page:
        tables.put_on_page(page, table)


def _tables(part: str, scratch: Path, options: argparse.Namespace) -> Iterator[str]:
    match part:
        case "life":
            yield from life.run(scratch)
        case "cpu":
            peer = (options.peer, options.peer_pid) if options.peer else None
            yield from cpu.run(scratch, options.rounds, peer, options.chart)
        case "instructions":
            yield from instructions.run(scratch)
        case "serving":
            yield from serving.run(scratch)
        case "costly":
            yield from costly.run(scratch)
        case "cluster":
            yield from cluster.run(scratch)
        case "files":
            yield from check_scaling.run(scratch)
            yield from migration_scaling.run(scratch)
            yield from conversion_scaling.run()
        case "proof":
            proof_scaling.run(scratch, options.sites)


if __name__ == "__main__":
    try:
        main()
    except UserError as error:
        sys.exit(f"bench: {error}")
