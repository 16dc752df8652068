"""What the server knows of the cluster without asking: a watch for each kind that wants one."""

from collections.abc import Iterable

from keelhook.app.cluster.client import Client
from keelhook.app.cluster.facts import Fact, LabelValues, List, MayRead, Objects, Read
from keelhook.app.cluster.watch import Watch
from keelhook.conversion import Registry
from keelhook.objects.kinds import Kind
from keelhook.webhooks.model.cluster import Reads


class Watches:
    """Safe to share between threads."""

    def __init__(self, client: Client, kinds: Iterable[Reads], registry: Registry) -> None:
        self.registry = registry
        self._reads = {reads.kind: reads for reads in kinds}
        self._watches = {
            kind: Watch(client, reads, registry)
            for kind, reads in self._reads.items()
            if reads.watch
        }

    def start(self) -> None:
        for watch in self._watches.values():
            watch.start()

    def stop(self) -> None:
        for watch in self._watches.values():
            watch.stop()

    def health(self) -> dict[str, bool]:
        """Whether each watch is current. A kind that is not installed has no watch."""
        return {
            kind.name: watch.current() is not None
            for kind, watch in self._watches.items()
            if watch.running
        }

    def reads_of(self, kind: Kind) -> Reads:
        """What the rules need of the kind."""
        return self._reads.get(kind) or Reads(kind)

    def found(self, kind: Kind) -> None:
        """A read showed that the kind is installed. This is how a new CRD gets its watch."""
        if (watch := self._watches.get(kind)) is not None:
            watch.start()

    def look_up(self, read: Read, fresh: bool) -> Fact | None:
        """What a current watch knows, or None."""
        if fresh or isinstance(read, MayRead):
            return None
        watch = self._watches.get(read.kind)
        if watch is None or (cache := watch.current()) is None:
            return None
        if isinstance(read, LabelValues):
            return cache.label_values(read.namespace if read.kind.namespaced else "", read.label)
        if isinstance(read, List):
            texts = cache.list(read.namespace)
            return None if texts is None else Objects(texts)
        # A miss is not trusted, since the object may be a moment old, or too large to keep.
        text = cache.get(read.namespace or "", read.name)
        return None if text is None else Objects([text])
