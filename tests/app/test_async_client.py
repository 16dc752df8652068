"""What a load balancer or a dying server may do to a connection, which a healthy one never does."""

import asyncio
import json
import time

import pytest
import uvloop

from keelhook.app.cluster.async_client import AsyncClient
from keelhook.app.cluster.client import ApiError, Client

CLOSE = None


def ok(text):
    return b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(text), text)


@pytest.fixture
def against(tmp_path):
    """Runs `calls` against a server that follows one script on each connection.

    A script has a step for each request: bytes to send, bytes and then CLOSE, or just CLOSE.
    """

    async def run(scripts, calls):
        remaining = iter(scripts)

        async def serve(reader, writer):
            for step in next(remaining):
                await reader.readuntil(b"\r\n\r\n")
                for action in step if isinstance(step, tuple) else [step]:
                    writer.close() if action is CLOSE else writer.write(action)
            await reader.read()

        async with await asyncio.start_server(serve, "127.0.0.1") as server, asyncio.timeout(60):
            url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
            kubeconfig = {
                "current-context": "a",
                "contexts": [{"name": "a", "context": {"cluster": "a"}}],
                "clusters": [{"name": "a", "cluster": {"server": url}}],
            }
            (tmp_path / "config").write_text(json.dumps(kubeconfig))
            client = AsyncClient(Client(tmp_path / "config"))
            try:
                return await calls(client)
            finally:
                await client.close()

    return lambda scripts, calls: uvloop.run(run(scripts, calls))


async def get(client, path="/a"):
    return await client.request("GET", path, deadline=time.monotonic() + 60)


async def get_twice(client):
    return [await get(client), await get(client)]


CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\no\r\n2\r\nne\r\n0\r\n\r\n"


@pytest.mark.parametrize(
    "scripts",
    [
        pytest.param([[ok(b"one"), ok(b"two")]], id="kept alive"),
        pytest.param([[CHUNKED, ok(b"two")]], id="chunked"),
        pytest.param([[b"HTTP/1.1 103 Hints\r\n\r\n" + ok(b"one"), ok(b"two")]], id="interim"),
        pytest.param([[(b"HTTP/1.1 200 OK\r\n\r\none", CLOSE)], [ok(b"two")]], id="ends at close"),
        pytest.param([[ok(b"one"), CLOSE], [ok(b"two")]], id="closed as it is taken up"),
        pytest.param([[ok(b"one") + ok(b"unasked")], [ok(b"two")]], id="an unasked reply"),
    ],
)
def test_each_call_gets_its_own_reply(against, scripts):
    assert against(scripts, get_twice) == [b"one", b"two"]


@pytest.mark.parametrize(
    "step",
    [
        pytest.param(CLOSE, id="closed"),
        pytest.param((ok(b"one")[:-1], CLOSE), id="short"),
        pytest.param((CHUNKED[:-5], CLOSE), id="short chunks"),
        pytest.param(b"SSH-2.0\r\n\r\n", id="no HTTP"),
    ],
)
def test_a_broken_reply_is_an_error(against, step):
    with pytest.raises(ApiError, match=r"cannot reach the API server at http://127.0.0.1:\d+: ."):
        against([[step]] * 2, get)


def test_an_endless_reply_is_an_error(against):
    with pytest.raises(ApiError, match="reply is too large to hold"):
        against([[ok(bytes(33 * 1024 * 1024))]], get)


def test_a_write_that_meets_a_closing_connection_is_sent_again(against):
    async def get_and_post(client):
        await get(client)
        return await client.request("POST", "/a", deadline=time.monotonic() + 60)

    assert against([[ok(b"one"), CLOSE], [ok(b"two")]], get_and_post) == b"two"


def test_the_first_timeout_drops_every_pooled_connection(against):
    async def outlive_a_silence(client):
        await asyncio.gather(get(client), get(client), get(client))
        silent = client.request("GET", "/a", deadline=time.monotonic() + 0.2)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(silent, 0.2)
        return await get(client)

    scripts = [[ok(b"one")]] * 3 + [[ok(b"from a new connection")]]
    assert against(scripts, outlive_a_silence) == b"from a new connection"


def test_the_connection_of_an_abandoned_call_is_not_used_again(against):
    async def abandon_one(client):
        await get(client)
        abandoned = asyncio.create_task(get(client))
        await asyncio.sleep(0)
        abandoned.cancel()
        await asyncio.wait([abandoned])
        return await get(client)

    assert against([[ok(b"one"), ok(b"late")], [ok(b"three")]], abandon_one) == b"three"


def test_a_path_cannot_add_to_the_request(against):
    with pytest.raises(ApiError, match="is not a URL's path"):
        against([], lambda client: get(client, "/a HTTP/1.1\r\nImpersonate-User: b"))
