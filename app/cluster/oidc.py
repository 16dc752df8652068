"""Trades the refresh token of a kubeconfig's `oidc` auth-provider for a new id-token.

The client library can do this too, but unless the kubeconfig names the issuer's CA it does not
verify the issuer, which then says where the refresh token is sent.
"""

import base64
import http.client
import ssl
import urllib.request
from collections.abc import Mapping
from urllib.parse import quote_plus, urlencode

import msgspec

from keelhook.app.cluster.proxies import proxy_for
from keelhook.objects.errors import UserError

_TIMEOUT_SECONDS = 30


class Tokens(msgspec.Struct):
    id_token: str
    #: Set by an issuer that honours each refresh token only once.
    refresh_token: str | None = None


class _Discovery(msgspec.Struct):
    token_endpoint: str


def expiry_of(id_token: str) -> float:
    """In seconds since the epoch. A token that cannot be read counts as expired."""
    try:
        claims = base64.urlsafe_b64decode(id_token.split(".")[1] + "==")
        return float(msgspec.json.decode(claims)["exp"])
    except (ValueError, LookupError, TypeError, msgspec.DecodeError):
        return 0


def renew(config: Mapping[str, str]) -> Tokens:
    """`config` is the auth-provider's, without its empty values."""
    if missing := [
        key for key in ("refresh-token", "idp-issuer-url", "client-id") if key not in config
    ]:
        raise _failure(f"the auth-provider has no {missing[0]}")
    issuer = config["idp-issuer-url"].rstrip("/")
    try:
        tls = _tls_context(config)
        discovery = _call(tls, f"{issuer}/.well-known/openid-configuration")
        endpoint = msgspec.json.decode(discovery, type=_Discovery).token_endpoint
        return msgspec.json.decode(_call(tls, endpoint, *_grant(config)), type=Tokens)
    except (OSError, ValueError, http.client.HTTPException, msgspec.DecodeError) as error:
        raise _failure(f"{issuer}: {error}") from error


def _grant(config: Mapping[str, str]) -> tuple[bytes, dict[str, str]]:
    """The body and headers that ask for new tokens. A client with no secret only names itself."""
    form = {"grant_type": "refresh_token", "refresh_token": config["refresh-token"]}
    if "client-secret" not in config:
        return urlencode(form | {"client_id": config["client-id"]}).encode(), {}
    login = ":".join(quote_plus(config[key]) for key in ("client-id", "client-secret"))
    basic = base64.b64encode(login.encode()).decode()
    return urlencode(form).encode(), {"Authorization": f"Basic {basic}"}


def _tls_context(config: Mapping[str, str]) -> ssl.SSLContext:
    inline = base64.b64decode(config.get("idp-certificate-authority-data", "")).decode()
    return ssl.create_default_context(
        cafile=config.get("idp-certificate-authority"), cadata=inline or None
    )


def _call(
    tls: ssl.SSLContext,
    url: str,
    body: bytes | None = None,
    headers: Mapping[str, str] | None = None,
) -> bytes:
    if not url.startswith("https://"):
        raise _failure(f"{url} is not an https:// URL")
    # Unlike the default opener, this follows no redirect, which could lead away from TLS.
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.HTTPSHandler(context=tls))
    if proxy := proxy_for(url, None):
        opener.add_handler(urllib.request.ProxyHandler({"https": proxy}))
    request = urllib.request.Request(url, body, dict(headers or {}))
    with opener.open(request, timeout=_TIMEOUT_SECONDS) as response:
        if response.status != 200:
            raise _failure(f"{url} answered {response.status}; log in again")
        text: bytes = response.read()
        return text


def _failure(cause: str) -> UserError:
    return UserError(f"the oidc id-token is missing or has expired, and cannot be renewed: {cause}")
