"""The files that kustomizations name, and which of them belong to one tree."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from keelhook.objects.documents.document import Document
from keelhook.objects.documents.reader import read_source
from keelhook.objects.documents.sources import Input
from keelhook.tools.migrate.kustomize.drafts import Draft, Place

KUSTOMIZATION_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def is_file(path: Path) -> bool:
    """False too for a name that is too long, or in a folder that may not be read."""
    try:
        return path.is_file()
    except OSError:
        return False


def kustomization_in(folder: Path) -> Path | None:
    paths = (folder / name for name in KUSTOMIZATION_NAMES)
    return next((path for path in paths if is_file(path)), None)


class TreeFiles:
    """Files outside the run are read too, to learn whether they would have to change."""

    def __init__(self, files: Mapping[Path, Sequence[Document]]) -> None:
        self._of_run = {real(path): documents for path, documents in files.items()}
        #: For each file outside the run: its documents, and the entries that name it.
        self.outside: dict[Path, tuple[Sequence[Document], dict[Place, None]]] = {}
        #: By the id of the document.
        self.drafts: dict[int, Draft] = {}
        self._leaders: dict[Path, Path] = {}

    def is_in_run(self, path: Path) -> bool:
        return real(path) in self._of_run

    def read(self, path: Path, named_by: Place | None = None) -> Sequence[Document]:
        """Raises ReadError."""
        path = real(path)
        if path in self._of_run:
            return self._of_run[path]
        if path not in self.outside:
            self.outside[path] = (read_source(Input(path).read()), {})
        documents, entries = self.outside[path]
        if named_by:
            entries[named_by] = None
        return documents

    def places(self, documents: Sequence[Document]) -> list[Place]:
        for document in documents:
            if id(document) not in self.drafts:
                self.drafts[id(document)] = Draft(document, document.value)
        return [Place(self.drafts[id(document)]) for document in documents]

    def link(self, one: Path, other: Path) -> None:
        """Puts both files in one tree."""
        leader = self.tree_of(one)
        self._leaders[self.tree_of(other)] = leader

    def tree_of(self, path: Path) -> Path:
        """One file that stands for all those of the tree."""
        *followers, leader = self._chain(real(path))
        self._leaders.update(dict.fromkeys(followers, leader))
        return leader

    def _chain(self, path: Path) -> Iterator[Path]:
        yield path
        while (leader := self._leaders.get(path, path)) != path:
            yield (path := leader)
