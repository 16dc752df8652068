"""Traces a field of a built object back to the resource or the patch that set it.

This only chooses the line to show. It compares values, and never applies a patch.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from keelhook.objects.documents.document import Document, FieldPath
from keelhook.objects.fields import KIND, NAME, NAMESPACE, Field, text_at
from keelhook.objects.paths import Json
from keelhook.tools.check.places import place_of
from keelhook.tools.check.trees.builds import BuiltObject
from keelhook.tools.check.trees.files import TreeDocuments, WrittenPatch
from keelhook.tools.kustomize.kustomizations import Build, real
from keelhook.tools.report.model import Place


class Origins:
    def __init__(self, files: TreeDocuments) -> None:
        self._files = files
        self._by_kind_and_name = cache(self._index)
        self._patches_of = cache(self._patches)
        self._needs = cache(lambda folder: files.kustomizations.needs(Build(folder)))

    def place_of_object(self, built: BuiltObject, folder: Path) -> Place:
        if built.origin is None:
            return Place(self._files.name_of_kustomization(folder))
        source = self._source(built)
        return Place(self._files.name_of(built.origin), *(source.locate(()) if source else ()))

    def places_of_field(self, built: BuiltObject, folder: Path, path: FieldPath) -> list[Place]:
        """The likeliest first. A transformer, such as `namespace`, gives the kustomization."""
        obj = built.as_built
        while Field.of(path).read(obj) is None:
            path = path[:-1]  # A missing field belongs where its parent was written.
        value, source = Field.of(path).read(obj), self._source(built)
        if source and built.origin and _accounts_for(source.value, path, value):
            return [place_of(obj, self._files.name_of(built.origin), source, *source.locate(path))]
        places = (
            self._place_in_patch(obj, patch, at)
            for patch in self._patches_of(real(folder), built.origin)
            if _may_select(patch, obj)
            for at in _settings(patch.document.value, path, value)
        )
        return [*dict.fromkeys(places)] or [Place(self._files.name_of_kustomization(folder))]

    def _source(self, built: BuiltObject) -> Document | None:
        """The document with the longest name that a prefix and a suffix could have made into it."""
        if built.origin is None:
            return None
        obj = built.as_built
        named, name = self._by_kind_and_name(built.origin)[obj["kind"]], text_at(NAME, obj)[:253]
        for size in range(len(name), 0, -1):
            for start in range(len(name) - size + 1):
                if found := named.get(name[start : start + size]):
                    home = text_at(NAMESPACE, obj)
                    return max(found, key=lambda each: text_at(NAMESPACE, each.value) == home)
        # A patch has renamed it.
        return next(iter(named.values()))[0] if len(named) == 1 else None

    def _index(self, path: Path) -> defaultdict[str, dict[str, list[Document]]]:
        index: defaultdict[str, dict[str, list[Document]]] = defaultdict(dict)
        for document in self._files.documents(path):
            for each in document.manifests():
                index[each.value["kind"]].setdefault(text_at(NAME, each.value), []).append(each)
        return index

    def _patches(self, folder: Path, origin: Path | None) -> list[WrittenPatch]:
        """Those that may reach an object of this file, with the last to be applied first."""
        kustomizations = self._files.kustomizations
        patches = self._files.patches(folder)[::-1]
        for base in sorted(kustomizations.own_needs(Build(folder)).bases):
            if origin in self._needs(base).files or kustomizations.is_component(base):
                patches += self._patches_of(base, origin)
        return [*{id(patch): patch for patch in patches}.values()]

    def _place_in_patch(self, obj: Json, patch: WrittenPatch, at: FieldPath) -> Place:
        file, (line, column) = self._files.name_of(patch.path), patch.document.locate(at)
        if patch.within is None:
            return place_of(obj, file, patch.document, line, column)
        kustomization, field = patch.within
        start = kustomization.locate(field)
        # In a literal block, the patch's lines are those of the file, but for their indentation.
        inner, text = patch.document.source.line_text(line), kustomization.source
        if start[0] + line <= text.position(len(text.text))[0]:
            outer = text.line_text(start[0] + line)
            if outer.endswith(inner):
                start = start[0] + line, column + len(outer) - len(inner)
        return place_of(obj, file, kustomization, *start)


def _accounts_for(written: Any, path: FieldPath, value: Any) -> bool:
    """Mappings are merged, so one need only be there. A list's item may have moved."""
    found = Field.of(path).read(written)
    in_list = any(isinstance(step, int) for step in path)
    return isinstance(found, dict) if isinstance(value, dict) and not in_list else found == value


def _may_select(patch: WrittenPatch, obj: Json) -> bool:
    """A target's names are patterns, and only plain ones are compared."""
    written = patch.document.value
    aim = patch.target or {"kind": text_at(KIND, written), "name": text_at(NAME, written)}
    kind, name = (str(aim.get(key) or "") for key in ("kind", "name"))
    other_kind = kind.isalnum() and kind != obj["kind"]
    return not other_kind and not (
        name.replace("-", "").isalnum() and name not in text_at(NAME, obj)
    )


def _settings(patch: Any, path: FieldPath, value: Any) -> Iterator[FieldPath]:
    """Where in the patch the field is given this value."""
    if not isinstance(patch, list):
        if _accounts_for(patch, path, value):
            yield path
        return
    for index, operation in reversed([*enumerate(patch)]):
        pointer = text_at(Field.at("path"), operation).split("/")[1:]
        steps = [step.replace("~1", "/").replace("~0", "~") for step in pointer]
        leads_there = 0 < len(steps) <= len(path) and all(
            step in (str(key), "-") for step, key in zip(steps, path, strict=False)
        )
        rest = ("value", *path[len(steps) :])
        if leads_there and operation.get("op") != "test" and _accounts_for(operation, rest, value):
            yield (index, *rest)
