"""The credentials in a kubeconfig that can change while a command runs."""

import base64
import logging
import sys
import threading
import time
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Protocol

import msgspec

from keelhook.app.cluster import oidc
from keelhook.app.cluster.kubeconfig import AuthProvider, ClusterEntry, ExecPlugin, KubeContext
from keelhook.app.cluster.saved_tokens import CannotSave, SavedTokens
from keelhook.objects.errors import UserError
from keelhook.webhooks.model.wording import either, quote

_log = logging.getLogger(__name__)

_EXEC_VERSIONS = ("client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1")
#: The server's async reads keep a token for 10 seconds, so it is replaced before those begin.
_RENEW_SECONDS_EARLY = 10
_TOKEN_KEYS = ("id-token", "refresh-token")


@dataclass(frozen=True)
class Credential:
    token: str | None = field(default=None, repr=False)
    #: A client certificate and its key, as PEM.
    key_pair: str | None = field(default=None, repr=False)


class CredentialSource(Protocol):
    def current(self, *, rejected: bool) -> Credential:
        """`rejected` says that the server has answered 401 since the last call."""


def credential_source(context: KubeContext) -> CredentialSource | None:
    """None if the user's credentials are fixed. As in kubectl, those come before a plug-in."""
    user = context.user
    if user.token_file:
        return _TokenFile(Path(user.token_file), user.token)
    if user.token or user.username:
        return None
    if user.auth_provider and context.saved_tokens:
        return _IdToken(user.auth_provider, context.saved_tokens)
    if user.exec and not (user.client_certificate or user.client_certificate_data):
        return _Plugin(user.exec, context.cluster)
    return None


class _TokenFile:
    """Read for every call. While it cannot be read, the last token stands."""

    def __init__(self, path: Path, token: str | None) -> None:
        self._path, self._token = path, token

    def current(self, *, rejected: bool) -> Credential:
        problem = "it is empty"
        try:
            self._token = self._path.read_text("utf-8-sig").strip() or self._token
        except OSError as error:
            problem = str(error.strerror)
        except UnicodeDecodeError:
            problem = "it is not UTF-8 text"
        if not self._token:
            raise UserError(f"cannot read the tokenFile {self._path}: {problem}")
        return Credential(self._token)


class _IdToken:
    """Renewed once it has expired. It is saved, since the old refresh token may then be spent."""

    def __init__(self, provider: AuthProvider, saved: SavedTokens) -> None:
        if provider.name != "oidc":
            raise UserError(
                f"kubectl and Keelhook have no auth-provider {quote(provider.name)}; use that"
                " provider's exec plug-in"
            )
        self._config = {key: value for key, value in (provider.config or {}).items() if value}
        self._saved = saved
        self._refresh_token_in_file = self._config.get("refresh-token")

    def current(self, *, rejected: bool) -> Credential:
        if self._has_expired():
            self._take_newer_tokens()
        if self._has_expired():
            self._renew()
        return Credential(self._config["id-token"])

    def _has_expired(self) -> bool:
        early = _RENEW_SECONDS_EARLY if "refresh-token" in self._config else 0
        return time.time() >= oidc.expiry_of(self._config.get("id-token", "")) - early

    def _take_newer_tokens(self) -> None:
        """kubectl may have spent our refresh token while this command ran."""
        config = self._saved.load()
        same_login = all(
            config.get(key) == self._config.get(key) for key in ("idp-issuer-url", "client-id")
        )
        if same_login and config.get("refresh-token") != self._refresh_token_in_file:
            self._config |= {key: config[key] for key in _TOKEN_KEYS if key in config}
            self._refresh_token_in_file = config.get("refresh-token")

    def _renew(self) -> None:
        tokens = oidc.renew(self._config)
        refresh_token = tokens.refresh_token or self._config["refresh-token"]
        self._config |= {"id-token": tokens.id_token, "refresh-token": refresh_token}
        if refresh_token == self._refresh_token_in_file:
            return  # The file still serves, so it is left alone.
        try:
            self._saved.save({key: self._config[key] for key in _TOKEN_KEYS})
            self._refresh_token_in_file = refresh_token
        except CannotSave as error:
            _log.warning(
                "the oidc issuer has replaced the refresh-token, which cannot be saved in %s: %s;"
                " you may have to log in again",
                self._saved.path,
                error,
            )


class _PluginStatus(msgspec.Struct, rename="camel"):
    token: str | None = None
    client_certificate_data: str | None = None
    client_key_data: str | None = None
    expiration_timestamp: datetime | None = None


class _Plugin:
    """Run apart from the library's loader, which logs a failure and goes on as anonymous."""

    def __init__(self, plugin: ExecPlugin, cluster: ClusterEntry) -> None:
        if not plugin.command:
            raise UserError("exec has no command")
        if plugin.api_version not in _EXEC_VERSIONS:
            raise UserError(f"exec.apiVersion must be {either(_EXEC_VERSIONS)}")
        self._plugin, self._cluster = plugin, cluster
        self._credential = Credential()
        self._expires = 0.0
        self._lock = threading.Lock()

    def current(self, *, rejected: bool) -> Credential:
        with self._lock:
            if rejected or time.time() >= self._expires:
                self._expires = 0.0
                self._keep(self._run())
            return self._credential

    def _keep(self, status: _PluginStatus) -> None:
        certificate, key = status.client_certificate_data, status.client_key_data
        if bool(certificate) != bool(key) or not (status.token or key):
            raise self._failure("gave neither a token nor a certificate with its key")
        self._credential = Credential(status.token, f"{certificate}\n{key}" if key else None)
        expires = status.expiration_timestamp
        self._expires = expires.timestamp() - _RENEW_SECONDS_EARLY if expires else float("inf")

    def _run(self) -> _PluginStatus:
        from kubernetes.config.config_exception import ConfigException
        from kubernetes.config.exec_provider import ExecProvider
        from kubernetes.config.kube_config import ConfigNode

        # The library lends the terminal to a plug-in only when standard output is one.
        terminal = sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()
        if self._plugin.interactive_mode == "Always" and not terminal:
            raise self._failure("needs a terminal for input and output (interactiveMode: Always)")
        settings = msgspec.to_builtins(self._plugin)
        settings["env"] = [
            {"name": each.get("name") or "", "value": each.get("value") or ""}
            for each in self._plugin.env or ()
        ]
        cluster = ConfigNode("cluster", self._cluster_info())
        try:
            status = ExecProvider(ConfigNode("exec", settings), None, cluster).run()
            return msgspec.convert(status, _PluginStatus)
        except FileNotFoundError as error:
            hint = (self._plugin.install_hint or "install it, or correct exec.command").strip()
            raise self._failure(f"was not found; {hint}") from error
        except OSError as error:
            raise self._failure(f"cannot be run: {error.strerror}") from error
        except (ConfigException, msgspec.ValidationError, TypeError, ValueError) as error:
            raise self._failure(f"failed: {str(error).removeprefix('exec: ')}") from error

    def _cluster_info(self) -> dict[str, Any]:
        """A plug-in is given the certificate authority itself, never its path."""
        info = {key: value for key, value in msgspec.to_builtins(self._cluster).items() if value}
        if path := info.pop("certificate-authority", None):
            info["certificate-authority-data"] = base64.b64encode(Path(path).read_bytes()).decode()
        return info

    def _failure(self, what: str) -> UserError:
        return UserError(f"the exec plug-in {self._plugin.command} {what}")
