"""Raw JSON calls to the API server, through the official client's transport and credentials."""

import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypedDict, Unpack
from urllib.parse import quote, unquote, urlencode

import msgspec
import urllib3

from keelhook.app.cluster import served
from keelhook.app.cluster.connection import Connection
from keelhook.app.cluster.kubeconfig import Kubeconfig, KubeContext, find_context
from keelhook.objects import deep_json
from keelhook.objects.errors import UserError
from keelhook.objects.kinds import Kind, kind_named
from keelhook.objects.paths import Json

FIELD_MANAGER = "keelhook"

JSON = "application/json"
JSON_PATCH = "application/json-patch+json"
#: Accept headers that leave out everything but metadata.
METADATA = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
METADATA_LIST = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"

CRD = kind_named("apiextensions.k8s.io", "CustomResourceDefinition", "v1", namespaced=False)

Query = Mapping[str, str | int]
#: Seconds in all, or seconds to connect and seconds between reads.
Timeout = float | tuple[float, float]

#: How often a throttled call is sent, which is about what client-go does.
MOST_TRIES = 10

_DEFAULT_TIMEOUT = 30.0
_BAD_TOKEN = "holds a line break or another character that HTTP forbids; correct it"
_RESOURCE_PATH = re.compile(r"/(?:api|apis/([^/]+))/([^/]+)/(?:namespaces/[^/]+/)?([^/]+)")
_UNKNOWN_CALLER = "does not accept these credentials; they may be wrong or expired"


class CallOptions(TypedDict, total=False):
    """What `request` passes on to `open`."""

    query: Query | None
    content_type: str
    accept: str
    timeout: Timeout


class ApiError(UserError):
    """A call failed. `status` is the HTTP status, or 0 when the server was not reached."""

    def __init__(self, status: int, message: str, retry_after: str | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after
        #: The plural and name in the API server's own NotFound.
        self.absent: list[str] = []

    def says_absent(self, path: str) -> bool:
        """Whether this is the API server's own NotFound for the object at that path."""
        return self.absent == [*map(unquote, path.split("/")[-2:])]


class ReplyTooLarge(ApiError):
    def __init__(self) -> None:
        super().__init__(0, "the API server's reply is too large to hold")


def seconds_to_wait(status: int, retry_after: str | None) -> float | None:
    """The pause before a call that the server did not take up is sent again, or None for never."""
    if status in (429, 503) and retry_after and retry_after.isdecimal():
        return float(retry_after)
    return 1.0 if status == 429 else None


def path_of(
    kind: Kind, name: str | None = None, namespace: str | None = None, *, version: str | None = None
) -> str:
    """The URL path of one object, or of a collection."""
    parts = ["apis" if kind.group else "api", kind.api_version(version)]
    if namespace and kind.namespaced:
        parts += ["namespaces", quote(namespace, safe="")]
    parts.append(kind.plural)
    if name is not None:
        parts.append(quote(name, safe=""))
    return "/" + "/".join(parts)


class Client:
    """Safe to share between threads. Every failure is an ApiError."""

    def __init__(self, kubeconfig: Path | KubeContext | None) -> None:
        """A file stands for its current context, and None for the pod's service account."""
        if kubeconfig is not None and not isinstance(kubeconfig, KubeContext):
            kubeconfig = Kubeconfig(kubeconfig).context()
        self.context = kubeconfig
        self.connection = Connection(self.context)
        self._api = self.connection.api
        self._api.user_agent = FIELD_MANAGER
        self.configuration = self._api.configuration
        self.host: str = self.configuration.host

    def describe(self) -> str:
        """Which cluster this is, and whom it impersonates there."""
        if self.context is None:
            return f"the pod's service account at {self.host}"
        other = self.context.user.as_user
        return f'context "{self.context.name}" at {self.host}' + (f" as {other}" if other else "")

    def headers(self) -> dict[str, str]:
        """What every call carries. Getting the token may read a file or run a program."""
        try:
            return self.connection.headers()
        except Exception as error:  # The library lets OS errors through, and has its own.
            raise ApiError(0, f"cannot get credentials: {error}") from error

    def request(
        self, method: str, path: str, body: Any = None, **options: Unpack[CallOptions]
    ) -> Json:
        return self.decoded(self.request_text(method, path, body, **options))

    def request_text(
        self,
        method: str,
        path: str,
        body: Any = None,
        *,
        most_bytes: int | None = None,
        **options: Unpack[CallOptions],
    ) -> bytes:
        """A throttled call is sent again, for as long as the pauses fit in `timeout`."""
        timeout = options.get("timeout", _DEFAULT_TIMEOUT)
        deadline = time.monotonic() + (timeout[1] if isinstance(timeout, tuple) else timeout)
        for tries in range(1, MOST_TRIES + 1):
            try:
                response = self.open(method, path, body, **options)
                break
            except ApiError as error:
                pause = seconds_to_wait(error.status, error.retry_after)
                if pause is None or tries == MOST_TRIES or time.monotonic() + pause >= deadline:
                    raise
                time.sleep(pause)
        return self._read(response, most_bytes)

    def decoded(self, text: bytes) -> Json:
        try:
            return msgspec.convert(deep_json.decode(text), dict[str, Any])
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise ApiError(0, f"{self.host} did not answer with JSON: {error}") from error

    def get(
        self, path: str, *, accept: str = JSON, timeout: Timeout = _DEFAULT_TIMEOUT
    ) -> Json | None:
        """The object, or None if it or its kind does not exist."""
        try:
            return self.request("GET", path, accept=accept, timeout=timeout)
        except ApiError as error:
            if error.status == 404 and (error.says_absent(path) or self._lacks(path, timeout)):
                return None
            raise

    def served_versions(
        self,
        group: str,
        plural: str,
        *,
        first: Sequence[str] = (),
        timeout: Timeout = _DEFAULT_TIMEOUT,
    ) -> Iterator[str]:
        """The versions in which discovery lists a resource, starting with any of `first`."""
        try:
            groups = self.request("GET", served.GROUPS, timeout=timeout)
            for version in served.versions_in(groups, group, first):
                path = served.resources_path(group, version)
                if served.is_among(self.request("GET", path, timeout=timeout), plural):
                    yield version
        except msgspec.ValidationError as error:
            raise ApiError(0, f"{self.host} does not answer as an API server: {error}") from error

    def _lacks(self, path: str, timeout: Timeout) -> bool:
        """Whether discovery bears out a 404: the path's kind is not served in that version."""
        if (resource := _RESOURCE_PATH.match(path)) is None:
            return "groups" in self.request("GET", served.GROUPS, timeout=timeout)
        group, version, plural = resource.groups("")
        versions = self.served_versions(group, plural, first=[version], timeout=timeout)
        return next(versions, None) != version

    def pages(
        self,
        path: str,
        *,
        limit: int = 250,
        query: Query | None = None,
        accept: str = JSON,
        timeout: Timeout = _DEFAULT_TIMEOUT,
    ) -> Iterator[Json]:
        """A collection, one list object at a time."""
        paging: dict[str, str | int] = {**(query or {}), "limit": limit}
        while True:
            page = self.request("GET", path, query=paging, accept=accept, timeout=timeout)
            yield page
            if not (token := page["metadata"].get("continue")):
                return
            paging["continue"] = token

    def apply(self, path: str, obj: Json, *, dry_run: bool = False) -> Json:
        """Server-side apply, taking over conflicting fields."""
        query = {"fieldManager": FIELD_MANAGER, "force": "true"}
        if dry_run:
            query["dryRun"] = "All"
        return self.request(
            "PATCH", path, obj, query=query, content_type="application/apply-patch+yaml"
        )

    def open(
        self,
        method: str,
        path: str,
        body: Any = None,
        *,
        query: Query | None = None,
        content_type: str = JSON,
        accept: str = JSON,
        timeout: Timeout = _DEFAULT_TIMEOUT,
    ) -> urllib3.BaseHTTPResponse:
        """A successful response whose body is still unread, as a watch needs."""
        from kubernetes.client.exceptions import ApiException

        url = self.host + (f"{path}?{urlencode(query)}" if query else path)
        headers = urllib3.HTTPHeaderDict(self.headers())
        headers.update({"Accept": accept, "Content-Type": content_type})
        for name, value in self.connection.impersonation:
            # The server reads UTF-8, and http.client writes Latin-1.
            headers.add(name, value.encode().decode("latin-1"))
        try:
            call = self._api.call_api(method, url, headers, body, _request_timeout=timeout)
        except (ApiException, urllib3.exceptions.HTTPError, OSError) as error:
            raise self.unreachable(error) from error
        except ValueError:
            raise self.bad_token() from None
        response: urllib3.BaseHTTPResponse = call.response
        if response.status >= 300:
            retry_after = response.headers.get("Retry-After")
            raise self.refusal(response.status, self._read(response), retry_after)
        return response

    def _read(self, response: urllib3.BaseHTTPResponse, most_bytes: int | None = None) -> bytes:
        try:
            text = response.read(most_bytes and most_bytes + 1)
            if most_bytes and len(text) > most_bytes:
                response.close()
                response.release_conn()
                raise ReplyTooLarge
            return text + response.read()
        except (urllib3.exceptions.HTTPError, OSError) as error:
            raise self.unreachable(error) from error

    def unreachable(self, error: Exception) -> ApiError:
        cause: BaseException = error
        while cause.__cause__ is not None:
            cause = cause.__cause__
        return ApiError(0, f"cannot reach the API server at {self.host}: {cause}")

    def bad_token(self) -> ApiError:
        """Stands for the HTTP library's own error, whose text would quote the token."""
        return ApiError(0, f"the token for {self.host} {_BAD_TOKEN}")

    def refusal(self, status: int, body: bytes, retry_after: str | None = None) -> ApiError:
        if status == 401:
            self.connection.note_rejection()
        error = ApiError(status, self._complaint(status, body), retry_after)
        if status == 404:
            with suppress(msgspec.DecodeError, UnicodeDecodeError, KeyError, TypeError):
                reply = msgspec.json.decode(body)
                if (reply["kind"], reply["reason"]) == ("Status", "NotFound"):
                    error.absent = [reply["details"]["kind"], reply["details"]["name"]]
        return error

    def _complaint(self, status: int, body: bytes) -> str:
        if status == 401:  # The server says only "Unauthorized".
            return f"the API server at {self.host} {_UNKNOWN_CALLER}"
        try:
            return str(msgspec.json.decode(body)["message"])
        except (msgspec.DecodeError, UnicodeDecodeError, KeyError, TypeError):
            text = body[:200].decode(errors="replace").strip()
            return f"the API server answered {status}: {text}"


def connect(kubeconfig: Path | None, context: str | None = None) -> Client:
    """A client of the cluster that kubectl would use, given these flags."""
    return Client(find_context(kubeconfig, context))
