"""Reads the inputs of `check`, and says what is wrong with those that hold nothing to judge."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from keelhook.objects.documents.document import Document, is_manifest
from keelhook.objects.documents.reader import ReadError, Source, read_source
from keelhook.objects.documents.sources import Input, chart_of
from keelhook.objects.fields import API_VERSION, KIND, text_at
from keelhook.objects.kinds import split_api_version
from keelhook.tools.check import encrypted
from keelhook.tools.check.places import place_in
from keelhook.tools.files import sops
from keelhook.tools.report.model import (
    CHART_TEMPLATES,
    ENCRYPTED,
    NO_MANIFEST,
    UNREADABLE,
    UNSET_VARIABLE,
    Place,
    ReportedFinding,
)
from keelhook.webhooks.engine.types import KnownKinds
from keelhook.webhooks.model.verdict import Severity

if TYPE_CHECKING:
    from keelhook.tools.files.envsubst import FilledSource


class Manifest(NamedTuple):
    """One object to judge."""

    file: str
    document: Document
    #: It is a patch, or a patch may still add to it.
    is_fragment: bool = False
    is_encrypted: bool = False

    @property
    def is_fact(self) -> bool:
        """A fragment is no fact: an identity's patch would seem to admit nobody."""
        return is_manifest(self.document.value) and not (self.is_fragment or self.document.has_gaps)


@dataclass
class ManifestReader:
    kinds: KnownKinds
    #: Where it adds what it finds.
    problems: list[ReportedFinding]
    envsubst: bool = False
    allow_empty: bool = False
    _empty: list[str] = field(default_factory=list)
    _charts: dict[Path, None] = field(default_factory=dict)

    def read(self, given: Input, *, as_fragments: bool) -> list[Manifest]:
        source = filled = None
        try:
            source = given.read()
            if "{{" in source.text and (chart := chart_of(given.path)):
                self._charts[chart] = None
                return []
            if self.envsubst:
                source = filled = _filled(source)
            documents = read_source(source)
        except ReadError as error:
            if source and given.is_for_another_tool(source, allow_empty=self.allow_empty):
                return []
            place = Place(given.name, error.line, error.column)
            # A Secret's lines must not reach a CI log, even where they cannot be parsed.
            if source and not source.lines_with_secrets:
                place = place_in(given.name, source, error.line, error.column)
            self._unreadable(error, place)
            return []
        parts = (part for document in documents for part in document.parts())
        found = [part for part in parts if self._is_meant_as_manifest(part.value)]
        if found and filled:
            self.problems += _variable_problems(given.name, filled)
        if not found and given.named and not self.allow_empty:
            self._empty.append(given.name)
        manifests = (self.manifest(given.name, each, is_fragment=as_fragments) for each in found)
        return [*filter(None, manifests)]

    def fill_build(self, file: str, documents: list[Document]) -> list[Document]:
        """Variables are filled after the build, as Flux and clusterctl do it."""
        if not (self.envsubst and documents):
            return documents
        try:
            source = _filled(documents[0].source)
            # The lines of the output are in no file.
            self.problems += _variable_problems(file, source, with_lines=False)
            return read_source(source)
        except ReadError as error:
            self._unreadable(error, Place(file))
            return []

    def manifest(self, file: str, document: Document, *, is_fragment: bool) -> Manifest | None:
        if not sops.is_encrypted(document):
            return Manifest(file, document, is_fragment)
        if not sops.hides_its_kind(document):
            return Manifest(file, encrypted.as_decrypted(document), is_fragment, is_encrypted=True)
        why = "this is encrypted, kind and all; pipe the output of `sops decrypt` in"
        self.problems.append(ReportedFinding.unchecked(ENCRYPTED, why, Place(file)))
        return None

    def finish(self, paths: Sequence[Path], *, found_any: bool) -> None:
        """Adds what can be said only when all is read."""
        for chart in self._charts:
            # With a leading ./, a folder cannot be taken for an option or a repository's chart.
            path = chart.as_posix() if chart.is_absolute() else f"./{chart.as_posix()}"
            command = f"helm template {shlex.quote(path.removesuffix('/.'))} | keelhook check -"
            why = f"this Helm chart's templates are not YAML yet; run `{command}`"
            place = Place((chart / "Chart.yaml").as_posix())
            self.problems.append(ReportedFinding.unchecked(CHART_TEMPLATES, why, place))
        if not (found_any or self.problems or self.allow_empty):
            self._empty += (path.as_posix() for path in paths if path.is_dir())
        # With nothing at all to judge, the likely cause is a failed `kustomize build |`, or a
        # submodule that is not checked out.
        severity = Severity.WARN if found_any else Severity.ERROR
        message = "holds no manifest: no document has an apiVersion and a kind"
        self.problems += (
            ReportedFinding(NO_MANIFEST, severity, message, place=Place(name))
            for name in self._empty
        )

    def _is_meant_as_manifest(self, value: Any) -> bool:
        """Also true for an object of ours that lacks its apiVersion or its kind."""
        if is_manifest(value):
            return True
        # References, Helm values and kustomize's field specs name kinds too.
        has_body = isinstance(value, dict) and ("metadata" in value or "spec" in value)
        return has_body and (
            self.kinds.named(text_at(KIND, value)) is not None
            or split_api_version(text_at(API_VERSION, value))[0] in self.kinds.groups
        )

    def _unreadable(self, error: ReadError, place: Place) -> None:
        self.problems.append(
            ReportedFinding(UNREADABLE, Severity.ERROR, error.message, place=place)
        )


def _filled(source: Source) -> FilledSource:
    from keelhook.tools.files.envsubst import fill

    return fill(source, os.environ)


def _variable_problems(
    file: str, source: FilledSource, *, with_lines: bool = True
) -> Iterator[ReportedFinding]:
    if error := source.unparsable_variable():
        place = Place(file, error.line, error.column) if with_lines else Place(file)
        yield ReportedFinding(UNREADABLE, Severity.ERROR, error.message, place=place)
    for name, offset in source.unset.items():
        message = f"${{{name}}} is not set, so no value that holds it is judged; export it"
        place = Place(file, *source.original.position(offset)) if with_lines else Place(file)
        yield ReportedFinding(UNSET_VARIABLE, Severity.WARN, message, place=place)
