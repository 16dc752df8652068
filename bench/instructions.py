"""Instructions for each request, counted by callgrind. Other load on the machine changes none.

The kernel's share is left out, and so is the time that a processor waits for memory.
"""

import contextlib
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from bench import load, tables, workload
from keelhook.objects.errors import UserError
from keelhook.tools.sandbox.processes import LOOPBACK, Child, accepts_connections, free_ports
from keelhook.tools.sandbox.webhook import KEELHOOK

_WARM_UP, _REQUESTS, _ROUNDS = 100, 200, 3


def run(scratch: Path) -> Iterator[str]:
    if not (shutil.which("valgrind") and shutil.which("vgdb")):
        print("\nInstructions are NOT COUNTED: valgrind is not on PATH; install it to count them")
        return
    jobs = {
        "admission": (workload.VALIDATE, workload.encode(workload.admission())),
        "conversion": ("/convert", workload.encode(workload.conversion_of_one())),
    }
    certs, (port, floor_port) = scratch / "certs", free_ports(2)
    # Keelhook goes first, since it issues the certificate that the floor serves.
    servers = {
        "Keelhook": (port, [*KEELHOOK, "serve", f"--port={port}", f"--cert-dir={certs}"]),
        "The floor": (floor_port, [sys.executable, workload.FLOOR, str(floor_port), certs]),
    }
    counts = {}
    for name, (port, command) in servers.items():
        with _under_callgrind(command, port, scratch / str(port)) as server:
            for job, (path, body) in jobs.items():
                counts[job, name] = _count(server, f"https://{LOOPBACK}:{port}", path, body)

    rows = []
    for job in jobs:
        floor, ours = (counts[job, name][_ROUNDS // 2] for name in reversed(servers))
        thousands = (f"{round(each, -3):,}" for each in (floor, ours))
        rows.append([job.capitalize(), *thousands, f"{ours / floor:.2f}"])
    yield tables.table("Instructions | The floor | Keelhook | Times the floor", rows)


@contextlib.contextmanager
def _under_callgrind(command: list, port: int, output: Path) -> Iterator[Child]:
    callgrind = ["valgrind", "--tool=callgrind", "--instr-atstart=no", "--vgdb-poll=500"]
    # With a fixed seed, dictionaries collide alike in every run.
    wrapper = ["env", "PYTHONHASHSEED=0", *callgrind, f"--callgrind-out-file={output}.counts"]
    server = Child([*wrapper, *command], output.with_suffix(".log"))
    try:
        server.wait_until(lambda: accepts_connections(port), seconds=300)
        _tell(server, "instrumentation", "on")
        yield server
    finally:
        server.kill()


def _count(server: Child, url: str, path: str, body: bytes) -> list[int]:
    """Each round's instructions a request, lowest first."""
    rounds = []
    with load.client(url) as http:
        for _ in range(_WARM_UP):
            http.post(path, content=body).raise_for_status()
        for _ in range(_ROUNDS):
            _tell(server, "zero")
            for _ in range(_REQUESTS):
                http.post(path, content=body).raise_for_status()
            _tell(server, "dump")
            [dump] = server.log.parent.glob(f"{server.log.stem}.counts.*")
            total = re.search(r"^totals: (\d+)", dump.read_text(), re.MULTILINE)
            if total is None:
                raise UserError(f"callgrind wrote no total:\n{server.last_words()}")
            rounds.append(int(total[1]) // _REQUESTS)
            dump.unlink()
    return sorted(rounds)


def _tell(server: Child, *command: str) -> None:
    """The server polls for these commands, so vgdb need not interrupt it with ptrace."""
    vgdb = ["vgdb", f"--pid={server.process.pid}", "--max-invoke-ms=0", *command]
    told = subprocess.run(vgdb, capture_output=True, text=True, timeout=120)
    if told.returncode:
        raise UserError(f"callgrind did not take {command[0]!r}: {told.stderr}")
