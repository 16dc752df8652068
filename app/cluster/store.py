"""The objects of one kind, held as JSON text, which takes a fraction of the memory."""

import threading
from collections import Counter

import msgspec

from keelhook.objects import deep_json
from keelhook.objects.fields import LABELS, text_at
from keelhook.objects.paths import Json


class WatchCache:
    """One thread writes while others read. A cluster-scoped object's namespace is ""."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._objects: dict[str, dict[str, bytes]] = {}
        # Namespace, label, value. A label is counted from the first time it is asked for.
        self._counts: dict[str, dict[str, Counter[str]]] = {}

    def put(self, namespace: str, name: str, obj: Json) -> None:
        # The encoder's buffer is larger than its text; the copy is not.
        text = bytes(memoryview(msgspec.json.encode(obj)))
        with self._lock:
            held = self._objects.setdefault(namespace, {})
            self._count(namespace, held.get(name), -1)
            self._count(namespace, text, +1)
            held[name] = text

    def remove(self, namespace: str, name: str) -> None:
        with self._lock:
            held = self._objects.get(namespace, {})
            self._count(namespace, held.pop(name, None), -1)
            if not held:
                self._objects.pop(namespace, None)
                self._counts.pop(namespace, None)

    def get(self, namespace: str, name: str) -> bytes | None:
        return self._objects.get(namespace, {}).get(name)

    def list(self, namespace: str | None) -> list[bytes]:
        with self._lock:
            wanted = self._objects if namespace is None else (namespace,)
            return [text for each in wanted for text in self._objects.get(each, {}).values()]

    def label_values(self, namespace: str, label: str) -> frozenset[str]:
        with self._lock:
            if namespace not in self._objects:
                return frozenset()
            counts = self._counts.setdefault(namespace, {})
            if label not in counts:
                where = LABELS / label
                texts = self._objects[namespace].values()
                counts[label] = Counter(text_at(where, deep_json.decode(text)) for text in texts)
            return frozenset(counts[label]) - {""}

    def _count(self, namespace: str, text: bytes | None, change: int) -> None:
        if text is None:
            return
        for label, counter in self._counts.get(namespace, {}).items():
            value = text_at(LABELS / label, deep_json.decode(text))
            counter[value] += change
            if not counter[value]:
                del counter[value]
