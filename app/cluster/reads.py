"""Reads that wait in the calling thread, in whichever version of a kind the cluster serves."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import TypeVar

from keelhook.app.cluster.client import (
    JSON,
    METADATA,
    METADATA_LIST,
    ApiError,
    Client,
    ReplyTooLarge,
    path_of,
)
from keelhook.app.cluster.paging import PageSize
from keelhook.objects.kinds import Kind
from keelhook.objects.paths import Json

#: Seconds to connect, and seconds between reads.
_TIMEOUT = (3.0, 30.0)

T = TypeVar("T")


def read_object(
    client: Client, kind: Kind, name: str, namespace: str | None, *, metadata_only: bool = False
) -> tuple[str, Json] | None:
    """The version that is served and the object, or None if it or its kind does not exist."""
    accept = METADATA if metadata_only else JSON

    def read(version: str) -> tuple[str, Json] | None:
        path = path_of(kind, name, namespace, version=version)
        try:
            return version, client.request("GET", path, accept=accept, timeout=_TIMEOUT)
        except ApiError as error:
            if error.says_absent(path):
                return None
            raise

    return _in_served_version(client, kind, read)


def open_list(
    client: Client, kind: Kind, namespace: str | None = None, *, metadata_only: bool = False
) -> tuple[str, Iterator[Json]] | None:
    """The version that is served and the list's pages, or None if the kind is not installed."""
    accept = METADATA_LIST if metadata_only else JSON

    def read(version: str) -> tuple[str, Iterator[Json]]:
        pages = _pages(client, path_of(kind, namespace=namespace, version=version), accept)
        return version, chain([next(pages)], pages)

    return _in_served_version(client, kind, read)


def _in_served_version(client: Client, kind: Kind, read: Callable[[str], T]) -> T | None:
    """Nothing is remembered, so a provider may be upgraded at any time."""
    try:
        return read(kind.versions[0])
    except ApiError as error:
        if error.status != 404:
            raise
    served = client.served_versions(kind.group, kind.plural, first=kind.versions, timeout=_TIMEOUT)
    version = next(served, None)
    return None if version is None else read(version)


def _pages(client: Client, path: str, accept: str) -> Iterator[Json]:
    size, token = PageSize(), ""
    while True:
        query: dict[str, str | int] = {"limit": size.limit}
        if token:
            query["continue"] = token
        try:
            text = client.request_text(
                "GET",
                path,
                most_bytes=size.most_bytes,
                query=query,
                accept=accept,
                timeout=_TIMEOUT,
            )
        except ReplyTooLarge:
            if not size.shrink():
                raise
            continue
        size.follow(len(text))
        page = client.decoded(text)
        token = page["metadata"].get("continue")
        yield page
        if not token:
            return
