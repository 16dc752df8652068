"""What rules may read during one run of `check` or `audit`."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache
from typing import Any

from keelhook.conversion import Registry
from keelhook.objects.fields import LABELS, METADATA, NAME, NAMESPACE, map_at, text_at
from keelhook.objects.kinds import Kind, split_api_version
from keelhook.objects.paths import Json
from keelhook.webhooks.model.cluster import Cluster, FactsMissing, ObjectSet, ReadFailed
from keelhook.webhooks.model.kinds import CRD_KIND, NAMESPACE_KIND
from keelhook.webhooks.model.wording import quote

_CRDS = (CRD_KIND.group, CRD_KIND.name)


class Remembered:
    """A cluster that is asked each question once, whether it answers or refuses."""

    def __init__(self, cluster: Cluster) -> None:
        self.complete = cluster.complete
        self._cluster = cluster
        self._outcome = lru_cache(maxsize=4096)(self._attempt)

    def get(
        self, kind: Kind, name: str, namespace: str | None = None, *, fresh: bool = False
    ) -> Json | None:
        found: Json | None = self._ask(self._cluster.get, kind, name, namespace)
        return found

    def list(self, kind: Kind, namespace: str | None = None) -> Sequence[Json]:
        found: Sequence[Json] = self._ask(self._cluster.list, kind, namespace)
        return found

    def label_values(self, kind: Kind, namespace: str, label: str) -> Collection[str]:
        found: Collection[str] = self._ask(self._cluster.label_values, kind, namespace, label)
        return found

    def _ask(self, question: Callable[..., Any], *arguments: Any) -> Any:
        outcome = self._outcome(question, *arguments)
        if isinstance(outcome, Exception):
            raise outcome.with_traceback(None)
        return outcome

    @staticmethod
    def _attempt(question: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return question(*arguments)
        except (ReadFailed, FactsMissing) as error:
            return error


class FileFacts:
    """The cluster as it will be once the files are applied: they win over what it holds."""

    def __init__(
        self,
        objects: Iterable[Json],
        namespace: str,
        live: Cluster | None,
        registry: Registry,
        crds: Sequence[Json] = (),
    ) -> None:
        """The `crds` take the place of any of the same name among the objects."""
        self.complete = live is not None and live.complete
        self._namespace = namespace
        self._live = live
        self._registry = registry
        self._crds = crds
        self._given: defaultdict[tuple[str, str], list[Json]] = defaultdict(list)
        for obj in objects:
            self._given[split_api_version(obj["apiVersion"])[0], obj["kind"]].append(obj)
        if crds:
            named, among_files = {text_at(NAME, crd) for crd in crds}, self._given[_CRDS]
            self._given[_CRDS] = [
                *crds,
                *(it for it in among_files if text_at(NAME, it) not in named),
            ]
        # Most kinds are never asked for, and indexing one means converting it.
        self._indexed: dict[Kind, ObjectSet] = {}
        self._ambiguous: set[tuple[Kind, str, str]] = set()

    def get(
        self, kind: Kind, name: str, namespace: str | None = None, *, fresh: bool = False
    ) -> Json | None:
        found = self._files(kind).get(kind, name, namespace)
        if found is None:
            return self._live.get(kind, name, namespace) if self._live else None
        if (kind, *_identity(kind, found)) in self._ambiguous:
            raise FactsMissing(f"the files hold different versions of {kind.name} {quote(name)}")
        if kind == NAMESPACE_KIND and self._live and (held := self._live.get(kind, name)):
            # Applying a Namespace keeps the labels that its administrator gave it.
            labels = {**map_at(LABELS, held), **map_at(LABELS, found)}
            return {**found, "metadata": {**map_at(METADATA, found), "labels": labels}}
        return found

    def list(self, kind: Kind, namespace: str | None = None) -> Sequence[Json]:
        files = self._files(kind)
        if self._live is None:
            return files.list(kind, namespace)
        untouched = (
            obj
            for obj in self._live.list(kind, namespace)
            if files.get(kind, text_at(NAME, obj), text_at(NAMESPACE, obj)) is None
        )
        return [*files.list(kind, namespace), *untouched]

    def label_values(self, kind: Kind, namespace: str, label: str) -> Collection[str]:
        values = self._files(kind).label_values(kind, namespace, label)
        if self._live is None:
            return values
        return {*values, *self._live.label_values(kind, namespace, label)}

    def with_only(self, objects: Iterable[Json]) -> "FileFacts":
        return FileFacts(objects, self._namespace, self._live, self._registry, self._crds)

    def has_kind(self, kind: Kind) -> bool:
        return bool(self._given[kind.group, kind.name])

    def has(self, kind: Kind, name: str, namespace: str | None) -> bool:
        return self._files(kind).get(kind, name, namespace) is not None

    def _files(self, kind: Kind) -> ObjectSet:
        if kind not in self._indexed:
            objects = [self._placed(kind, obj) for obj in self._given[kind.group, kind.name]]
            first: dict[tuple[str, str], Json] = {}
            for obj in objects:
                # Two overlays of one object: guessing between them could deny falsely.
                if first.setdefault(_identity(kind, obj), obj) != obj:
                    self._ambiguous.add((kind, *_identity(kind, obj)))
            self._indexed[kind] = ObjectSet(
                objects, complete=self.complete, registry=self._registry
            )
        return self._indexed[kind]

    def _placed(self, kind: Kind, obj: Json) -> Json:
        if not (self._namespace and kind.namespaced) or text_at(NAMESPACE, obj):
            return obj
        return {**obj, "metadata": {**map_at(METADATA, obj), "namespace": self._namespace}}


class BuildFacts:
    """The objects of one Kustomize build win over their copies in the other builds."""

    def __init__(self, objects: Iterable[Json], everything: FileFacts) -> None:
        self.complete = everything.complete
        self._own = everything.with_only(objects)
        self._everything = everything

    def get(
        self, kind: Kind, name: str, namespace: str | None = None, *, fresh: bool = False
    ) -> Json | None:
        facts = self._own if self._own.has(kind, name, namespace) else self._everything
        return facts.get(kind, name, namespace)

    def list(self, kind: Kind, namespace: str | None = None) -> Sequence[Json]:
        return (self._own if self._own.has_kind(kind) else self._everything).list(kind, namespace)

    def label_values(self, kind: Kind, namespace: str, label: str) -> Collection[str]:
        values = self._everything.label_values(kind, namespace, label)
        if not self._own.has_kind(kind):
            return values
        return {*values, *self._own.label_values(kind, namespace, label)}


def _identity(kind: Kind, obj: Json) -> tuple[str, str]:
    return text_at(NAMESPACE, obj) if kind.namespaced else "", text_at(NAME, obj)
