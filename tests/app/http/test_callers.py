"""Strangers and operators at a server whose cluster is a set of files."""

import asyncio
import contextlib
import socket
import ssl
from ipaddress import ip_network

import pytest

from keelhook.app.http.bodies import MIB
from keelhook.app.http.callers import Caller, Callers
from keelhook.tools.sandbox.webhook import LocalWebhook
from tests.support.api import eventually
from tests.support.commands import ELSEWHERE, https_client, keelhook
from tests.support.objects import V1BETA1, admission_review, conversion_review, machine
from tests.support.shared import ROOT

RACKS = ROOT / "examples/three-racks"
NEEDS_CLUSTER = (ROOT / "examples/machine.yaml").read_bytes()


@pytest.fixture(scope="module")
def stranger(webhook):
    with https_client(webhook, source=ELSEWHERE) as client:
        yield client


def identified(callers, address, route="validate", suffix="", certified=False):
    return asyncio.run(callers.identify(route, suffix, address, certified=certified))


@pytest.mark.parametrize(
    ("address", "is_trusted"),
    [
        ("127.0.0.1", True),
        ("::1", True),
        ("::ffff:127.0.0.1", True),
        ("127.0.0.6", False),
        ("::ffff:127.0.0.6", False),
        ("192.0.2.7", True),
        ("::ffff:192.0.2.7", True),
        ("198.51.100.7", False),
        ("fe80::1%eth0", False),
        ("", False),
    ],
)
def test_operators_are_known_by_address(address, is_trusted):
    caller = identified(Callers([ip_network("192.0.2.0/24")]), address)

    assert caller is (Caller.TRUSTED if is_trusted else Caller.STRANGER)


def test_the_api_servers_address_counts_for_conversions_alone():
    callers = Callers()
    assert identified(callers, "192.0.2.1", "convert") is Caller.STRANGER

    assert identified(callers, "192.0.2.1", certified=True) is Caller.TRUSTED

    assert identified(callers, "192.0.2.1", "convert") is Caller.CONVERTING
    assert identified(callers, "192.0.2.1") is Caller.STRANGER
    assert identified(callers, "192.0.2.2", "convert") is Caller.STRANGER


@pytest.mark.parametrize("padding", [b"", b"\n#" + b"x" * 4000], ids=["cheap", "in the worker"])
def test_files_are_a_cluster_too(http, stranger, padding):
    body, claim = NEEDS_CLUSTER + padding, {"X-Forwarded-For": "127.0.0.1"}

    refused = stranger.post("/mutate", content=body, headers=claim)

    assert "rack-2-network" in http.post("/mutate", content=body).text
    assert refused.status_code == 422
    assert "rack-2-network" not in refused.text
    assert "add this caller to `serve --trusted-network`" in refused.text


def test_what_needs_no_cluster_is_open_to_all(stranger):
    stray = machine(dataTemplate={"name": "net", "namespace": "core"})

    assert stranger.post("/validate", json=machine()).status_code == 200
    assert "is another namespace" in stranger.post("/validate", json=stray).text
    converted = stranger.post("/convert", json=conversion_review([machine()], V1BETA1))
    assert converted.json()["response"]["convertedObjects"][0]["apiVersion"] == V1BETA1


def test_strangers_who_send_slowly_hold_only_their_own_share(webhook, http, stranger):
    large = admission_review(machine(providerID="x" * 7 * MIB))
    trust = ssl.create_default_context(cafile=webhook.ca_file)
    head = b"POST /validate HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n" % (8 * MIB)
    with contextlib.ExitStack() as stack:

        def refused_beside_one_more():
            plain = socket.create_connection(("127.0.0.1", webhook.port), 30, (ELSEWHERE, 0))
            held = stack.enter_context(trust.wrap_socket(plain, server_hostname="127.0.0.1"))
            held.sendall(head + b" " * 7 * MIB)
            return stranger.post("/validate", json=large).status_code == 429

        eventually(refused_beside_one_more)
        assert http.post("/validate", json=large).status_code == 200


def test_a_trusted_network_is_served_in_full(tmp_path):
    arguments = ["--objects", RACKS, "--trusted-network", "127.0.0.2/31"]
    with LocalWebhook(tmp_path, arguments) as webhook:
        for source, status in ((ELSEWHERE, 200), ("127.0.0.6", 422)):
            with https_client(webhook, source=source) as client:
                assert client.post("/mutate", content=NEEDS_CLUSTER).status_code == status


@pytest.mark.parametrize("network", ["pods", "192.0.2.1/24", ""])
def test_a_mistyped_network_is_named(network):
    done = keelhook("serve", "--trusted-network", network)

    assert done.returncode == 2
    assert f"--trusted-network: {network}" in done.stderr.replace("'", "")
