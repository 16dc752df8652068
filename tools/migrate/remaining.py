"""What a run leaves in a deprecated version, counted by kind for its last lines."""

import shlex
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from keelhook.conversion import Registry
from keelhook.objects.documents.document import is_manifest
from keelhook.objects.paths import items_at
from keelhook.webhooks.rules.versions.deprecated import (
    DEPRECATED,
    deprecated_references,
    is_deprecated,
)

_NOT_ASKED = f"these still use {DEPRECATED}; leave --only out to convert them"
_NO_TABLE = (
    f"these still use {DEPRECATED}, and Keelhook cannot convert them; "
    "move each once its provider has a newer version"
)
_REFERRING = f"these still refer to {DEPRECATED} templates; `keelhook check` says where"


class Remaining:
    def __init__(self, known: Registry) -> None:
        """`known` holds every kind that could be converted, whether or not the run does."""
        self._known = known
        self._counts: dict[str, Counter[tuple[str, str]]] = {
            reason: Counter() for reason in (_NOT_ASKED, _REFERRING, _NO_TABLE)
        }
        self._charts: dict[Path, None] = {}

    def count(self, value: Any) -> None:
        """Takes a document's value after conversion."""
        for item in value if isinstance(value, list) else items_at(value, "items"):
            self.count(item)
        if not is_manifest(value) or isinstance(value.get("items"), list):
            return
        kind, api_version = value["kind"], value["apiVersion"]
        if is_deprecated(api_version):
            reason = _NOT_ASKED if self._known.find(api_version, kind) else _NO_TABLE
            self._counts[reason][kind, api_version] += 1
        elif any(deprecated_references(value, self._known)):
            self._counts[_REFERRING][kind, api_version] += 1

    def left_by_choice(self) -> str:
        """Empty unless the run was narrowed, and left objects that it could have converted."""
        return _NOT_ASKED if self._counts[_NOT_ASKED] else ""

    def note_unreadable(self, path: Path) -> None:
        """If the file is a Helm chart's template, the run ends with advice for that chart."""
        charts = (folder.parent for folder in path.parents if folder.name == "templates")
        if chart := next((each for each in charts if (each / "Chart.yaml").is_file()), None):
            self._charts[chart] = None

    def lines(self, options: str) -> Iterator[str]:
        """`options` are those that say what the run converts."""
        for chart in self._charts:
            yield (
                f"{chart.as_posix()}: warning: a Helm chart's templates have to be edited by hand; "
                "this shows the edits, with the name of each template:"
            )
            rendering = f"helm template {shlex.quote(_as_helm_path(chart))}"
            yield f"  {rendering} | keelhook convert {options} --diff -"
        for reason, counts in self._counts.items():
            if counts:
                yield f"warning: {reason}:"
            for (kind, api_version), count in sorted(counts.items()):
                yield f"{count:>7,} {kind} ({api_version})"


def _as_helm_path(chart: Path) -> str:
    """With a leading ./, a folder cannot be taken for an option or a repository's chart."""
    return str(chart) if chart.is_absolute() or not chart.parts else f"./{chart.as_posix()}"
