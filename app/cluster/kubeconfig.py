"""Finds, reads and merges kubeconfigs as kubectl does, and picks one context.

The client library's own merger lets the last file choose the context, and refuses an empty file.
"""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec

from keelhook.app.cluster.pod import inside_pod
from keelhook.app.cluster.saved_tokens import SavedTokens
from keelhook.objects.documents.reader import ReadError, read_documents
from keelhook.objects.errors import UserError
from keelhook.webhooks.model.wording import either, quote

T = TypeVar("T")


class ExecPlugin(msgspec.Struct, rename="camel"):
    command: str | None = None
    api_version: str | None = None
    args: list[str] | None = None
    env: list[dict[str, str | None]] | None = None
    install_hint: str | None = None
    provide_cluster_info: bool | None = None
    interactive_mode: Literal["Never", "IfAvailable", "Always", ""] | None = None


class AuthProvider(msgspec.Struct):
    name: str | None = None
    config: dict[str, str | None] | None = None


class UserEntry(msgspec.Struct, rename="kebab"):
    token: str | None = None
    token_file: str | None = msgspec.field(default=None, name="tokenFile")
    username: str | None = None
    password: str | None = None
    client_certificate: str | None = None
    client_certificate_data: str | None = None
    client_key: str | None = None
    client_key_data: str | None = None
    exec: ExecPlugin | None = None
    auth_provider: AuthProvider | None = None
    as_user: str | None = msgspec.field(default=None, name="as")
    as_uid: str | None = None
    as_groups: list[str] | None = None
    as_user_extra: dict[str, list[str] | None] | None = None


class ClusterEntry(msgspec.Struct, rename="kebab"):
    server: str | None = None
    certificate_authority: str | None = None
    certificate_authority_data: str | None = None
    insecure_skip_tls_verify: bool | None = None
    tls_server_name: str | None = None
    proxy_url: str | None = None
    extensions: list[dict[str, Any]] | None = None


class _ContextEntry(msgspec.Struct):
    cluster: str | None = None
    user: str | None = None
    namespace: str | None = None


class _Named(msgspec.Struct):
    """An item of any of the three lists."""

    name: str = ""
    cluster: ClusterEntry | None = None
    user: UserEntry | None = None
    context: _ContextEntry | None = None


class _File(msgspec.Struct, rename="kebab"):
    kind: Literal["Config", ""] | None = None
    current_context: str | None = None
    clusters: list[_Named] | None = None
    users: list[_Named] | None = None
    contexts: list[_Named] | None = None


@dataclass(frozen=True)
class KubeContext:
    """A server and a user, with every path made absolute."""

    name: str
    #: The files that it was merged from, for messages.
    source: str
    namespace: str
    cluster: ClusterEntry = field(repr=False)
    user: UserEntry = field(repr=False)
    #: None if no file defines the user.
    saved_tokens: SavedTokens | None = None

    def unusable(self, reason: object) -> UserError:
        where = f"the kubeconfig {self.source}: context {quote(self.name)}"
        return UserError(f"cannot use {where}: {reason}")


class Kubeconfig:
    """The file that was named, else those in $KUBECONFIG, else ~/.kube/config."""

    def __init__(self, named: Path | None) -> None:
        paths = [named] if named else _default_paths()
        self.source = os.pathsep.join(map(str, paths))
        self.current_context = ""
        self.contexts: dict[str, _ContextEntry] = {}
        self._clusters: dict[str, ClusterEntry] = {}
        self._users: dict[str, UserEntry] = {}
        self._saved_tokens: dict[str, SavedTokens] = {}
        for path in paths:
            try:
                self._add(_read(path), path.absolute())
            except OSError as error:
                if named or not isinstance(error, FileNotFoundError):
                    reason = error.strerror
                    raise UserError(f"cannot use the kubeconfig {path}: {reason}") from error
            except (ReadError, msgspec.ValidationError) as error:
                raise UserError(f"cannot use the kubeconfig {path}: {error}") from error

    def _add(self, file: _File, path: Path) -> None:
        """The first file that sets a name wins, and its entry is taken whole."""
        folder = path.parent
        self.current_context = self.current_context or file.current_context or ""
        for each in _distinct(file.contexts, "contexts"):
            self.contexts.setdefault(each.name, each.context or _ContextEntry())
        for each in _distinct(file.clusters, "clusters"):
            cluster = each.cluster or ClusterEntry()
            _resolve_paths(cluster, folder, "certificate_authority")
            self._clusters.setdefault(each.name, cluster)
        for each in _distinct(file.users, "users"):
            user = each.user or UserEntry()
            _resolve_paths(user, folder, "token_file", "client_certificate", "client_key")
            if user.exec and os.sep in (user.exec.command or ""):  # A bare name is found on PATH.
                _resolve_paths(user.exec, folder, "command")
            self._users.setdefault(each.name, user)
            self._saved_tokens.setdefault(each.name, SavedTokens(path, each.name))

    def context(self, name: str | None = None) -> KubeContext:
        """The current one, unless another is named."""
        name = name or self.current_context
        if not self.contexts:
            raise UserError(
                f"which cluster? Found no context in {self.source}; give --kubeconfig FILE"
            )
        if not name:
            choices = either(self.contexts)
            raise self._unusable(f"it has no current-context; give --context with {choices}")
        entry = self._find(self.contexts, "context", name)
        cluster = self._find(self._clusters, "cluster", entry.cluster or "")
        # Plain HTTP, as to `kubectl proxy`, takes no credentials and so needs no user.
        optional = not entry.user or (cluster.server or "").startswith("http://")
        if optional:
            user = self._users.get(entry.user or "", UserEntry())
        else:
            user = self._find(self._users, "user", entry.user or "")
        saved = self._saved_tokens.get(entry.user or "")
        context = KubeContext(name, self.source, entry.namespace or "", cluster, user, saved)
        if contradictions := [*_contradictions(cluster, user)]:
            raise context.unusable("; ".join(contradictions))
        return context

    def _find(self, entries: dict[str, T], what: str, name: str) -> T:
        if name not in entries:
            known = f"; use {either(entries)}" if entries else ""
            raise self._unusable(f"it has no {what} {quote(name)}{known}")
        return entries[name]

    def _unusable(self, reason: str) -> UserError:
        return UserError(f"cannot use the kubeconfig {self.source}: {reason}")


def find_context(kubeconfig: Path | None, name: str | None) -> KubeContext | None:
    """What --kubeconfig and --context select. None stands for the pod's service account."""
    merged = Kubeconfig(kubeconfig)
    if not (kubeconfig or name or merged.current_context) and inside_pod():
        return None
    return merged.context(name)


def _default_paths() -> list[Path]:
    listed = os.environ.get("KUBECONFIG")
    if listed:
        return [Path(each) for each in listed.split(os.pathsep) if each]
    # Unlike Path.home(), this works for a pod's user id that has no home.
    return [Path(os.path.expanduser("~/.kube/config"))]  # noqa: PTH111


def _read(path: Path) -> _File:
    """Like kubectl, reads only the first document."""
    documents = read_documents(path.read_bytes())
    return msgspec.convert((documents[0].value if documents else None) or {}, _File)


def _distinct(entries: Sequence[_Named] | None, what: str) -> Iterator[_Named]:
    seen = set()
    for entry in entries or ():
        if entry.name in seen:
            raise msgspec.ValidationError(f"two {what} are named {quote(entry.name)}; keep one")
        seen.add(entry.name)
        yield entry


def _resolve_paths(entry: msgspec.Struct, folder: Path, *fields: str) -> None:
    for name in fields:
        if path := getattr(entry, name):
            setattr(entry, name, os.path.normpath(folder / path))


def _contradictions(cluster: ClusterEntry, user: UserEntry) -> Iterator[str]:
    """What kubectl refuses, and the client library would settle in silence."""
    authority = cluster.certificate_authority or cluster.certificate_authority_data
    exclusive = {
        "certificate-authority and certificate-authority-data": (
            cluster.certificate_authority and cluster.certificate_authority_data
        ),
        "insecure-skip-tls-verify and a certificate authority": (
            cluster.insecure_skip_tls_verify and authority
        ),
        "client-certificate and client-certificate-data": (
            user.client_certificate and user.client_certificate_data
        ),
        "client-key and client-key-data": user.client_key and user.client_key_data,
        "a token and a username": (
            (user.token or user.token_file) and (user.username or user.password)
        ),
        "exec and auth-provider": user.exec and user.auth_provider,
    }
    yield from (f"it sets both {pair}, so remove one" for pair, both in exclusive.items() if both)
    certificate = user.client_certificate or user.client_certificate_data
    if certificate and not (user.client_key or user.client_key_data):
        yield "its client certificate needs client-key or client-key-data"
    if (user.as_uid or user.as_groups or user.as_user_extra) and not user.as_user:
        yield 'as-uid, as-groups and as-user-extra need a user name in "as"'
