"""Server CPU per request, over TLS with keep-alive: Keelhook, the floor, OPA and any peer."""

import contextlib
import statistics
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import httpx

from bench import chart, load, release, tables, workload
from keelhook.objects.errors import UserError
from keelhook.tools.sandbox.processes import LOOPBACK, Child, accepts_connections, free_ports
from keelhook.tools.sandbox.webhook import LocalWebhook

_HERE = Path(__file__).parent
_SECONDS = 1


@dataclass
class Contender:
    name: str
    url: str
    pid: int
    #: By job: where it is asked, and its microseconds a request in each round.
    paths: dict[str, str]
    costs: dict[str, list[float]] = field(default_factory=dict)


def run(
    scratch: Path, rounds: int, peer: tuple[str, int] | None, svg: Path | None
) -> Iterator[str]:
    reviews = {"admission": workload.admission(), "conversion": workload.conversion_of_one()}
    with contextlib.ExitStack() as stack:
        contenders = _start(stack, scratch, peer)
        floor = contenders[0]
        for contender in contenders[1:]:
            _check(contender, reviews)
        for number in range(rounds + 1):
            for job, review in reviews.items():
                # Each round starts with another contender, so that drift favours none.
                shift = number % len(contenders)
                for contender in contenders[shift:] + contenders[:shift]:
                    if job in contender.paths:
                        cost = _cost(contender, job, workload.encode(review))
                        if number:  # The first round only warms up.
                            contender.costs.setdefault(job, []).append(cost)

    bars, rows = [], []
    for job in reviews:
        for contender in contenders:
            if costs := contender.costs.get(job):
                ratios = [ours / base for ours, base in zip(costs, floor.costs[job], strict=True)]
                ratio, cost = statistics.median(ratios), statistics.median(costs)
                bars.append((f"{job}: {contender.name}", ratio))
                figures = f"{cost:.0f}", f"{ratio:.2f}", tables.spread(ratios)
                rows.append([job.capitalize(), contender.name, *figures])
    if svg is not None:
        svg.write_text(chart.bars("Server CPU a request, in times the floor", bars, "Keelhook"))
    header = "Job | Server | µs | Times the floor | Lowest to highest"
    yield tables.table(header, rows, words=2)


def _start(
    stack: contextlib.ExitStack, scratch: Path, peer: tuple[str, int] | None
) -> list[Contender]:
    keelhook = stack.enter_context(LocalWebhook(scratch))
    certs = keelhook.cert_dir
    last = release.command(folder := scratch / release.NAME)
    released = stack.enter_context(LocalWebhook(folder, command=last))
    floor_port, opa_port = free_ports(2)

    def child(name: str, port: int, *command: str | Path) -> tuple[str, str, int]:
        started = Child(command, scratch / f"{name}.log")
        stack.callback(started.kill)
        started.wait_until(lambda: accepts_connections(port))
        return name, f"https://{LOOPBACK}:{port}", started.process.pid

    floor = child("The floor", floor_port, sys.executable, workload.FLOOR, str(floor_port), certs)
    opa = child(
        "OPA",
        opa_port,
        *(load.program("opa"), "run", "--server", "--skip-version-check", "--log-level=error"),
        f"--addr={LOOPBACK}:{opa_port}",
        f"--tls-cert-file={certs / 'tls.crt'}",
        f"--tls-private-key-file={certs / 'tls.key'}",
        _HERE / "rules.rego",
    )
    both = {"admission": workload.VALIDATE, "conversion": "/convert"}
    contenders = [
        Contender(*floor, both),
        Contender("Keelhook", keelhook.url, keelhook.child.process.pid, both),
        Contender(release.NAME, released.url, released.child.process.pid, both),
        Contender(*opa, {"admission": "/"}),
    ]
    for contender in contenders:
        load.pin_server(contender.pid)
    return [*contenders, Contender("peer", *peer, both)] if peer else contenders


def _check(contender: Contender, reviews: dict[str, dict]) -> None:
    """A fast wrong answer is worth nothing. A peer need not know the mapping, nor convert."""
    is_peer = contender.name == "peer"
    valid = reviews["admission"]
    cases = {"a valid template": (valid, True)}
    if is_peer:
        cases["a template with no image"] = (workload.without_image(valid), False)
    else:
        here, there = ("a", "default"), ("a", "elsewhere")
        cases["a valid mapping"] = (workload.with_mapping(valid, here, ("b", "default")), True)
        cases["another namespace"] = (workload.with_mapping(valid, there), False)
        cases["a repeated domain"] = (workload.with_mapping(valid, here, here), False)
    for case, (review, allowed) in cases.items():
        response = _ask(contender, "admission", review)
        if (response.get("uid"), response.get("allowed")) != (review["request"]["uid"], allowed):
            raise UserError(f"{contender.name} misjudges {case}: {response}")
    if "conversion" in contender.paths and not _converts(contender, reviews["conversion"]):
        if not is_peer:
            raise UserError(f"{contender.name} converts wrongly")
        print("The peer does not convert as expected, so only its admission is timed.")
        contender.paths = {"admission": contender.paths["admission"]}


def _converts(contender: Contender, review: dict) -> bool:
    request = review["request"]
    [before] = request["objects"]
    expected = [(request["desiredAPIVersion"], before["spec"]["image"].get("diskFormat"))]
    converted = _ask(contender, "conversion", review).get("convertedObjects") or ()
    return [
        (obj["apiVersion"], obj["spec"]["image"].get("format")) for obj in converted
    ] == expected


def _ask(contender: Contender, job: str, review: dict) -> dict:
    """The review's response, or an empty one where there is no such route."""
    try:
        with load.client(contender.url) as http:
            answer = http.post(contender.paths[job], json=review)
    except httpx.TransportError as error:
        raise UserError(f"{contender.name} does not answer at {contender.url}: {error}") from error
    return answer.json().get("response", {}) if answer.is_success else {}


def _cost(contender: Contender, job: str, body: bytes) -> float:
    before = load.cpu_seconds(contender.pid)
    requests = load.hammer(contender.url + contender.paths[job], body, _SECONDS)
    return (load.cpu_seconds(contender.pid) - before) / requests * 1e6
