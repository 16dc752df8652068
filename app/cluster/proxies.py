"""Chooses the proxy that kubectl would use for a server."""

import contextlib
import ipaddress
import os
from urllib.parse import SplitResult, unquote, urlsplit

import urllib3

from keelhook.objects.errors import UserError

_SCHEMES = ("http", "https", "socks5", "socks5h")
_DEFAULT_PORTS = {"http": 80, "https": 443}


def proxy_for(server: str, proxy_url: str | None) -> str | None:
    """A kubeconfig's proxy-url holds whatever $NO_PROXY says."""
    proxy = proxy_url or _from_environment(server)
    if not proxy:
        return None
    try:
        parts = urlsplit(proxy)
        usable = parts.scheme in _SCHEMES and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:  # The URL may hold a password, so it is not quoted.
        source = "proxy-url" if proxy_url else f"${urlsplit(server).scheme.upper()}_PROXY"
        raise UserError(f"{source} must be http://, https:// or socks5://, then HOST[:PORT]")
    if not is_socks(proxy):
        return proxy
    # kubectl lets the proxy resolve the server's name, which urllib3 calls socks5h.
    netloc = parts.netloc if parts.port else f"{parts.netloc}:1080"
    return f"socks5h://{netloc}"


def is_socks(proxy: str) -> bool:
    return urlsplit(proxy).scheme.startswith("socks")


def login_of(proxy: str) -> tuple[str, str] | None:
    parts = urlsplit(proxy)
    return (unquote(parts.username), unquote(parts.password or "")) if parts.username else None


def login_headers(proxy: str) -> dict[str, str] | None:
    """urllib3 does not take an HTTP proxy's password from its URL."""
    login = None if is_socks(proxy) else login_of(proxy)
    return urllib3.make_headers(proxy_basic_auth=":".join(login)) if login else None


def _from_environment(server: str) -> str | None:
    parts = urlsplit(server)
    proxy = _variable(f"{parts.scheme}_proxy")
    if not proxy or _is_loopback(parts.hostname or ""):
        return None
    if any(_exempts(entry.strip(), parts) for entry in _variable("no_proxy").lower().split(",")):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _exempts(entry: str, server: SplitResult) -> bool:
    """One entry of $NO_PROXY, as Go reads it. Python's libraries differ on dots and stars."""
    name, colon, port = entry.rpartition(":")
    if not colon or (":" in name and not name.endswith("]")):  # A bare IPv6 address has no port.
        name, port = entry, ""
    if not name or port not in ("", str(server.port or _DEFAULT_PORTS[server.scheme])):
        return False
    host = server.hostname or ""
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host) in ipaddress.ip_network(name.strip("[]"), strict=False)
    if name.startswith((".", "*.")):
        return host.endswith(name.removeprefix("*"))
    return entry == "*" or f".{host}".endswith(f".{name}")


def _variable(name: str) -> str:
    return os.environ.get(name.upper()) or os.environ.get(name, "")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
