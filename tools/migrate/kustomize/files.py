"""The files that kustomizations name, and the drafts of their documents."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from keelhook.objects.documents.document import Document
from keelhook.objects.documents.reader import read_source
from keelhook.objects.documents.sources import Input
from keelhook.tools.kustomize.kustomizations import real
from keelhook.tools.migrate.kustomize.drafts import Draft, DraftField


class TreeFiles:
    """Files outside the run are read too, to learn whether they would have to change."""

    def __init__(self, files: Mapping[Path, Sequence[Document]]) -> None:
        self._of_run = {real(path): documents for path, documents in files.items()}
        #: For each file outside the run: its documents, and the entries that name it.
        self.outside: dict[Path, tuple[Sequence[Document], dict[DraftField, None]]] = {}
        #: By the id of the document.
        self.drafts: dict[int, Draft] = {}

    def of_run(self, path: Path) -> Sequence[Document]:
        """Empty for a file that is outside the run, or could not be read."""
        return self._of_run.get(real(path), ())

    def read(self, path: Path, named_by: DraftField) -> Sequence[Document]:
        """Raises ReadError."""
        path = real(path)
        if path in self._of_run:
            return self._of_run[path]
        if path not in self.outside:
            self.outside[path] = (read_source(Input(path).read()), {})
        documents, entries = self.outside[path]
        entries[named_by] = None
        return documents

    def places(self, documents: Sequence[Document]) -> list[DraftField]:
        for document in documents:
            if id(document) not in self.drafts:
                self.drafts[id(document)] = Draft(document, document.value)
        return [DraftField(self.drafts[id(document)]) for document in documents]

    def note_overlaid(self, documents: Iterable[Document]) -> None:
        for place in self.places([*documents]):
            place.draft.is_overlaid = True
