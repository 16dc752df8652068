"""The objects of one kind, held as JSON text, within bounds that no tenant can push."""

import threading
from collections import Counter

import msgspec

from keelhook.objects import deep_json
from keelhook.objects.fields import LABELS, text_at
from keelhook.objects.paths import Json

#: Bytes for one object, for one namespace, and in all. What does not fit is read when needed.
LARGEST_OBJECT = 32 * 1024
NAMESPACE_ROOM = 8 * 1024 * 1024
ROOM = 32 * 1024 * 1024
#: What Python needs to hold a text under a name.
_OVERHEAD = 200


class _Namespace:
    def __init__(self) -> None:
        self.texts: dict[str, bytes] = {}
        self.size = 0
        #: False once an object was left out. Its name is not kept, so this lasts.
        self.is_whole = True
        #: By label. A label is counted from the first time it is asked for.
        self._counts: dict[str, Counter[str]] = {}
        self._values: dict[str, frozenset[str]] = {}

    def put(self, name: str, text: bytes) -> None:
        self.texts[name] = text
        self._count(text, +1)

    def remove(self, name: str) -> None:
        if (text := self.texts.pop(name, None)) is not None:
            self._count(text, -1)

    def label_values(self, label: str) -> frozenset[str]:
        if label not in self._counts:
            self._counts[label] = Counter(_label(label, text) for text in self.texts.values())
        if label not in self._values:
            self._values[label] = frozenset(self._counts[label]) - {""}
        return self._values[label]

    def _count(self, text: bytes, change: int) -> None:
        self.size += change * (len(text) + _OVERHEAD)
        for label, counter in self._counts.items():
            value = _label(label, text)
            counter[value] += change
            if counter[value] == max(change, 0):  # The value has come, or gone.
                self._values.pop(label, None)
            if not counter[value]:
                del counter[value]


class WatchCache:
    """One thread writes while others read. A cluster-scoped object's namespace is "".

    Each reader gets None where the cache cannot say.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._namespaces: dict[str, _Namespace] = {}
        self.size = 0

    def put(self, namespace: str, name: str, obj: Json) -> None:
        # The encoder's buffer is larger than its text; the copy is not.
        text = bytes(memoryview(msgspec.json.encode(obj)))
        with self._lock:
            held = self._namespaces.setdefault(namespace, _Namespace())
            if held.texts.get(name) == text:
                return
            self.size -= held.size
            held.remove(name)
            room = min(NAMESPACE_ROOM, ROOM - self.size) - held.size - _OVERHEAD
            if len(text) <= min(room, LARGEST_OBJECT):
                held.put(name, text)
            else:
                held.is_whole = False
            self.size += held.size

    def remove(self, namespace: str, name: str) -> None:
        with self._lock:
            if (held := self._namespaces.get(namespace)) is not None:
                self.size -= held.size
                held.remove(name)
                self.size += held.size
                if held.is_whole and not held.texts:
                    del self._namespaces[namespace]

    def get(self, namespace: str, name: str) -> bytes | None:
        held = self._namespaces.get(namespace)
        return None if held is None else held.texts.get(name)

    def list(self, namespace: str | None) -> list[bytes] | None:
        with self._lock:
            names = self._namespaces if namespace is None else {namespace} & self._namespaces.keys()
            wanted = [self._namespaces[name] for name in names]
            if not all(held.is_whole for held in wanted):
                return None
            return [text for held in wanted for text in held.texts.values()]

    def label_values(self, namespace: str, label: str) -> frozenset[str] | None:
        with self._lock:
            if (held := self._namespaces.get(namespace)) is None:
                return frozenset()
            return held.label_values(label) if held.is_whole else None


def _label(label: str, text: bytes) -> str:
    return text_at(LABELS / label, deep_json.decode(text))
