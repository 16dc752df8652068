"""uvicorn, set up for the API server as its caller."""

import signal
import socket
import ssl
from types import FrameType

import uvicorn
from starlette.types import ASGIApp

from keelhook.app.errors import UserError
from keelhook.app.http.connection import KEEP_ALIVE_SECONDS, BoundedConnection

_TICKS_A_SECOND = 10
_BACKLOG = 2048


class Server(uvicorn.Server):
    def __init__(self, app: ASGIApp, context: ssl.SSLContext, *, shutdown_delay: int) -> None:
        config = uvicorn.Config(
            app,
            http=BoundedConnection,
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

    async def on_tick(self, counter: int) -> bool:
        if counter % _TICKS_A_SECOND == 0:
            for connection in list(self.server_state.connections):
                if isinstance(connection, BoundedConnection):
                    connection.close_if_stalled()
        return await super().on_tick(counter)


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server(
            (host, port), family=family, backlog=_BACKLOG, dualstack_ipv6=host == "::"
        )
    except (OSError, ValueError) as error:
        raise UserError(f"cannot listen on {host} port {port}: {error}") from error
