"""Bad bodies, against a server whose memory is capped. bench/ times the refusals."""

import contextlib
import json
import resource
import socket
import ssl

import pytest

from tests.support.api import eventually
from tests.support.commands import https_client
from tests.support.objects import V1BETA1, admission_review, conversion_review, machine
from tests.support.quick_server import QuickWebhook

MIB = 1024 * 1024
DEEP = b"[" * 200_000 + b"]" * 200_000
BATCH = conversion_review([machine()], V1BETA1)
ALIAS_BOMB = "apiVersion: v1\nkind: A\na0: &a0 [x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 30)
)


def holding(review, inside):
    return json.dumps(review).encode().replace(b'"install"', inside)


@pytest.fixture(scope="module", autouse=True)
def capped(webhook):
    if not hasattr(resource, "prlimit"):
        pytest.skip("capping another process's memory needs Linux")
    resource.prlimit(webhook.child.process.pid, resource.RLIMIT_AS, (1024 * MIB, 1024 * MIB))


def connect(webhook):
    trust = ssl.create_default_context(cafile=webhook.ca_file)
    trust.set_alpn_protocols(["h2", "http/1.1"])
    plain = socket.create_connection(("127.0.0.1", webhook.port), timeout=30)
    return trust.wrap_socket(plain, server_hostname="127.0.0.1")


def head(length):
    return b"POST /validate HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n" % length


def serves(http):
    return http.post("/validate", json=admission_review(machine())).json()["response"]["allowed"]


@pytest.mark.parametrize("route", ["/validate", "/mutate", "/convert?to=v1beta2"])
@pytest.mark.parametrize(
    ("body", "status"),
    [
        pytest.param(b"", 400, id="empty"),
        pytest.param(bytes(range(256)) * 4096, 400, id="binary"),
        pytest.param(DEEP, 400, id="deep JSON"),
        pytest.param(b"a: " + DEEP, 400, id="deep YAML"),
        pytest.param(b"- " * 200_000, 400, id="deep block YAML"),
        pytest.param(holding(admission_review(machine()), DEEP), 400, id="deep admission"),
        pytest.param(holding(BATCH, b"[" * 2_000_000 + b"]" * 2_000_000), 400, id="deep batch"),
        pytest.param(ALIAS_BOMB, 400, id="alias bomb"),
        pytest.param(b"[" + b"{}," * (2 * MIB) + b"{}]", 400, id="wide"),
        pytest.param(b" " * (8 * MIB + 1), 413, id="oversized"),
    ],
)
def test_a_bad_body_is_refused_and_others_are_served(http, route, body, status):
    answer = http.post(route, content=body)

    assert (answer.status_code, answer.json()["allowed"]) == (status, False)
    assert serves(http)


def test_an_object_too_deep_to_be_stored_is_not_converted(http):
    """Python 3.11 gives up on the review. 3.14 can still skip the object, and so names it."""
    answer = http.post("/convert", content=holding(BATCH, b"[" * 20_000 + b"]" * 20_000))

    assert "nested" in answer.text
    assert "convertedObjects" not in answer.text


@pytest.mark.parametrize("route", ["/validate", "/mutate"])
@pytest.mark.parametrize("depth", range(900, 1001, 20))
def test_nesting_near_the_parsers_limit_is_never_a_500(http, route, depth):
    review = admission_review(machine(api_version=V1BETA1))

    answer = http.post(route, content=holding(review, b"[" * depth + b"]" * depth))

    assert answer.status_code in (200, 400)


def test_an_oversized_body_of_unstated_length(http):
    assert http.post("/validate", content=(b" " * MIB for _ in range(64))).status_code == 413


def test_large_bodies_share_a_budget_that_small_ones_do_not_need(webhook, http):
    large = admission_review(machine(providerID="x" * 7 * MIB))
    with contextlib.ExitStack() as stack:

        def refused_beside_one_more():
            # One each time, since the whole request may win the race for the last share.
            stack.enter_context(connect(webhook)).sendall(head(8 * MIB) + b" " * 7 * MIB)
            return http.post("/validate", json=large).status_code == 429

        eventually(refused_beside_one_more)
        assert serves(http)

    eventually(lambda: http.post("/validate", json=large).status_code == 200)


@pytest.fixture
def impatient(tmp_path):
    (config := tmp_path / "config.yaml").write_text("apiVersion: keelhook.io/v1")
    with QuickWebhook(tmp_path, [config]) as webhook:
        yield webhook


def refusals(webhook):
    lines = map(json.loads, webhook.log.read_text().splitlines())
    return [
        (line["route"], line["status"]) for line in lines if line["message"] == "refused unread"
    ]


def test_every_request_that_is_refused_unread_is_logged_and_counted(impatient):
    with (
        https_client(impatient) as http,
        connect(impatient) as garbled,
        connect(impatient) as large,
    ):
        http.post("/mutate", content="secret: [")
        http.get("/convert")
        large.sendall(head(9 * MIB) + b"{")
        large.recv(1)
        garbled.sendall(b"no HTTP\r\n\r\n")
        garbled.recv(1)
        metrics = http.get("/metrics").text

    assert refusals(impatient)[:4] == [
        ("mutate", 400),
        ("convert", 405),
        ("validate", 413),
        ("", 400),
    ]
    for code, count in {400: 2, 405: 1, 413: 1}.items():
        assert f'keelhook_bad_requests_total{{code="{code}"}} {count}.0' in metrics
    assert "secret" not in impatient.log.read_text()


def test_requests_that_never_finish_are_cut_off_and_idle_connections_are_not(impatient):
    webhook = impatient
    with connect(webhook) as slow_head, connect(webhook) as slow_body, connect(webhook) as idle:
        idle.sendall(b"GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n")
        while not idle.recv(4096).endswith(b"ok\n"):
            pass
        slow_head.sendall(b"POST /validate HTTP/1.1\r\nHost")
        slow_body.sendall(head(100) + b"{")

        with https_client(webhook) as http:
            assert serves(http)
        assert (slow_head.recv(1), slow_body.recv(1)) == (b"", b"")
        assert ("", 408) in refusals(webhook)

        idle.sendall(b"GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n")
        assert idle.recv(4096).startswith(b"HTTP/1.1 200")


def test_endless_headers_are_refused(webhook):
    with connect(webhook) as connection:
        connection.sendall(b"POST /validate HTTP/1.1\r\nX: " + b"x" * 65_536)

        assert connection.recv(4096).startswith(b"HTTP/1.1 400")


def test_only_http_1_1_is_offered(webhook):
    with connect(webhook) as connection:
        assert connection.selected_alpn_protocol() == "http/1.1"
