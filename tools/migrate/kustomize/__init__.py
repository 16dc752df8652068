"""Converts Kustomize trees, such that converting and building can be done in either order.

Every build is replayed in the source version. That gives, for each patch, the objects before and
after it. Its new form is one that leads from the first, converted, to the second, converted.
"""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from keelhook.objects.documents.document import Document
from keelhook.objects.paths import same
from keelhook.tools.migrate.kustomize.builds import Builds, Kustomization
from keelhook.tools.migrate.kustomize.drafts import Draft
from keelhook.tools.migrate.kustomize.files import (
    KUSTOMIZATION_NAMES,
    TreeFiles,
    kustomization_in,
    real,
)
from keelhook.tools.migrate.kustomize.finished import report_classes, report_overrides
from keelhook.tools.migrate.kustomize.objects import ConvertValue, ObjectConverter
from keelhook.tools.migrate.kustomize.unfollowed import report_unfollowed
from keelhook.tools.migrate.migration import Migration, Outcome
from keelhook.webhooks.model.wording import quote


class KustomizeTrees:
    def __init__(
        self, run: Migration, files: Mapping[Path, Sequence[Document]], convert_value: ConvertValue
    ) -> None:
        """`run` gives the registry and the target. `files` are all those of the run."""
        self._run, self._paths = run, files
        self._files, self._objects = TreeFiles(files), ObjectConverter(run, convert_value)

    def convert(self, document: Document, migration: Migration) -> Any:
        """Takes every document as it was written. What it returns is converted as usual."""
        if not (draft := self._drafts.get(id(document))):
            report_unfollowed(document.value, migration)
            return document.value
        migration.partial |= draft.is_merge_patch
        migration.moves.update(draft.moves)
        migration.problems.extend(draft.problems)
        return draft.value

    def tree_of(self, path: Path) -> Path:
        """The same for all files that kustomizations tie together. Ask after `convert`."""
        return self._files.tree_of(path)

    @cached_property
    def _drafts(self) -> dict[int, Draft]:
        builds = Builds(self._files, self._objects)
        kustomizations = [
            Kustomization(path, self._files.places(documents)[0])
            for path, documents in self._paths.items()
            if path.name in KUSTOMIZATION_NAMES and documents
        ]
        for each in kustomizations:
            if (each.root / "kind").text != "Component":
                builds.build(each)
        # What is left are components. One that lists others goes first, so that it includes them.
        for each in sorted(kustomizations, key=lambda each: not (each.root / "components").value):
            if real(each.path.parent) not in builds.included:
                builds.build(each, unseen="no kustomization of this run uses the component")
        builds.convert()
        for folder, (kustomization, resources) in builds.finished.items():
            if folder not in builds.included:
                report_overrides(resources, kustomization.root, self._run)
                report_classes(resources, kustomization.root, self._objects)
        for draft in self._files.drafts.values():
            draft.finish()
        self._report_outside_files()
        self._report_outside_kustomizations()
        return self._files.drafts

    def _report_outside_files(self) -> None:
        # A file is read before those that it names, so going backwards carries each report up.
        for path, (documents, entries) in reversed(self._files.outside.items()):
            if any(map(self._must_change, documents)):
                for entry in entries:
                    problem = f"{quote(entry.text)} must be converted too, but is not in this run"
                    fix = f"add {quote(os.path.relpath(self._to_add(path)))} to the command"
                    entry.report(Outcome.BY_HAND, f"{problem}; {fix}")

    def _to_add(self, path: Path) -> Path:
        return path.parent if path.name.startswith("kustomization.") else path

    def _must_change(self, document: Document) -> bool:
        if draft := self._files.drafts.get(id(document)):
            return draft.is_edited or any(each.outcome.holds_file_back for each in draft.problems)
        objects = (manifest.value for manifest in document.manifests())
        return not all(same(obj, self._objects.convert(obj)) for obj in objects)

    def _report_outside_kustomizations(self) -> None:
        told: set[Path] = set()
        for path, documents in self._paths.items():
            converted = [each for each in documents if self._run.table_for(each.value)]
            if not converted or path.parent in told or not path.is_file():
                continue
            told.add(path.parent)
            beside = kustomization_in(path.parent)
            if (
                beside
                and not self._files.is_in_run(beside)
                and real(beside) not in self._files.outside
            ):
                problem = f"{quote(beside.as_posix())} is not in this run"
                message = f"{problem}, so its patches are not converted; add it to the command"
                self._files.places(converted)[0].report(Outcome.WARNING, message)
