"""The limits on a connection that uvicorn does not set."""

import asyncio
from collections.abc import Callable
from time import monotonic
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

#: Longer than the API server's 90 s, so that it never meets a closing connection.
KEEP_ALIVE_SECONDS = 120
RECEIVE_SECONDS = 10
#: Longer than the API server waits for any webhook.
ANSWER_SECONDS = 40
LARGEST_HEAD = 64 * 1024
_FAREWELL_SECONDS = 0.5

#: The key in a request's `state` that says that the caller showed a trusted certificate.
AUTHENTICATED = "authenticated"


class BoundedConnection(HttpToolsProtocol):
    _busy_since = 0.0
    _idle_since = 0.0
    _head_size = 0
    #: The latest request whose headers have all arrived.
    _whole_head: object = ()

    def __init__(
        self, *args: Any, on_refusal: Callable[[int], None] = lambda status: None, **kwargs: Any
    ) -> None:
        """`on_refusal` is told the status of each request that never reaches the application."""
        super().__init__(*args, **kwargs)
        self._on_refusal = on_refusal

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.app_state = {AUTHENTICATED: bool(transport.get_extra_info("peercert"))}
        self._note_idle()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        # After a reset uvicorn leaves the timer running, which would hold the buffers for 120 s.
        self._unset_keepalive_if_required()
        self.cycle = None  # type: ignore[assignment]

    def data_received(self, data: bytes) -> None:
        if not self._busy_since:
            self._busy_since = monotonic()
        super().data_received(data)
        if self._whole_head is not self.scope:
            self._head_size += len(data)
            if self._head_size > LARGEST_HEAD and not self.transport.is_closing():
                self.send_400_response(f"The headers are larger than {LARGEST_HEAD} bytes.")

    def on_headers_complete(self) -> None:
        self._whole_head = self.scope
        super().on_headers_complete()

    def send_400_response(self, msg: str) -> None:
        self._on_refusal(400)
        super().send_400_response(msg)

    def on_response_complete(self) -> None:
        self._note_idle()
        super().on_response_complete()

    def _note_idle(self) -> None:
        self._busy_since, self._idle_since, self._head_size = 0.0, monotonic(), 0

    def shutdown(self) -> None:
        super().shutdown()
        self.loop.call_later(_FAREWELL_SECONDS, self._leave)

    def _leave(self) -> None:
        """TLS waits for the caller to say goodbye too, which an idle one may never do."""
        if self not in self.connections:
            return
        if self.transport.is_closing() and not self.transport.get_write_buffer_size():
            self.transport.abort()
        else:
            self.loop.call_later(_FAREWELL_SECONDS, self._leave)

    def close_if_stalled(self, receive_seconds: float = RECEIVE_SECONDS) -> None:
        """Called every second, which spares each request a timer."""
        if not self._busy_since:
            if monotonic() - self._idle_since > self.timeout_keep_alive:
                self.timeout_keep_alive_handler()
            return
        cycle = self.cycle
        received = cycle is not None and not cycle.more_body and not cycle.response_complete
        if monotonic() - self._busy_since > (ANSWER_SECONDS if received else receive_seconds):
            self._on_refusal(408)
            self.transport.abort()
