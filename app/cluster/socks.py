"""Takes aiohttp through a SOCKS5 proxy. aiohttp-socks would ignore `tls-server-name`."""

import asyncio
from typing import Any
from urllib.parse import urlsplit

import aiohttp
from aiohttp.client_proto import ResponseHandler
from python_socks import ProxyError, ProxyType
from python_socks.async_.asyncio import Proxy

from keelhook.app.cluster import proxies


class SocksConnector(aiohttp.BaseConnector):
    def __init__(self, proxy: str, **pooling: Any) -> None:
        super().__init__(**pooling)
        url = urlsplit(proxy)
        username, password = proxies.login_of(proxy) or (None, None)
        self._proxy = Proxy(
            ProxyType.SOCKS5, url.hostname or "", url.port or 0, username, password, rdns=True
        )

    async def _create_connection(self, req: Any, traces: Any, timeout: Any) -> ResponseHandler:
        try:
            tunnel = await self._proxy.connect(req.host, req.port)
        except ProxyError as error:
            raise OSError(f"the proxy refuses: {error}") from None
        tls = {"ssl": req.ssl, "server_hostname": req.server_hostname or req.host}
        loop = asyncio.get_running_loop()
        _, protocol = await loop.create_connection(
            lambda: ResponseHandler(loop), sock=tunnel, **(tls if req.is_ssl() else {})
        )
        return protocol
