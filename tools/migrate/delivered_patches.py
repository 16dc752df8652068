"""The patches of Flux and Argo CD objects that may meet a converted kind, and which go unbuilt."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from keelhook.objects.documents.document import Document, FieldPath
from keelhook.objects.documents.reader import ReadError, Source, read_source
from keelhook.objects.paths import key_of, value_at, walk
from keelhook.tools.kustomize.gitops import is_gitops_object, patch_entries
from keelhook.tools.kustomize.kustomizations import Build, real
from keelhook.tools.migrate.kustomize.resources import Resource, Resources, Selector
from keelhook.tools.migrate.plan import PlannedFile
from keelhook.tools.report.model import Place

_TEMPLATE_PATCH = ("spec", "templatePatch")
#: Where a JSON patch of a Flux or Argo CD object may write patches, or the text of one.
_AROUND_PATCHES = re.compile(r"/spec(?:/(?:template|sources?|patches)\w*(?:/.*)?)?")


class _DeliveredPatch(NamedTuple):
    place: Place
    text: str
    #: Those of the converted kinds that it names or selects.
    kinds: set[str]


class DeliveredPatches:
    """A patch that needs no edit of its own may still need a field that conversion drops."""

    def __init__(self, changed: Mapping[Path, PlannedFile]) -> None:
        """`changed` is by real path."""
        #: The real paths of those that hold such a patch.
        self.files: set[Path] = set()
        self._patches: list[_DeliveredPatch] = []
        self._built: set[str] = set()
        self._by_kind: dict[str, set[Path]] = defaultdict(set)
        self._objects = Resources()
        for path, file in changed.items():
            for each in (it for document in file.documents for it in document.manifests()):
                if "cluster.x-k8s.io/" in each.value["apiVersion"]:
                    self._by_kind[each.value["kind"]].add(path)
                    self._objects.extend([Resource.of(each.value, each)])

    def may_be_in(self, text: str) -> bool:
        """Most files need not be parsed or searched."""
        return "patch" in text.lower() and any(it in text for it in ("target", *self._by_kind))

    def add(self, document: Document, file: Path) -> None:
        for at, patch in _patches_in(document.value):
            text = _as_text(patch)
            named = self._by_kind.keys() & set(re.findall(r"\w+", text))
            if kinds := named or self._selected_kinds(value_at(patch, ("target",))):
                place = Place(file.as_posix(), *document.locate(at))
                self._patches.append(_DeliveredPatch(place, text, kinds))
                self.files.add(real(file))

    def note_build(self, build: Build) -> None:
        for entry in build.additions.get("patches", ()):
            self._built.update(map(_as_text, (entry, key_of(entry, "patch"))))

    def unbuilt(self) -> Iterator[tuple[Place, set[Path]]]:
        """Each with the changed files that it may apply to."""
        for place, text, kinds in self._patches:
            if text not in self._built:
                yield place, {path for kind in kinds for path in self._by_kind[kind]}

    def _selected_kinds(self, target: Any) -> set[str]:
        """By a name, a label or a pattern, among the objects as they are written."""
        if not isinstance(target, dict) or key_of(target, "kind").isalnum():
            return set()
        keys = self._objects.select(Selector.of(target))
        return {self._objects[key].value["kind"] for key in keys}


def _patches_in(value: Any) -> Iterator[tuple[FieldPath, Any]]:
    """Those of a Flux or Argo CD object, and those that a patch gives to such an object."""
    for at, each in walk(value):
        if is_gitops_object(each):
            for inner in (*patch_entries(each), _TEMPLATE_PATCH):
                if isinstance(patch := value_at(each, inner), dict | str):
                    yield (*at, *inner), patch
        elif key_of(each, "op") and _AROUND_PATCHES.fullmatch(pointer := key_of(each, "path")):
            if pointer.endswith("/patch"):
                yield at, key_of(each, "value")
            yield from ((at, it) for _, it in walk(each.get("value")) if key_of(it, "patch"))
        elif isinstance(each, str) and (
            at[-1:] == ("patch",) or at[-2:-1] == ("patchesStrategicMerge",)
        ):
            yield from ((at, patch) for _, patch in _patches_in(_parsed(each)))


def _parsed(text: str) -> list[Any]:
    try:
        return [each.value for each in read_source(Source(text))] if "patch" in text else []
    except ReadError:
        return []


def _as_text(patch: Any) -> str:
    """By its text, a patch is known again in an object that an overlay has renamed."""
    return json.dumps(patch, sort_keys=True)
