"""Fields that overrode another object, and whether that object already says the same.

A kubeadm configuration's `networking` took the place of its Cluster's. Once it is gone only the
Cluster counts, so it may go quietly only if the two agree.
"""

import json
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from keelhook.conversion.remarks import OverriddenField
from keelhook.objects.documents.document import Document
from keelhook.objects.fields import NAME, NAMESPACE, Field, text_at
from keelhook.objects.paths import Json, Names, read, same, walk
from keelhook.webhooks.model.wording import quote

_GROUP = "cluster.x-k8s.io"
_CLUSTER_LABEL = ("metadata", "labels", f"{_GROUP}/cluster-name")
_IDENTITY = (("kind",), ("metadata", "name"), ("metadata", "namespace"), _CLUSTER_LABEL)
#: Where each kind holds the spec of the machines that it makes.
_MACHINE_SPECS = {
    "Machine": ("spec",),
    "MachineSet": ("spec", "template", "spec"),
    "MachineDeployment": ("spec", "template", "spec"),
    "MachinePool": ("spec", "template", "spec"),
    "KubeadmControlPlane": ("spec",),
    "Cluster": ("spec", "topology"),
}
#: The overriding value is often stale. Copying it would downgrade a cluster, or make another one.
_NOT_TO_COPY = (("spec", "version"), ("metadata", "name"))
#: In the index, a kind and a name give the objects that refer to it. This and a name give Clusters.
_NAMED = ""


class Overrides:
    def __init__(
        self, documents: Sequence[Document], files: Mapping[Path, Sequence[Document]]
    ) -> None:
        self._documents = documents
        self._answers: dict[Hashable, str | None] = {}
        self._folders = {id(found[0].source): path.parent for path, found in files.items() if found}

    def what_to_set(self, document: Document, obj: Json, setting: OverriddenField) -> str | None:
        """None if every object that `obj` overrode says the same. `obj` is in `document`."""
        if setting.kind != "Cluster" and obj["kind"] in _MACHINE_SPECS:
            return _disagreement(obj, [(obj, _in_machine_spec(obj, setting.path))], setting)
        # A file may repeat one name many times, and each would be compared with all of them.
        identity = [read(obj, path) for path in _IDENTITY]
        key = id(document.source), repr(identity), repr(setting)
        if key not in self._answers:
            self._answers[key] = _disagreement(obj, self._places(document, obj, setting), setting)
        return self._answers[key]

    def _places(
        self, document: Document, obj: Json, setting: OverriddenField
    ) -> list[tuple[Json, Names]]:
        if setting.kind == "Cluster":
            return [(each, setting.path) for each in self._clusters(document, obj)]
        return [(each, _in_machine_spec(each, setting.path)) for each in self._users(document, obj)]

    def _clusters(self, document: Document, obj: Json) -> Iterator[Json]:
        users = self._users(document, obj)
        yield from (user for user in users if user["kind"] == "Cluster")
        names = [read(user, ("spec", "clusterName")) for user in users]
        names += [] if users else [read(obj, _CLUSTER_LABEL)]
        for name in dict.fromkeys(name for name in names if isinstance(name, str)):
            yield from self._nearest(document, _NAMED, name, text_at(NAMESPACE, obj))

    def _users(self, document: Document, obj: Json) -> list[Json]:
        """The objects that make machines from `obj`. A class stands for its Clusters."""
        users = self._referrers(document, obj)
        classes = (user for user in users if user["kind"] == "ClusterClass")
        for each in {(text_at(NAME, it), text_at(NAMESPACE, it)): it for it in classes}.values():
            users += self._referrers(document, each)
        return [user for user in users if user["kind"] in _MACHINE_SPECS]

    def _referrers(self, document: Document, obj: Json) -> list[Json]:
        return self._nearest(document, obj["kind"], text_at(NAME, obj), text_at(NAMESPACE, obj))

    def _nearest(self, document: Document, kind: str, name: str, namespace: str) -> list[Json]:
        """Sites and flavours often repeat names, so the same file counts first, then its folder."""
        for scope in self._scopes(document):
            by_namespace = self._index.get((scope, kind, name), {})
            wanted = (namespace, "") if namespace else by_namespace
            if found := [obj for each in wanted for obj in by_namespace.get(each, ())]:
                return found
        return []

    def _scopes(self, document: Document) -> list[Hashable]:
        file = id(document.source)
        return [*dict.fromkeys((file, self._folders.get(file), None))]

    @cached_property
    def _index(self) -> dict[Hashable, dict[str, list[Json]]]:
        index: dict[Hashable, dict[str, list[Json]]] = defaultdict(lambda: defaultdict(list))
        for document in self._documents:
            for obj in (manifest.value for manifest in document.manifests()):
                if obj["apiVersion"].startswith(f"{_GROUP}/"):
                    for kind, name, namespace in set(_mentions(obj)):
                        for scope in self._scopes(document):
                            index[scope, kind, name][namespace].append(obj)
        return index


def what_to_set_unseen(obj: Json, setting: OverriddenField) -> str:
    """For an object whose users are not known."""
    if setting.path in _NOT_TO_COPY:
        return f"see that each {setting.kind} has the {setting.path[-1]} you want, and delete this"
    return (
        f"set it to {json.dumps(setting.value)} in each {setting.kind} that uses this {obj['kind']}"
    )


def _disagreement(
    obj: Json, places: list[tuple[Json, Names]], setting: OverriddenField
) -> str | None:
    for other, path in places:
        if not same(read(other, path), setting.value):
            name = f"{other['kind']} {quote(text_at(NAME, other))}"
            if setting.path in _NOT_TO_COPY:
                now = f"{Field.of(path)} of the {name} is {quote(read(other, path))}"
                return f"{now}; if that is the {setting.path[-1]} you want, delete this"
            return f"set {Field.of(path)} of the {name} to {json.dumps(setting.value)}"
    if places:
        return None
    advice = what_to_set_unseen(obj, setting)
    return advice if setting.path in _NOT_TO_COPY else f"{advice}, and give one to this run"


def _mentions(obj: Json) -> Iterator[tuple[str, str, str]]:
    """The kind, name and namespace of all that an object refers to, and a Cluster's own."""
    home = text_at(NAMESPACE, obj)
    for _, value in walk(obj.get("spec")):
        kind, name = read(value, ("kind",)), read(value, ("name",))
        if isinstance(kind, str) and kind and isinstance(name, str):
            yield kind, name, home
    if obj["kind"] == "Cluster":
        yield _NAMED, text_at(NAME, obj), home
        for fields in (("class", "classNamespace"), ("classRef.name", "classRef.namespace")):
            name, namespace = (text_at(Field.at(f"spec.topology.{each}"), obj) for each in fields)
            if name:
                yield "ClusterClass", name, namespace or home


def _in_machine_spec(maker: Json, path: Names) -> Names:
    return (*_MACHINE_SPECS[maker["kind"]], *path[1:])
