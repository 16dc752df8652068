"""The patches of Flux and Argo CD objects that name a converted kind, and which go unbuilt."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from keelhook.objects.documents.document import Document
from keelhook.objects.paths import value_at
from keelhook.tools.kustomize.gitops import is_gitops_object, patch_entries
from keelhook.tools.kustomize.kustomizations import Build, real
from keelhook.tools.migrate.plan import PlannedFile
from keelhook.tools.report.model import Place

_TEMPLATE_PATCH = ("spec", "templatePatch")


class _DeliveredPatch(NamedTuple):
    place: Place
    text: str
    #: Those of the converted kinds that it names.
    kinds: set[str]


class DeliveredPatches:
    """A patch that needs no edit of its own may still need a field that conversion drops."""

    def __init__(self, changed: Mapping[Path, PlannedFile]) -> None:
        #: The real paths of those that hold such a patch.
        self.files: set[Path] = set()
        self._patches: list[_DeliveredPatch] = []
        self._built: set[str] = set()
        self._by_kind: dict[str, set[Path]] = defaultdict(set)
        for path, file in changed.items():
            for obj in (it.value for document in file.documents for it in document.manifests()):
                if "cluster.x-k8s.io/" in obj["apiVersion"]:
                    self._by_kind[obj["kind"]].add(path)

    def add(self, manifest: Document, file: Path) -> None:
        obj = manifest.value
        for at in (*patch_entries(obj), _TEMPLATE_PATCH) if is_gitops_object(obj) else ():
            text = _as_text(value) if isinstance(value := value_at(obj, at), dict | str) else ""
            if kinds := self._by_kind.keys() & set(re.findall(r"\w+", text)):
                place = Place(file.as_posix(), *manifest.locate(at))
                self._patches.append(_DeliveredPatch(place, text, kinds))
                self.files.add(real(file))

    def note_build(self, build: Build) -> None:
        self._built.update(map(_as_text, build.additions.get("patches", ())))

    def unbuilt(self) -> Iterator[tuple[Place, set[Path]]]:
        """Each with the changed files that it may apply to."""
        for place, text, kinds in self._patches:
            if text not in self._built:
                yield place, {path for kind in kinds for path in self._by_kind[kind]}


def _as_text(patch: Any) -> str:
    """By its text, a patch is known again in an object that an overlay has renamed."""
    return json.dumps(patch, sort_keys=True)
