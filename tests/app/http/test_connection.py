"""One connection, in this process, where its lifetime can be seen."""

import asyncio
import socket
import struct
import weakref

import pytest
import uvicorn
from starlette.responses import PlainTextResponse
from uvicorn.server import ServerState

from keelhook.app.http.connection import BoundedConnection


async def connection_after_a_reset(request):
    config = uvicorn.Config(PlainTextResponse("ok"), log_config=None, timeout_keep_alive=120)
    state = ServerState()
    loop = asyncio.get_running_loop()
    server = await loop.create_server(lambda: BoundedConnection(config, state, {}), "127.0.0.1")
    async with server, asyncio.timeout(30):
        with socket.create_connection(server.sockets[0].getsockname()) as caller:
            caller.sendall(request)
            while not state.connections or (request and not state.total_requests):
                await asyncio.sleep(0.01)
            [connection] = map(weakref.ref, state.connections)
            caller.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        while state.connections:
            await asyncio.sleep(0.01)
    return connection()


@pytest.mark.parametrize("sent", [b"", b"GET / HTTP/1.1\r\nHost: a\r\n\r\n"], ids=["idle", "used"])
def test_nothing_holds_on_to_a_connection_that_was_reset(sent):
    assert asyncio.run(connection_after_a_reset(sent)) is None
