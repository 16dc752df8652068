"""The reads that a rule can ask for, and a cluster that answers them without ever waiting.

Objects travel as JSON text until a rule asks for them. So the server's event loop can fetch a
large object, and leave the cost of decoding it to the worker process.
"""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

from msgspec import Struct

from keelhook.conversion import Registry
from keelhook.objects import deep_json
from keelhook.objects.kinds import Kind
from keelhook.objects.paths import Json
from keelhook.webhooks.model.cluster import (
    FactsMissing,
    ObjectKey,
    ReadFailed,
    User,
    WouldBlock,
    in_new_version,
)

_NAME = re.compile(r"[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?")
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


class Get(Struct, frozen=True):
    kind: Kind
    name: str
    namespace: str | None


class List(Struct, frozen=True):
    kind: Kind
    namespace: str | None


class LabelValues(Struct, frozen=True):
    kind: Kind
    namespace: str
    label: str


class MayRead(Struct, frozen=True):
    user: User
    key: ObjectKey


Read = Get | List | LabelValues | MayRead


class Objects(Struct):
    texts: Sequence[bytes] = ()
    #: Set while the texts are the API server's own replies, in this version.
    version: str = ""


#: What a read gave: objects, a label's values, a permission, or the reason why it failed.
Fact = Objects | frozenset[str] | bool | ReadFailed | FactsMissing
#: Takes a read and whether it must be fresh. Gives None where the answer needs the network.
LookUp = Callable[[Read, bool], Fact | None]


class KnownFacts:
    """The cluster as far as `look_up` knows it. Anything else raises WouldBlock."""

    complete = True

    def __init__(self, look_up: LookUp, registry: Registry) -> None:
        self._look_up = look_up
        self._registry = registry

    def get(
        self, kind: Kind, name: str, namespace: str | None = None, *, fresh: bool = False
    ) -> Json | None:
        if not could_exist(kind, name, namespace):
            return None
        found = self._objects(_get(kind, name, namespace), fresh)
        return found[0] if found else None

    def list(self, kind: Kind, namespace: str | None = None) -> Sequence[Json]:
        if not could_hold(kind, namespace):
            return []
        return self._objects(List(kind, namespace if kind.namespaced else None))

    def label_values(self, kind: Kind, namespace: str, label: str) -> Collection[str]:
        if not could_hold(kind, namespace):
            return frozenset()
        values: frozenset[str] = self._fact(LabelValues(kind, namespace, label))
        return values

    def may_read(self, user: User, key: ObjectKey) -> bool:
        return self._fact(MayRead(user, key)) is True

    def prefetch(self, keys: Iterable[ObjectKey], *, fresh: bool = False) -> None:
        # A list, so that the first miss does not hide the others.
        facts = [self._look_up(_get(*key), fresh) for key in keys if could_exist(*key)]
        if None in facts:
            raise WouldBlock

    def _objects(self, read: Get | List, fresh: bool = False) -> Sequence[Json]:
        found: Objects = self._fact(read, fresh)
        objects = [deep_json.decode(text) for text in found.texts]
        if not found.version:
            return objects
        return [as_rules_see(read.kind, found.version, obj, self._registry) for obj in objects]

    def _fact(self, read: Read, fresh: bool = False) -> Any:
        fact = self._look_up(read, fresh)
        if fact is None:
            raise WouldBlock
        if isinstance(fact, Exception):
            raise type(fact)(*fact.args)
        return fact


def _get(kind: Kind, name: str, namespace: str | None) -> Get:
    return Get(kind, name, namespace if kind.namespaced else None)


def failure(read: Read, cause: object) -> ReadFailed:
    if isinstance(read, MayRead):
        if getattr(cause, "status", None) == 403:
            fix = "an administrator must let it create SubjectAccessReviews (`keelhook install`)"
            return ReadFailed(f"Keelhook may not ask for the writer's rights; {fix}")
        return ReadFailed(f"cannot ask for the writer's rights: {cause}")
    if isinstance(read, Get):
        return ReadFailed(f'cannot read {read.kind.name} "{read.name}": {cause}')
    return ReadFailed(f"cannot list {read.kind.plural}: {cause}")


def could_exist(kind: Kind, name: str, namespace: str | None) -> bool:
    """Names come from users, and the API server resolves even an escaped `..`."""
    return _NAME.fullmatch(name) is not None and could_hold(kind, namespace or "")


def could_hold(kind: Kind, namespace: str | None) -> bool:
    """Whether objects of the kind could be in this namespace. None stands for all namespaces."""
    return not kind.namespaced or namespace is None or _NAME.fullmatch(namespace) is not None


def as_rules_see(kind: Kind, version: str, obj: Json, registry: Registry) -> Json:
    """A reply made into an object of its kind, without bulky bookkeeping. Consumes `obj`."""
    whole = obj.get("kind") != "PartialObjectMetadata"
    # Metadata is the same in every version.
    obj["apiVersion"], obj["kind"] = kind.api_version(version if whole else None), kind.name
    obj["metadata"].pop("managedFields", None)
    obj["metadata"].get("annotations", {}).pop(_LAST_APPLIED, None)
    return in_new_version(obj, registry) if whole else obj
