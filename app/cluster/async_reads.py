"""How the server fetches what its watches cannot answer."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sized
from typing import Any, TypeVar
from urllib.parse import urlencode

import msgspec

from keelhook.app.cluster import access, served
from keelhook.app.cluster.async_client import AsyncClient
from keelhook.app.cluster.client import (
    JSON,
    METADATA,
    METADATA_LIST,
    ApiError,
    ReplyTooLarge,
    path_of,
)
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
from keelhook.app.cluster.paging import LARGEST_REPLY, PageSize
from keelhook.app.cluster.watches import Watches
from keelhook.objects import deep_json
from keelhook.objects.fields import LABELS, text_at
from keelhook.objects.kinds import Kind
from keelhook.objects.paths import Json

_log = logging.getLogger(__name__)

T = TypeVar("T")
Text = TypeVar("Text", bound=Sized)


class AsyncReader:
    def __init__(self, client: AsyncClient, watches: Watches) -> None:
        self._client = client
        self._watches = watches
        self.look_up = watches.look_up

    async def fetch(self, read: Read, deadline: float) -> Fact:
        """A failure is returned, not raised. The caller cancels the read at `deadline`."""
        try:
            return await self._fetch(read, deadline)
        except (ApiError, msgspec.DecodeError) as error:
            # The text comes from a proxy, a plug-in or the API server, and is not for tenants.
            _log.warning("%s", failure(read, error))
            status = error.status if isinstance(error, ApiError) else 0
            what = f"was answered with status {status}" if status else "failed"
            return failure(read, ApiError(status, f"the call {what}; see Keelhook's log"))

    async def _fetch(self, read: Read, deadline: float) -> Fact:
        if isinstance(read, Get):
            return await self._get(read, deadline) or Objects()
        if isinstance(read, MayRead):
            review = access.review(read.user, read.key)
            reply = await self._client.request("POST", access.PATH, review, deadline=deadline)
            return access.is_allowed(msgspec.json.decode(reply))
        if isinstance(read, List):
            part_of = self._watches.reads_of(read.kind).part_of
            texts = await self._list(read, lambda obj: msgspec.json.encode(part_of(obj)), deadline)
            return Objects(texts)
        label = LABELS / read.label
        return frozenset(await self._list(read, lambda obj: text_at(label, obj), deadline)) - {""}

    async def _get(self, read: Get, deadline: float) -> Objects | None:
        accept = METADATA if self._watches.reads_of(read.kind).metadata_only else JSON

        async def get(version: str) -> Objects:
            path = path_of(read.kind, read.name, read.namespace, version=version)
            try:
                text = await self._client.request("GET", path, accept=accept, deadline=deadline)
            except ApiError as error:
                if error.says_absent(path):
                    return Objects()
                raise
            return Objects([text], version)

        return await self._in_served_version(read.kind, get, deadline)

    async def _list(
        self, read: List | LabelValues, keep: Callable[[Json], Text], deadline: float
    ) -> list[Text]:
        kind = read.kind
        # No label selector: a server whose cache is still filling refuses such a list.
        whole = isinstance(read, List) and not self._watches.reads_of(kind).metadata_only
        accept = JSON if whole else METADATA_LIST

        def take(version: str, text: bytes) -> tuple[list[Text], Any]:
            page, registry = deep_json.decode(text), self._watches.registry
            items = (as_rules_see(kind, version, item, registry) for item in page["items"] or ())
            return [*map(keep, items)], page["metadata"].get("continue")

        async def collect(version: str) -> list[Text]:
            collection = path_of(kind, None, read.namespace, version=version)
            kept: list[Text] = []
            size, token, room = PageSize(), "", LARGEST_REPLY
            while room > 0:
                text = await self._page(collection, token, size, accept, deadline)
                # A page takes too long to go through on the event loop.
                more, token = await asyncio.to_thread(take, version, text)
                kept += more
                if not token:
                    return kept
                room -= sum(map(len, more))
            raise ReplyTooLarge

        return await self._in_served_version(kind, collect, deadline) or []

    async def _page(
        self, collection: str, token: str, size: PageSize, accept: str, deadline: float
    ) -> bytes:
        while True:
            query = urlencode({"limit": size.limit} | ({"continue": token} if token else {}))
            try:
                text = await self._client.request(
                    "GET",
                    f"{collection}?{query}",
                    accept=accept,
                    deadline=deadline,
                    most_bytes=size.most_bytes,
                )
            except ReplyTooLarge:
                if not size.shrink():
                    raise
            else:
                size.follow(len(text))
                return text

    async def _in_served_version(
        self, kind: Kind, read: Callable[[str], Awaitable[T]], deadline: float
    ) -> T | None:
        """None if the kind is not installed."""
        try:
            found = await read(kind.versions[0])
        except ApiError as error:
            if error.status != 404:
                raise
            if (version := await self._served_version(kind, deadline)) is None:
                return None
            found = await read(version)
        self._watches.found(kind)
        return found

    async def _served_version(self, kind: Kind, deadline: float) -> str | None:
        async def get(path: str) -> Any:
            return msgspec.json.decode(await self._client.request("GET", path, deadline=deadline))

        for version in served.versions_in(await get(served.GROUPS), kind.group, kind.versions):
            if served.is_among(await get(served.resources_path(kind.group, version)), kind.plural):
                return version
        return None
