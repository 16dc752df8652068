"""The cluster as a command's rules read it: each read is a call, and waits for its answer."""

from collections.abc import Collection, Iterator, Sequence

from keelhook.app.cluster import access
from keelhook.app.cluster.client import ApiError, Client
from keelhook.app.cluster.facts import (
    Get,
    List,
    MayRead,
    as_rules_see,
    could_exist,
    could_hold,
    failure,
)
from keelhook.app.cluster.reads import open_list, read_object
from keelhook.conversion import METAL3, Registry
from keelhook.objects.fields import LABELS, text_at
from keelhook.objects.kinds import Kind
from keelhook.objects.paths import Json
from keelhook.webhooks.model.cluster import ObjectKey, User


class LiveCluster:
    """Safe to share between threads."""

    complete = True

    def __init__(self, client: Client, registry: Registry = METAL3) -> None:
        self._client = client
        self._registry = registry

    def get(
        self, kind: Kind, name: str, namespace: str | None = None, *, fresh: bool = False
    ) -> Json | None:
        if not could_exist(kind, name, namespace):
            return None
        try:
            found = read_object(self._client, kind, name, namespace)
        except ApiError as error:
            raise failure(Get(kind, name, namespace), error) from error
        return None if found is None else as_rules_see(kind, *found, self._registry)

    def list(self, kind: Kind, namespace: str | None = None) -> Sequence[Json]:
        return [*self._list(kind, namespace, metadata_only=False)]

    def label_values(self, kind: Kind, namespace: str, label: str) -> Collection[str]:
        # No label selector: a server whose cache is still filling refuses such a list.
        objects = self._list(kind, namespace, metadata_only=True)
        return {text_at(LABELS / label, obj) for obj in objects} - {""}

    def may_read(self, user: User, key: ObjectKey) -> bool:
        try:
            reply = self._client.request("POST", access.PATH, access.review(user, key))
        except ApiError as error:
            raise failure(MayRead(user, key), error) from error
        return access.is_allowed(reply)

    def _list(self, kind: Kind, namespace: str | None, *, metadata_only: bool) -> Iterator[Json]:
        if not could_hold(kind, namespace):
            return
        try:
            listing = open_list(self._client, kind, namespace, metadata_only=metadata_only)
            if listing is None:
                return
            version, pages = listing
            for page in pages:
                for item in page["items"] or ():
                    yield as_rules_see(kind, version, item, self._registry)
        except ApiError as error:
            raise failure(List(kind, namespace), error) from error
