"""Reports each finding of the builds once, with the builds that have it."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from msgspec import structs

from keelhook.tools.check.places import result_of
from keelhook.tools.check.trees.builds import BuiltObject
from keelhook.tools.check.trees.origins import Origins
from keelhook.tools.report.model import ReportedFinding, Result
from keelhook.webhooks.model.verdict import Verdict
from keelhook.webhooks.model.wording import quote


@dataclass
class _Told:
    """An object, with the findings that it was the first to have."""

    result: Result
    entries: dict[Hashable, ReportedFinding] = field(default_factory=dict)
    #: It has findings that are told of another build's copy of it.
    has_repeats: bool = False


class BuildFindings:
    def __init__(self, origins: Origins) -> None:
        self._origins = origins
        self._objects: dict[Result, _Told] = {}
        self._builds: dict[Hashable, dict[str, None]] = {}

    def add(self, folder: Path, built: BuiltObject, namespace: str, verdict: Verdict) -> None:
        source = self._origins.place_of_object(built, folder)
        result = result_of(built.manifest.document.value, namespace, (), source)
        told = self._objects.setdefault(result, _Told(result))
        for finding in verdict.findings:
            place, *rivals = self._origins.places_of_field(built, folder, finding.field.path)
            entry = ReportedFinding.of(finding, place)
            # Overlays rename and move an object, and the fault is still the same one.
            gist = entry.message.replace(quote(namespace), "").replace(quote(result.name), "")
            # Line 1 also stands for "somewhere in this file", which tells no two objects apart.
            which = source if place.excerpt and not rivals else result
            key = which, place, entry.rule, entry.severity, entry.field, gist
            if key not in self._builds:
                told.entries[key] = entry
            elif key not in told.entries:
                told.has_repeats = True
                told.result = replace(
                    told.result, also_refused=told.result.also_refused or finding.refuses
                )
            self._builds.setdefault(key, {})[folder.as_posix()] = None

    def results(self) -> Iterator[Result]:
        for told in self._objects.values():
            entries = [
                structs.replace(entry, builds=tuple(self._builds[key]))
                for key, entry in told.entries.items()
            ]
            if entries or not told.has_repeats:
                yield replace(told.result, entries=tuple(entries))
