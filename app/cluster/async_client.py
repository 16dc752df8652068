"""Calls to the API server that hold no thread while they wait."""

import asyncio
import re
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from time import monotonic
from typing import Any, NamedTuple

import aiohttp
import msgspec
from yarl import URL

from keelhook.app.cluster import proxies
from keelhook.app.cluster.client import (
    JSON,
    MOST_TRIES,
    ApiError,
    Client,
    ReplyTooLarge,
    seconds_to_wait,
)
from keelhook.app.cluster.paging import LARGEST_REPLY

_MOST_CONNECTIONS = 256
#: Less than the API server's own 90 seconds, so that we never take up one that it is closing.
_IDLE_SECONDS = 60
#: A token is replaced well before it expires, so one that is this old is still good.
_HEADER_SECONDS = 10
#: A timer may fire this much before `time.monotonic` says that it is due.
_TIMER_SLACK = 0.05
_ESCAPED_PATH = re.compile(r"/[!-~]*")


class _Reply(NamedTuple):
    status: int
    retry_after: str | None
    body: bytes


class AsyncClient:
    """Reaches the same server as `client`, as the same user. It belongs to one event loop."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._server = str(URL(client.host)).rstrip("/")
        self._proxy: str | None = client.configuration.proxy or None
        self._session: aiohttp.ClientSession | None = None
        self._calls: Counter[aiohttp.ClientSession] = Counter()
        self._headers: list[tuple[str, str]] = []
        self._headers_expire = 0.0
        self._renewing = asyncio.Lock()

    async def request(
        self,
        method: str,
        path: str,
        body: Any = None,
        *,
        accept: str = JSON,
        deadline: float,
        most_bytes: int = LARGEST_REPLY,
    ) -> bytes:
        """The reply's text. `path` is already escaped, and every failure is an ApiError.

        The caller cancels the call at `deadline`, a time of `time.monotonic`. It is given here so
        that a throttled call whose next try would come too late can say so at once.
        """
        tries = 0
        while True:
            tries += 1
            status, retry_after, text = await self._send(
                method, path, body, accept, deadline, most_bytes
            )
            if status < 300:
                return text
            if status == 401:
                self._headers_expire = 0.0
            pause = seconds_to_wait(status, retry_after)
            if pause is None or tries == MOST_TRIES or monotonic() + pause >= deadline:
                raise self._client.refusal(status, text)
            await asyncio.sleep(pause)

    async def close(self) -> None:
        if self._session is not None:
            session, self._session = self._session, None
            await session.close()

    async def _send(
        self, method: str, path: str, body: Any, accept: str, deadline: float, most_bytes: int
    ) -> _Reply:
        if not _ESCAPED_PATH.fullmatch(path):
            raise ApiError(0, f"{path!r} is not a URL's path")
        if monotonic() > self._headers_expire:
            await self._renew_headers()
        url = URL(self._server + path, encoded=True)
        headers = [*self._headers, ("Accept", accept), ("Content-Type", JSON)]
        data = None if body is None else msgspec.json.encode(body)
        try:
            async with self._pool(deadline) as session:
                call = partial(self._call, session, method, url, headers, data, most_bytes)
                if method != "GET":
                    # aiohttp repeats only a GET that meets a closing connection. Our writes are
                    # access reviews and Events, which are as safe to repeat.
                    with suppress(aiohttp.ServerDisconnectedError, aiohttp.ClientOSError):
                        return await call()
                return await call()
        except (aiohttp.ClientError, OSError, UnicodeError) as error:
            raise self._client.unreachable(error) from error
        except ValueError:
            raise self._client.bad_token() from None

    async def _call(
        self,
        session: aiohttp.ClientSession,
        method: str,
        url: URL,
        headers: list[tuple[str, str]],
        data: bytes | None,
        most_bytes: int,
    ) -> _Reply:
        settings = self._client.configuration
        async with session.request(
            method,
            url,
            headers=headers,
            data=data,
            allow_redirects=False,
            # A new client certificate comes with a new context, and so gets new connections.
            ssl=self._client.connection.tls,
            server_hostname=settings.tls_server_name,
            proxy_headers=settings.proxy_headers,
        ) as response:
            text = bytearray()
            async for piece in response.content.iter_any():
                text += piece
                if len(text) > most_bytes:
                    raise ReplyTooLarge
            return _Reply(response.status, response.headers.get("Retry-After"), bytes(text))

    @asynccontextmanager
    async def _pool(self, deadline: float) -> AsyncIterator[aiohttp.ClientSession]:
        """The first call that times out retires the pool, which closes after its last call.

        What silenced one connection, such as a failover, has silenced the idle ones too.
        """
        session = self._session = self._session or self._new_session()
        self._calls[session] += 1
        try:
            yield session
        except asyncio.CancelledError:
            if session is self._session and monotonic() > deadline - _TIMER_SLACK:
                self._session = None
            raise
        finally:
            self._calls[session] -= 1
            if session is not self._session and not self._calls[session]:
                del self._calls[session]
                await session.close()

    def _new_session(self) -> aiohttp.ClientSession:
        pooling: Any = {"limit": _MOST_CONNECTIONS, "keepalive_timeout": _IDLE_SECONDS}
        connector: aiohttp.BaseConnector
        if self._proxy and proxies.is_socks(self._proxy):
            from keelhook.app.cluster.socks import SocksConnector

            connector, http_proxy = SocksConnector(self._proxy, **pooling), None
        else:
            # Without its login, which aiohttp would quote in an error.
            http_proxy = URL(self._proxy).with_user(None) if self._proxy else None
            connector = aiohttp.TCPConnector(**pooling)
        return aiohttp.ClientSession(
            connector=connector,
            proxy=http_proxy,
            timeout=aiohttp.ClientTimeout(),
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=["Accept-Encoding"],
        )

    async def _renew_headers(self) -> None:
        async with self._renewing:
            if monotonic() <= self._headers_expire:
                return
            # In a thread, since a kubeconfig's program may be slow to give a token.
            credentials = await asyncio.to_thread(self._client.headers)
            self._headers = [*credentials.items(), *self._client.connection.impersonation]
            self._headers_expire = monotonic() + _HEADER_SECONDS
