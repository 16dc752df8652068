"""Proposes the edits that make a Kustomize tree build the converted objects.

Every build is replayed in the source version. That gives, for each patch, the objects before and
after it. Its new form is one that leads from the first, converted, to the second, converted.
The replay need not be complete: the real Kustomize judges what it proposes.
"""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from keelhook.objects.documents.document import Document
from keelhook.objects.documents.sources import STDIN
from keelhook.objects.paths import same
from keelhook.tools.kustomize.gitops import deliveries_in, patch_entries
from keelhook.tools.kustomize.kustomizations import KUSTOMIZATION_NAMES, kustomization_in, real
from keelhook.tools.migrate.kustomize.drafts import Draft, DraftField
from keelhook.tools.migrate.kustomize.files import TreeFiles
from keelhook.tools.migrate.kustomize.objects import ConvertValue, ObjectConverter
from keelhook.tools.migrate.kustomize.replay import Layer, Replay
from keelhook.tools.migrate.migration import Migration, Outcome
from keelhook.webhooks.model.wording import quote


class KustomizeTrees:
    def __init__(
        self,
        run: Migration,
        documents: Sequence[Document],
        files: Mapping[Path, Sequence[Document]],
        folders: Sequence[Path],
        convert_value: ConvertValue,
    ) -> None:
        """`run` gives the registry and the target. `folders` are those with a kustomization."""
        self._documents, self._folders = documents, folders
        self._paths = {id(each): path for path, found in files.items() for each in found}
        self._files, self._objects = TreeFiles(files), ObjectConverter(run, convert_value)

    def convert(self, document: Document, migration: Migration) -> Any:
        """Takes every document as it was written. What it returns is converted as usual."""
        if not (draft := self._drafts.get(id(document))):
            return document.value
        migration.partial |= draft.is_merge_patch
        migration.is_overlaid = draft.is_overlaid
        migration.moves.update(draft.moves)
        migration.problems.extend(draft.problems)
        return draft.value

    @cached_property
    def _drafts(self) -> dict[int, Draft]:
        replay = Replay(self._files, self._objects)
        layers = [
            Layer(real(folder), self._files.places(documents)[0])
            for folder in self._folders
            if (path := kustomization_in(folder)) and (documents := self._files.of_run(path))
        ]
        for each in layers:
            if (each.root / "kind").text != "Component":
                replay.build(each)
        # Each text is searched once, and not once for each of its documents.
        texts = {each.source.text for each in self._documents}
        patching = {text for text in texts if "patch" in text or "components" in text}
        with_patches = [
            self._files.places([each])[0]
            for each in self._documents
            if each.source.text in patching
        ]
        for place in with_patches:
            self._replay_deliveries(place, replay)
        # What is left are components. One that lists others goes first, so that it includes them.
        for each in sorted(layers, key=lambda each: not (each.root / "components").value):
            if each.folder not in replay.included:
                replay.build(each, unseen="no kustomization of this run uses the component")
        for place in with_patches:
            self._replay_loose_patches(place, replay)
        replay.convert()
        for draft in self._files.drafts.values():
            draft.finish()
        self._report_outside_files()
        return self._files.drafts

    def _replay_deliveries(self, root: DraftField, replay: Replay) -> None:
        document = root.draft.document
        path = self._paths.get(id(document), STDIN)
        for manifest in document.manifests():
            for delivery in deliveries_in(manifest.value, None if path == STDIN else path):
                replay.deliver(delivery, DraftField(root.draft, manifest.within))

    def _replay_loose_patches(self, root: DraftField, replay: Replay) -> None:
        for at in patch_entries(root.value):
            replay.patch_unknown_objects(DraftField(root.draft, at))
        # An overlay's inline patch may add patches to a Flux object.
        for drafts in list(root.draft.inline.values()):
            for draft in drafts:
                self._replay_loose_patches(DraftField(draft), replay)

    def _report_outside_files(self) -> None:
        # A file is read before those that it names, so going backwards carries each report up.
        for path, (documents, entries) in reversed(self._files.outside.items()):
            if any(map(self._must_change, documents)):
                name = os.path.relpath(path.parent if path.name in KUSTOMIZATION_NAMES else path)
                for entry in entries:
                    problem = f"{quote(entry.text)} must be converted too, but is not in this run"
                    entry.report(Outcome.BY_HAND, f"{problem}; add {quote(name)} to the command")

    def _must_change(self, document: Document) -> bool:
        draft = self._files.drafts.get(id(document))
        if draft and (draft.is_edited or {it.outcome for it in draft.problems} - {Outcome.WARNING}):
            return True
        objects = (manifest.value for manifest in document.manifests())
        return not all(same(obj, self._objects.convert(obj)) for obj in objects)
