"""Turns a context, or a pod's service account, into the official client's transport."""

import contextlib
import ssl
import tempfile
import threading
from collections.abc import Iterator
from typing import Any
from urllib.parse import SplitResult, quote, urlsplit

import msgspec
import urllib3

from keelhook.app.cluster import proxies
from keelhook.app.cluster.credentials import CredentialSource, credential_source
from keelhook.app.cluster.kubeconfig import KubeContext, UserEntry
from keelhook.objects.errors import UserError


class Connection:
    """Every call, synchronous or not, takes its headers, TLS settings and proxy from here."""

    def __init__(self, context: KubeContext | None) -> None:
        """With no context, use the pod's service account."""
        self._source: CredentialSource | None = None
        self._key_pair: str | None = None
        self._rejected = False
        self._lock = threading.Lock()
        #: Headers that ask to act as another user. A name may come more than once.
        self.impersonation = [*_impersonation(context.user)] if context else []
        try:
            self._open(context)
        except Exception as error:  # The loader lets OS, decoding and type errors through.
            if context is None:
                raise UserError(f"cannot use the pod's service account: {error}") from error
            raise context.unusable(error) from error

    def _open(self, context: KubeContext | None) -> None:
        from kubernetes import client, config

        settings = client.Configuration(no_proxy="")
        if context is None:
            config.load_incluster_config(client_configuration=settings)
        else:
            config.load_kube_config_from_dict(_fixed_part(context), client_configuration=settings)
        proxy_url = context.cluster.proxy_url if context else None
        settings.proxy = proxies.proxy_for(settings.host, proxy_url)
        settings.proxy_headers = proxies.login_headers(settings.proxy) if settings.proxy else None
        if not settings.verify_ssl:  # The kubeconfig asked for it, and kubectl does not warn.
            urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
        # One more try covers a pooled connection that the server has closed.
        settings.retries = urllib3.Retry(1, redirect=0, respect_retry_after_header=False)
        settings.connection_pool_maxsize = 64
        self.tls = settings.proxy_ssl_context = _tls_context(settings)
        self.api = client.ApiClient(settings)
        self._pool_options = self.api.rest_client.pool_manager.connection_pool_kw
        # The TLS context holds the files already; urllib3 would load them for each connection.
        self._pool_options.update(
            ssl_context=self.tls, ca_certs=None, cert_file=None, key_file=None
        )
        if settings.proxy and proxies.is_socks(settings.proxy):
            # urllib3 would send the login with its percent signs.
            username, password = proxies.login_of(settings.proxy) or (None, None)
            self._pool_options["_socks_options"] |= {"username": username, "password": password}
        if context and settings.host.startswith("https://"):
            self._source = credential_source(context)
            self.headers()

    def headers(self) -> dict[str, str]:
        """Getting the token may read a file or run a program, and may replace `tls`."""
        _, _, headers, _, _ = self.api.param_serialize("GET", "/", auth_settings=["BearerToken"])
        if self._source is None:
            return dict(headers)
        with self._lock:
            rejected, self._rejected = self._rejected, False
            credential = self._source.current(rejected=rejected)
            if credential.key_pair != self._key_pair:
                # Both clients pool by TLS context, so later calls get new connections.
                self.tls = _tls_context(self.api.configuration, credential.key_pair)
                self._pool_options["ssl_context"], self._key_pair = self.tls, credential.key_pair
        bearer = {"authorization": f"Bearer {credential.token}"} if credential.token else {}
        return {**headers, **bearer}

    def note_rejection(self) -> None:
        """After a 401, the next call asks the plug-in again."""
        self._rejected = True


def _fixed_part(context: KubeContext) -> dict[str, Any]:
    """The settings that never change, for the library's loader. It cannot take empty values."""
    cluster, user = context.cluster, context.user
    server = _server_url(cluster.server or "")
    cluster = msgspec.structs.replace(cluster, server=server.geturl(), extensions=None)
    user = msgspec.structs.replace(user, token_file=None, exec=None, auth_provider=None)
    if server.scheme == "http":  # kubectl sends no credentials in the clear.
        user = UserEntry()

    def named(key: str, entry: object) -> list[dict[str, Any]]:
        fields = {name: value for name, value in msgspec.to_builtins(entry).items() if value}
        return [{"name": "only", key: fields}]

    return {
        "current-context": "only",
        "contexts": named("context", {"cluster": "only", "user": "only"}),
        "clusters": named("cluster", cluster),
        "users": named("user", user),
    }


def _server_url(text: str) -> SplitResult:
    """Without a login or a query: messages and logs name the server."""
    with contextlib.suppress(ValueError):  # Its text would quote a password that holds a slash.
        url = urlsplit(text)
        if url.scheme in ("https", "http") and url.hostname and url.port != 0:
            return url._replace(netloc=url.netloc.rpartition("@")[2], query="", fragment="")
    raise UserError("its server must be a URL, such as https://HOST:6443")


def _impersonation(user: UserEntry) -> Iterator[tuple[str, str]]:
    if user.as_user:
        yield "Impersonate-User", user.as_user
    if user.as_uid:
        yield "Impersonate-Uid", user.as_uid
    for group in user.as_groups or ():
        yield "Impersonate-Group", group
    for key, values in (user.as_user_extra or {}).items():
        for value in values or ():
            yield f"Impersonate-Extra-{quote(key, safe='')}", value


def _tls_context(settings: Any, key_pair: str | None = None) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        if settings.ssl_ca_cert:
            context.load_verify_locations(settings.ssl_ca_cert)
        else:
            context.load_default_certs()
    except ssl.SSLError as error:
        raise UserError("its certificate authority is not a PEM certificate") from error
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # kubectl trusts an intermediate CA.
    if not settings.verify_ssl:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    try:
        # The empty password keeps OpenSSL from prompting for one.
        if key_pair:
            with tempfile.NamedTemporaryFile("w") as file:
                print(key_pair, file=file, flush=True)
                context.load_cert_chain(file.name, password="")
        elif settings.cert_file:
            context.load_cert_chain(settings.cert_file, settings.key_file, password="")
    except ssl.SSLError as error:
        raise UserError(
            "the client certificate and key must be a matching pair, in PEM, with no password"
        ) from error
    return context
