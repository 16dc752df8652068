"""How the server fetches what its watches cannot answer."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import urlencode

import msgspec

from keelhook.app.cluster import access
from keelhook.app.cluster.async_client import AsyncClient
from keelhook.app.cluster.client import JSON, METADATA, METADATA_LIST, ApiError, path_of
from keelhook.app.cluster.facts import (
    Fact,
    Get,
    LabelValues,
    List,
    MayRead,
    Objects,
    Read,
    as_rules_see,
    failure,
)
from keelhook.app.cluster.live import LiveCluster
from keelhook.app.cluster.reads import PAGE_SIZE, lacks_only, other_versions
from keelhook.objects import deep_json
from keelhook.objects.fields import LABELS, text_at
from keelhook.objects.kinds import Kind
from keelhook.objects.paths import Json

T = TypeVar("T")


class AsyncReader:
    def __init__(self, client: AsyncClient, live: LiveCluster) -> None:
        self._client = client
        self._live = live
        self.look_up = live.look_up

    async def fetch(self, read: Read, deadline: float) -> Fact:
        """A failure is returned, not raised. The caller cancels the read at `deadline`."""
        try:
            if isinstance(read, Get):
                return await self._get(read, deadline)
            if isinstance(read, MayRead):
                review = access.review(read.user, read.key)
                reply = await self._client.request("POST", access.PATH, review, deadline=deadline)
                return access.is_allowed(msgspec.json.decode(reply))
            if isinstance(read, List):
                return Objects(await self._list(read, msgspec.json.encode, deadline))
            label = LABELS / read.label
            values = await self._list(read, lambda obj: text_at(label, obj), deadline)
            return frozenset(values) - {""}
        except (ApiError, msgspec.DecodeError) as error:
            return failure(read, error)

    async def _get(self, read: Get, deadline: float) -> Objects:
        accept = METADATA if self._live.needs_only_metadata(read.kind) else JSON
        found = await self._first_served(read.kind, read.name, read.namespace, "", accept, deadline)
        return Objects([found[1]], found[0]) if found else Objects()

    async def _list(
        self, read: List | LabelValues, keep: Callable[[Json], T], deadline: float
    ) -> list[T]:
        kind, query = read.kind, f"?limit={PAGE_SIZE}"
        # No label selector: a server whose cache is still filling refuses such a list.
        whole = isinstance(read, List) and not self._live.needs_only_metadata(kind)
        accept = JSON if whole else METADATA_LIST
        found = await self._first_served(kind, None, read.namespace, query, accept, deadline)
        if found is None:
            return []
        version, text = found
        kept: list[T] = []

        def take(text: bytes) -> Any:
            page = deep_json.decode(text)
            for item in page["items"] or ():
                kept.append(keep(as_rules_see(kind, version, item, self._live.registry)))
            return page["metadata"].get("continue")

        collection = path_of(kind, None, read.namespace, version=version)
        # A page takes too long to go through on the event loop.
        while token := await asyncio.to_thread(take, text):
            path = f"{collection}{query}&{urlencode({'continue': token})}"
            text = await self._client.request("GET", path, accept=accept, deadline=deadline)
        return kept

    async def _first_served(
        self,
        kind: Kind,
        name: str | None,
        namespace: str | None,
        query: str,
        accept: str,
        deadline: float,
    ) -> tuple[str, bytes] | None:
        """A version and its reply, or None if the object or its kind does not exist."""
        versions = [kind.versions[0]]
        for version in versions:
            path = path_of(kind, name, namespace, version=version) + query
            try:
                text = await self._client.request("GET", path, accept=accept, deadline=deadline)
            except ApiError as error:
                if error.status != 404:
                    raise
                if name and lacks_only(name, error):
                    break
                if len(versions) == 1 and kind.group:
                    versions += await self._other_versions(kind, deadline)
            else:
                self._live.found(kind)
                return version, text
        return None

    async def _other_versions(self, kind: Kind, deadline: float) -> list[str]:
        try:
            group = await self._client.request("GET", f"/apis/{kind.group}", deadline=deadline)
        except ApiError as error:
            if error.status != 404:
                raise
            return []
        return other_versions(kind, msgspec.json.decode(group))
