"""uvicorn, set up for the API server as its caller."""

import signal
import socket
import ssl
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from types import FrameType
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from keelhook.app.http.connection import KEEP_ALIVE_SECONDS, RECEIVE_SECONDS, BoundedConnection
from keelhook.app.http.endpoint import ReviewEndpoint, ReviewShortcut
from keelhook.objects.errors import UserError

_TICKS_A_SECOND = 10
_BACKLOG = 2048


class Server(uvicorn.Server):
    def __init__(
        self,
        app: ASGIApp,
        endpoint: ReviewEndpoint,
        context: ssl.SSLContext,
        *,
        shutdown_delay: int,
        on_refusal: Callable[[int], None],
        last_steps: Sequence[Callable[[], Awaitable[None]]] = (),
        receive_seconds: float = RECEIVE_SECONDS,
    ) -> None:
        """`last_steps` run on the event loop, once every request has been answered."""
        self._last_steps = last_steps
        self._receive_seconds = receive_seconds
        connection: Any = partial(BoundedConnection, on_refusal=on_refusal)
        config = uvicorn.Config(
            ReviewShortcut(app, endpoint),
            http=connection,
            ws="none",
            lifespan="off",
            interface="asgi3",
            ssl_context_factory=lambda _config, _default: context,
            backlog=_BACKLOG,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_lame_duck=shutdown_delay,
            timeout_graceful_shutdown=10,
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            date_header=False,
        )
        super().__init__(config)

    def run_until_signalled(self, listener: socket.socket) -> None:
        # uvicorn raises the signal again once it has drained; that must end in exit status 0.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self.handle_exit)
        self.run([listener])

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        if sig == signal.SIGINT:
            self.config.timeout_lame_duck = 0  # Ctrl-C: no Service is routing to us.
        super().handle_exit(sig, frame)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await super().shutdown(sockets)
        for step in self._last_steps:
            await step()

    async def on_tick(self, counter: int) -> bool:
        if counter % _TICKS_A_SECOND == 0:
            for connection in list(self.server_state.connections):
                if isinstance(connection, BoundedConnection):
                    connection.close_if_stalled(self._receive_seconds)
        return await super().on_tick(counter)


def listen(host: str, port: int) -> socket.socket:
    """`::` is every address of both families, or of IPv4 alone on a node without IPv6."""
    if host == "::" and not socket.has_dualstack_ipv6():
        host = "0.0.0.0"
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server(
            (host, port), family=family, backlog=_BACKLOG, dualstack_ipv6=host == "::"
        )
    except (OSError, ValueError) as error:
        raise UserError(f"cannot listen on {host} port {port}: {error}") from error
