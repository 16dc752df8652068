"""The cluster as rules read it: from watches where they are current, else by GET and LIST."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress

from keelhook.app.cluster import access
from keelhook.app.cluster.client import ApiError, Client
from keelhook.app.cluster.facts import (
    Fact,
    Get,
    KnownFacts,
    LabelValues,
    List,
    MayRead,
    Objects,
    Read,
    as_rules_see,
    failure,
)
from keelhook.app.cluster.reads import open_list, read_object
from keelhook.app.cluster.watch import Watch
from keelhook.conversion import METAL3, Registry
from keelhook.objects.fields import LABELS, text_at
from keelhook.objects.kinds import Kind
from keelhook.objects.paths import Json
from keelhook.webhooks.catalog import BUILT_IN
from keelhook.webhooks.model.cluster import Cluster, ObjectKey, Reads, User, WouldBlock
from keelhook.webhooks.model.kinds import BARE_METAL_HOST

# Hosts come by the ten thousand, with annotations that may hold a whole hardware inventory.
# Their watch serves `label_values` alone.
_LABELS_ONLY = (BARE_METAL_HOST,)


class LiveCluster:
    """Safe to share between threads. Until it is started, every read asks for whole objects."""

    complete = True

    def __init__(self, client: Client, registry: Registry = METAL3) -> None:
        self.registry = registry
        self._client = client
        self._watches: dict[Kind, Watch] = {}
        self._metadata_only: frozenset[Kind] = frozenset()
        #: Answers from the watches, or raises WouldBlock.
        self.cached: Cluster = KnownFacts(self.look_up, registry)

    def start(self, kinds: Iterable[Reads] | None = None) -> None:
        """Begin watching in the background, by default what the built-in rules ask for."""
        wanted = BUILT_IN.kinds_read() if kinds is None else tuple(kinds)
        self._metadata_only = frozenset(reads.kind for reads in wanted if reads.metadata_only)
        for reads in wanted:
            if reads.watch and reads.kind not in self._watches:
                self._watches[reads.kind] = Watch(
                    self._client,
                    reads.kind,
                    metadata_only=reads.metadata_only,
                    labels_only=reads.metadata_only and reads.kind in _LABELS_ONLY,
                    registry=self.registry,
                )
                self._watches[reads.kind].start()

    def stop(self) -> None:
        for watch in self._watches.values():
            watch.stop()

    def watch_health(self) -> dict[str, bool]:
        """Whether each watch is current. A kind that is not installed has no watch."""
        return {
            kind.name: watch.current() is not None
            for kind, watch in self._watches.items()
            if watch.running
        }

    def needs_only_metadata(self, kind: Kind) -> bool:
        return kind in self._metadata_only

    def found(self, kind: Kind) -> None:
        """A read showed that the kind is installed. This is how a new CRD gets its watch."""
        if (watch := self._watches.get(kind)) is not None:
            watch.start()

    def look_up(self, read: Read, fresh: bool) -> Fact | None:
        """What a current watch knows, or None."""
        if fresh or isinstance(read, MayRead):
            return None
        watch = self._watches.get(read.kind)
        if watch is None or (store := watch.current()) is None:
            return None
        if isinstance(read, LabelValues):
            return store.label_values(read.namespace if read.kind.namespaced else "", read.label)
        if watch.labels_only:
            return None
        if isinstance(read, List):
            return Objects(store.list(read.namespace))
        # A miss is not trusted, since the object may be a moment old.
        text = store.get(read.namespace or "", read.name)
        return None if text is None else Objects([text])

    def get(
        self, kind: Kind, name: str, namespace: str | None = None, *, fresh: bool = False
    ) -> Json | None:
        with suppress(WouldBlock):
            return self.cached.get(kind, name, namespace, fresh=fresh)
        metadata_only = self.needs_only_metadata(kind)
        try:
            found = read_object(self._client, kind, name, namespace, metadata_only=metadata_only)
        except ApiError as error:
            raise failure(Get(kind, name, namespace), error) from error
        if found is None:
            return None
        self.found(kind)
        return as_rules_see(kind, *found, self.registry)

    def list(self, kind: Kind, namespace: str | None = None) -> Sequence[Json]:
        with suppress(WouldBlock):
            return self.cached.list(kind, namespace)
        return [*self._list(kind, namespace, metadata_only=self.needs_only_metadata(kind))]

    def label_values(self, kind: Kind, namespace: str, label: str) -> Collection[str]:
        with suppress(WouldBlock):
            return self.cached.label_values(kind, namespace, label)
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
        try:
            listing = open_list(self._client, kind, namespace, metadata_only=metadata_only)
            if listing is None:
                return
            self.found(kind)
            version, pages = listing
            for page in pages:
                for item in page["items"] or ():
                    yield as_rules_see(kind, version, item, self.registry)
        except ApiError as error:
            raise failure(List(kind, namespace), error) from error
