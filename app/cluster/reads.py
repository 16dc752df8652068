"""Reads that wait in the calling thread, in whichever version of a kind the cluster serves."""

from collections.abc import Iterator
from itertools import chain

from keelhook.app.cluster.client import JSON, METADATA, METADATA_LIST, ApiError, Client, path_of
from keelhook.objects.kinds import Kind
from keelhook.objects.paths import Json

#: Decoding holds the GIL, so a page is what other threads may have to wait for.
PAGE_SIZE = 200
#: Seconds to connect, and seconds between reads.
_TIMEOUT = (3.0, 30.0)


def read_object(
    client: Client, kind: Kind, name: str, namespace: str | None, *, metadata_only: bool = False
) -> tuple[str, Json] | None:
    """The version that is served and the object, or None if it or its kind does not exist."""
    accept = METADATA if metadata_only else JSON
    for version in _versions(client, kind):
        path = path_of(kind, name, namespace, version=version)
        try:
            return version, client.request("GET", path, accept=accept, timeout=_TIMEOUT)
        except ApiError as error:
            if error.status != 404:
                raise
            if lacks_only(name, error):
                break
    return None


def open_list(
    client: Client, kind: Kind, namespace: str | None = None, *, metadata_only: bool = False
) -> tuple[str, Iterator[Json]] | None:
    """The version that is served and the list's pages, or None if the kind is not installed."""
    for version in _versions(client, kind):
        pages = client.pages(
            path_of(kind, namespace=namespace, version=version),
            limit=PAGE_SIZE,
            accept=METADATA_LIST if metadata_only else JSON,
            timeout=_TIMEOUT,
        )
        try:
            return version, chain([next(pages)], pages)
        except ApiError as error:
            if error.status != 404:
                raise
    return None


def lacks_only(name: str, not_found: ApiError) -> bool:
    """Whether a 404 is about the object. Then the version is served, and no other need be tried."""
    return f'"{name}" not found' in str(not_found)


def other_versions(kind: Kind, group: Json) -> list[str]:
    """What the kind's API group offers besides its preferred version, the known ones first."""
    offered = [each["version"] for each in group["versions"] if each["version"] != kind.versions[0]]
    return sorted(offered, key=lambda version: version not in kind.versions)


def _versions(client: Client, kind: Kind) -> Iterator[str]:
    """Versions to try. Nothing is remembered, so a provider may be upgraded at any time."""
    yield kind.versions[0]
    if kind.group and (group := client.get(f"/apis/{kind.group}", timeout=_TIMEOUT)):
        yield from other_versions(kind, group)
