"""The documents and patches in the files of Kustomize trees. Each file is read once."""

import os
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from keelhook.objects.documents.document import Document, FieldPath
from keelhook.objects.documents.reader import ReadError, Source, read_source
from keelhook.objects.documents.sources import STDIN, Input
from keelhook.objects.paths import Json, read
from keelhook.tools.kustomize.kustomizations import Kustomizations, kustomization_in, real
from keelhook.tools.kustomize.references import is_inline

_PATCH_LISTS = ("patchesStrategicMerge", "patches", "patchesJson6902")


class WrittenPatch(NamedTuple):
    """A merge patch, or a list of JSON Patch operations."""

    #: The real path of its own file, or of its kustomization if it stands in that.
    path: Path
    document: Document
    #: What its kustomization aims it at, if anything.
    target: Json
    #: The kustomization whose text it stands in, and the field that holds it.
    within: tuple[Document, FieldPath] | None = None


class TreeDocuments:
    def __init__(self, inputs: Sequence[Input]) -> None:
        self.kustomizations = Kustomizations()
        self._inputs = inputs
        self._names: dict[Path, str] = {}
        self.documents = cache(_documents)
        self.patches = cache(self._patches)
        self._patch_files = cache(self._patch_files_above)

    def name_of(self, path: Path) -> str:
        """What a report calls the file with this real path."""
        if not self._names:
            self._names = {real(given.path): given.name for given in self._inputs}
        return self._names.get(path) or Path(os.path.relpath(path)).as_posix()

    def name_of_kustomization(self, folder: Path) -> str:
        return (kustomization_in(folder) or folder).as_posix()

    def is_patch(self, path: Path) -> bool:
        """Whether a kustomization beside or above the file lists it as one."""
        return path != STDIN and real(path) in self._patch_files(path.absolute().parent)

    def _patch_files_above(self, folder: Path) -> frozenset[Path]:
        above = self._patch_files(folder.parent) if folder != folder.parent else frozenset()
        return above | {patch.path for patch in self.patches(folder) if not patch.within}

    def _patches(self, folder: Path) -> list[WrittenPatch]:
        """Those of the folder's own kustomization, in the order in which they are applied."""
        file = kustomization_in(folder)
        return [
            patch
            for kustomization in (self.documents(real(file))[:1] if file else ())
            for key in _PATCH_LISTS
            for index, entry in enumerate(_list(read(kustomization.value, (key,))))
            for patch in self._entry(real(file or folder), kustomization, (key, index), entry)
        ]

    def _entry(
        self, file: Path, kustomization: Document, at: FieldPath, entry: Any
    ) -> Iterator[WrittenPatch]:
        target = read(entry, ("target",))
        target = target if isinstance(target, dict) else {}
        inline = isinstance(entry, str) and is_inline(entry)
        if isinstance(entry, dict):
            inline = "patch" in entry
            at, entry = (*at, "patch"), entry.get("patch" if inline else "path")
        if not isinstance(entry, str) or "\0" in entry:
            return
        if inline:
            for document in _parsed(Source(entry)):
                yield WrittenPatch(file, document, target, (kustomization, at))
        else:
            path = real(Path(os.path.normpath(file.parent / entry)))
            yield from (WrittenPatch(path, document, target) for document in self.documents(path))


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _documents(path: Path) -> list[Document]:
    """None if the file cannot be read, which its build will say."""
    try:
        return _parsed(Input(path).read()) if os.path.isfile(path) else []  # noqa: PTH113
    except ReadError:
        return []


def _parsed(source: Source) -> list[Document]:
    try:
        return read_source(source)
    except ReadError:
        return []
