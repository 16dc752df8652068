"""How rules read other objects: one protocol, for a live cluster and for a set of files."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple, Protocol

from keelhook.conversion import METAL3, Registry
from keelhook.objects.fields import API_VERSION, KIND, LABELS, NAME, NAMESPACE, Field, text_at
from keelhook.objects.kinds import Kind, split_api_version
from keelhook.objects.paths import Json


class FactsMissing(Exception):
    """Nobody can say: there is no cluster to ask. The rule is reported as not checked."""


class ReadFailed(Exception):
    """The cluster was asked and did not answer. A write that depends on it is refused."""


class WouldBlock(Exception):
    """The answer needs the network. The server awaits the read, and runs the rule again."""


@dataclass(frozen=True, slots=True)
class Reads:
    """A kind that a rule reads. Watches and RBAC are derived from these."""

    kind: Kind
    #: Keep a watch, rather than ask the API server each time.
    watch: bool = False
    #: The rule needs only names, labels and annotations.
    metadata_only: bool = False
    #: All that the rule looks at besides names, unless it reads afresh. None is everything.
    fields: tuple[Field, ...] | None = None

    def part_of(self, obj: Json) -> Json:
        """What a watch or a list has to keep of an object."""
        if self.fields is None:
            return obj
        part: Json = {}
        for where in (API_VERSION, KIND, NAME, NAMESPACE, *self.fields):
            if (value := where.read(obj)) is not None:
                *parents, last = map(str, where.segments)
                reduce(lambda held, key: held.setdefault(key, {}), parents, part)[last] = value
        return part


class Cluster(Protocol):
    """A kind that Keelhook converts comes back in its new version. Never change what you get."""

    #: Whether an object that is not found here is known not to exist. Files cannot tell.
    complete: bool

    def get(
        self, kind: Kind, name: str, namespace: str | None = None, *, fresh: bool = False
    ) -> Json | None:
        """One object, or None. `fresh` bypasses any cache."""

    def list(self, kind: Kind, namespace: str | None = None) -> Sequence[Json]:
        """The objects of one namespace, or of all. A kind that is not installed has none."""

    def label_values(self, kind: Kind, namespace: str, label: str) -> Collection[str]:
        """The distinct values of a label, at a cost that does not grow with the cluster."""


class ObjectKey(NamedTuple):
    kind: Kind
    name: str
    namespace: str | None = None


class User(NamedTuple):
    """Whoever sent a write, as the API server identified them."""

    name: str
    groups: tuple[str, ...] = ()
    uid: str = ""
    #: An authorizer may decide by these, such as by a token's scopes.
    extra: tuple[tuple[str, tuple[str, ...]], ...] = ()


def prefetch(cluster: Cluster, keys: Iterable[ObjectKey], *, fresh: bool = False) -> None:
    """Name objects that are about to be read, so that the server fetches them side by side.

    This is only a hint: `get` still gives each object, or raises why it could not be read. It
    does nothing, and leaves `keys` unread, where the cluster has no `prefetch` method.
    """
    if fetch := getattr(cluster, "prefetch", None):
        fetch(keys, fresh=fresh)


def may_read(cluster: Cluster, user: User, key: ObjectKey) -> bool:
    """Whether the user may get that object. Only a cluster with a `may_read` method can say."""
    ask = getattr(cluster, "may_read", None)
    if ask is None:
        raise FactsMissing("there is no API server to ask for the writer's rights")
    return bool(ask(user, key))


def in_new_version(obj: Json, registry: Registry) -> Json:
    """The object as rules see it: converted, if Keelhook converts its kind in a cluster."""
    table = registry.find(obj.get("apiVersion"), obj.get("kind"))
    if table and table.installable and obj["apiVersion"] == table.old_api_version:
        return table.convert(obj, table.new_api_version).object
    return obj


class NoCluster:
    """Stands in where there is nothing to read."""

    complete = False
    _WHY = "there is no cluster to read"

    def get(
        self, kind: Kind, name: str, namespace: str | None = None, *, fresh: bool = False
    ) -> Json | None:
        raise FactsMissing(self._WHY)

    def list(self, kind: Kind, namespace: str | None = None) -> Sequence[Json]:
        raise FactsMissing(self._WHY)

    def label_values(self, kind: Kind, namespace: str, label: str) -> Collection[str]:
        raise FactsMissing(self._WHY)


class ObjectSet:
    """A cluster made of given objects. One that names no namespace is found in each."""

    def __init__(
        self, objects: Iterable[Json], *, complete: bool = False, registry: Registry = METAL3
    ) -> None:
        self.complete = complete
        self._objects: defaultdict[tuple[str, str], defaultdict[str, dict[str, Json]]]
        self._objects = defaultdict(lambda: defaultdict(dict))
        self._label_values: dict[tuple[Kind, str, str], set[str]] = {}
        for obj in objects:
            api_version, kind = str(obj.get("apiVersion")), str(obj.get("kind"))
            by_namespace = self._objects[split_api_version(api_version)[0], kind]
            held = by_namespace[text_at(NAMESPACE, obj)]
            held[text_at(NAME, obj)] = in_new_version(obj, registry)

    def get(
        self, kind: Kind, name: str, namespace: str | None = None, *, fresh: bool = False
    ) -> Json | None:
        return next((held[name] for held in self._scopes(kind, namespace) if name in held), None)

    def list(self, kind: Kind, namespace: str | None = None) -> Sequence[Json]:
        return [obj for held in self._scopes(kind, namespace) for obj in held.values()]

    def label_values(self, kind: Kind, namespace: str, label: str) -> Collection[str]:
        if not self._objects.get((kind.group, kind.name)) and not self.complete:
            raise FactsMissing(f"no {kind.name} was given")
        key = (kind, namespace, label)
        if key not in self._label_values:
            values = {text_at(LABELS / label, obj) for obj in self.list(kind, namespace)} - {""}
            if not values:
                return values  # Remembering these would let any request grow the table.
            self._label_values[key] = values
        return self._label_values[key]

    def _scopes(self, kind: Kind, namespace: str | None) -> Iterable[dict[str, Json]]:
        by_namespace = self._objects.get((kind.group, kind.name))
        if by_namespace is None:
            return ()
        if namespace is None or not kind.namespaced:
            return by_namespace.values()
        return [by_namespace[name] for name in {namespace: 0, "": 0} if name in by_namespace]
