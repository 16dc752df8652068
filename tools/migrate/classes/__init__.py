"""Makes the patches of a ClusterClass follow the templates that they apply to."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path as FilePath
from typing import Any

from keelhook.conversion.field_tree import find
from keelhook.objects.documents.document import Document
from keelhook.objects.fields import NAME, text_at
from keelhook.objects.paths import Json, Path, items_at, key_of, value_at, walk, with_value
from keelhook.objects.variables import holds_variable
from keelhook.tools.migrate.classes.assembly import Assembly
from keelhook.tools.migrate.classes.patches import (
    Attempt,
    FindTemplates,
    definitions_of,
    report_extensions,
)
from keelhook.tools.migrate.classes.slots import Templates, slots_of
from keelhook.tools.migrate.classes.templates import rewrite_template
from keelhook.tools.migrate.classes.variables import (
    ClusterValues,
    cluster_values_by_class,
    without_ip_family,
)
from keelhook.tools.migrate.migration import Migration, Outcome

_LEFT = "this patch is left as it is"


class ClassPatches:
    def __init__(
        self,
        documents: Sequence[Document],
        convert_references: Callable[[Any, Migration], Any],
        files: Mapping[FilePath, Sequence[Document]] | None = None,
    ) -> None:
        """`documents` are all those of the run."""
        self._documents = documents
        self._templates = Templates(documents, files or {})
        self._convert_references = convert_references

    def convert(self, obj: Json, at: Path, migration: Migration) -> Json:
        """Takes any object as it was written, before its own fields and references change."""
        if obj["kind"] != "ClusterClass" or "cluster.x-k8s.io/" not in str(obj.get("apiVersion")):
            return obj
        find_templates = partial(self._find_templates, obj, migration)
        for path, text in walk(obj):
            if path[-2:] == ("valueFrom", "template") and isinstance(text, str):
                edited = rewrite_template(text, migration, self._convert_references)
                obj = with_value(obj, path, edited or text)
        if migration.going_up:
            obj = without_ip_family(obj, at, migration)
        clusters = self._clusters.get(text_at(NAME, obj), {})
        attempt = _pin_until_all_converts(obj, at, migration, find_templates, clusters)
        report_extensions(obj, at, migration)
        return _with_converted_patches(obj, at, migration, attempt)

    @cached_property
    def _clusters(self) -> dict[str, ClusterValues]:
        return cluster_values_by_class(self._documents)

    def _find_templates(self, obj: Json, migration: Migration, kind: str, name: str) -> list[Json]:
        return self._templates.candidates(migration.as_written or obj, kind, name)


def _pin_until_all_converts(
    obj: Json,
    at: Path,
    migration: Migration,
    find_templates: FindTemplates,
    clusters: ClusterValues,
) -> Attempt:
    """A kind with an operation that needs a person keeps its version throughout the class.

    The API server then converts the template back for the patches, so the class still works.
    """
    sources = [(migration.source_of(table), table.kind) for table in migration.registry]
    pinned = _kinds_of_unknown_version(obj) & {kind for _, kind in sources}
    while True:
        migration.pinned.update(each for each in sources if each[1] in pinned)
        attempt = Attempt(obj, migration, find_templates, clusters, pinned)
        attempt.run()
        if not attempt.failures:
            return attempt
        for kind, failures in attempt.failures.items():
            pinned.add(kind)
            selector = value_at(obj, (*next(iter(failures))[:5], "selector"))
            version = selector["apiVersion"].partition("/")[2]
            meanwhile = f"Until then, the class reads each {kind} as {version}"
            for path, why in failures.items():
                migration.report(Outcome.BY_HAND, (*at, *path), f"{_LEFT}: {why}. {meanwhile}")


def _kinds_of_unknown_version(obj: Json) -> set[str]:
    """A selector must name its reference's version. The caller reports each such ${VARIABLE}."""
    selectors = find(obj, ("spec", "patches", "*", "definitions", "*", "selector"))
    typed = [*(each for _, each in selectors), *(value_at(obj, it.path) for it in slots_of(obj))]
    return {
        key_of(each, "kind") for each in typed if holds_variable(value_at(each, ("apiVersion",)))
    }


def _with_converted_patches(obj: Json, at: Path, migration: Migration, attempt: Attempt) -> Json:
    definitions = list(definitions_of(obj, migration))
    for outcome, path, message in dict.fromkeys(attempt.warnings):
        migration.report(outcome, (*at, *path), message)
    # Another class in the same List may have pinned the kind, so this is not left to the caller.
    for slot in slots_of(obj):
        table = migration.table_for(value_at(obj, slot.path))
        if table and slot.kind not in attempt.pinned:
            obj = with_value(obj, (*slot.path, "apiVersion"), migration.target_of(table))
    if not attempt.variants:
        return obj
    targets = {it.table.kind: migration.target_of(it.table) for it in definitions}
    assembly = Assembly(attempt.variants, attempt.new_conditions, attempt.moves, targets)
    patches = assembly.patches(items_at(obj, "spec", "patches"))
    migration.moves.update({(*at, *old): (*at, *new) for old, new in assembly.moves.items()})
    spec = {**obj["spec"], "patches": patches}
    return {**obj, "spec": {key: each for key, each in spec.items() if patches or key != "patches"}}
