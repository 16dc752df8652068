"""Finds what must change in a document: objects, references to them, and patches."""

import functools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from keelhook.conversion import Registry, Table
from keelhook.objects.documents.document import Document, FieldPath
from keelhook.objects.fields import Field
from keelhook.objects.paths import Json, items_at
from keelhook.objects.variables import holds_variable
from keelhook.tools.kustomize.kustomizations import KUSTOMIZATION_NAMES
from keelhook.tools.migrate.classes import ClassPatches
from keelhook.tools.migrate.dependents import convert_with_dependents
from keelhook.tools.migrate.kustomize import KustomizeTrees
from keelhook.tools.migrate.migration import Migration, Outcome
from keelhook.tools.migrate.objects import as_written, convert_object
from keelhook.tools.migrate.overrides import Overrides
from keelhook.webhooks.engine import Engine
from keelhook.webhooks.model.wording import quote

#: An object has one of these, and a reference has none.
_BODY = frozenset({"metadata", "spec", "status"})
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


class Migrator:
    """Converts the documents of one run."""

    def __init__(
        self,
        target: str,
        everything: Iterable[Document],
        partial: bool = False,
        *,
        registry: Registry,
        engine: Engine | None = None,
        files: Mapping[Path, Sequence[Document]] | None = None,
        folders: Sequence[Path] = (),
        patches: bool = False,
    ) -> None:
        """`everything` holds all documents of the run, and `files` says where they are.

        `folders` are those with a kustomization.
        """
        tables = registry.towards(target.rpartition("/")[2])
        self._run = run = Migration(target, partial, registry=tables, is_patch=patches)
        self._engine, self._every_table = engine, registry
        #: By kind alone, for what names no version that a table has.
        self._tables: dict[str, list[Table]] = {}
        for table in run.registry:
            self._tables.setdefault(table.kind, []).append(table)
        self._kind_names = re.compile(rf"\b(?:{'|'.join(self._tables)})\b")
        documents = list(everything)
        self._file_names = {id(it[0].source): at.name for at, it in (files or {}).items() if it}
        self._trees = KustomizeTrees(run, documents, files or {}, folders, self._convert_value)
        self._overrides = Overrides(documents, files or {})
        self._classes = ClassPatches(documents, self._convert_value, files)

    @property
    def going_up(self) -> bool:
        return self._run.going_up

    def migrate(self, document: Document) -> tuple[Any, Migration]:
        """The document's new value. The old one is not changed."""
        run = self._run
        migration = run.fresh(partial=run.partial or document.has_gaps, is_patch=run.is_patch)
        migration.what_to_set = functools.partial(self._overrides.what_to_set, document)
        value = self._trees.convert(document, migration)
        file = self._file_names.get(id(document.source), "")
        if file in KUSTOMIZATION_NAMES:
            wanted = self._visit(value, (), migration)
        else:
            is_values = "values" in file.casefold() and not any(document.manifests())
            wanted = convert_with_dependents(
                value, migration, self._visit, is_chart_values=is_values
            )
        if document.has_gaps and migration.table_for(document.value):
            message = f"what it adds must suit {migration.version}"
            migration.report(Outcome.WARNING, (), f"a line holds only a ${{VARIABLE}}; {message}")
        return wanted, migration

    def migrate_build(self, documents: Sequence[Document]) -> Iterator[tuple[Any, Migration]]:
        """The objects of one build, converted as if they were all that the run had been given."""
        run = self._run
        alone = Migrator(
            run.target, documents, run.partial, registry=run.registry, engine=self._engine
        )
        return map(alone.migrate, documents)

    def _convert_value(self, value: Any, migration: Migration) -> Any:
        return self._visit(value, (), migration)

    def _visit(self, value: Any, at: FieldPath, migration: Migration) -> Any:
        if isinstance(value, list):
            return [self._visit(item, (*at, index), migration) for index, item in enumerate(value)]
        if isinstance(value, str) and at[-1:] != (_LAST_APPLIED,):
            self._check_text(value, at, migration)
        if not isinstance(value, dict):
            return value
        written, table = value, None
        if isinstance(value.get("kind"), str):
            table = migration.table_for(value)
            value = self._typed(self._classes.convert(value, at, migration), at, migration)
        earlier = len(migration.problems)
        visited = {key: self._visit(child, (*at, key), migration) for key, child in value.items()}
        if table:
            # The children were visited under their new names, which the file does not have yet.
            migration.problems[earlier:] = [
                each._replace(path=at + as_written(table, each.path[len(at) :], written, value))
                for each in migration.problems[earlier:]
            ]
        return visited

    def _typed(self, value: Json, at: FieldPath, migration: Migration) -> Json:
        kind, version = value["kind"], value.get("apiVersion")
        name = kind.removesuffix("List")
        if name not in self._tables:
            self._report_other_way_back(value, at, migration)
            return value
        alike = [each for each in self._tables[name] if str(version).startswith(f"{each.group}/")]
        table = migration.registry.find(version, name) or (alike or self._tables[name])[0]
        is_object = kind == table.kind and not _BODY.isdisjoint(value)
        if version == migration.source_of(table):
            if is_object:
                return convert_object(value, at, migration, self._engine)
            if (version, kind) in migration.pinned:
                return value
            if kind != table.kind:
                value = self._with_untyped_items(table, value, at, migration)
            return {**value, "apiVersion": migration.target_of(table)}
        if version == migration.target_of(table):
            _report_foreign_fields(table, value, at, migration)
        elif holds_variable(version) or alike:
            outcome = Outcome.BY_HAND if is_object or holds_variable(version) else Outcome.WARNING
            versions = ", ".join(sorted(each.old_version for each in alike or [table]))
            known = f"only {versions} and {table.new_version} are converted"
            message = f"{quote(version)} is left as it is; {known}"
            migration.report(outcome, (*at, "apiVersion"), message)
        return value

    def _report_other_way_back(self, value: Json, at: FieldPath, migration: Migration) -> None:
        """For a kind that never had the version which the rest of its API goes back to."""
        table = self._every_table.find(value.get("apiVersion"), value["kind"])
        is_new = table and value["apiVersion"] == table.new_api_version
        if table and is_new and table.old_version < migration.version < table.new_version:
            fix = f"use --to {table.old_version} to take it back"
            message = f"this kind has no {migration.version}; {fix}"
            migration.report(Outcome.WARNING, (*at, "apiVersion"), message)

    def _check_text(self, text: str, at: FieldPath, migration: Migration) -> None:
        kinds = dict.fromkeys(self._kind_names.findall(text) if "/" in text else ())
        for table in (each for kind in kinds for each in self._tables[kind]):
            source = migration.source_of(table)
            if re.search(rf"(?<![\w.]){re.escape(source)}", text):
                message = f"this text names a {table.api_name} kind and {source}"
                migration.report(Outcome.WARNING, at, f"{message}, and is left as it is")
                return

    def _with_untyped_items(
        self, table: Table, value: Json, at: FieldPath, migration: Migration
    ) -> Json:
        """In a list of one kind, kubectl gives that kind to each item that names none."""
        implied = {"apiVersion": value["apiVersion"], "kind": table.kind}
        items = [*items_at(value, "items")]
        for index, item in enumerate(items):
            if isinstance(item, dict) and implied.keys().isdisjoint(item):
                converted = convert_object(
                    item | implied, (*at, "items", index), migration, self._engine
                )
                items[index] = {key: each for key, each in converted.items() if key not in implied}
        return {**value, "items": items} if items else value


def _report_foreign_fields(table: Table, obj: Json, at: FieldPath, migration: Migration) -> None:
    """For an object whose apiVersion was changed, and nothing else."""
    for path, successor in table.foreign_fields(obj):
        fix = f"write {Field.of(successor)} instead" if successor else "remove it"
        message = (
            f"{migration.version} has no such field; {fix}, or convert from the old apiVersion"
        )
        migration.report(Outcome.REFUSED, (*at, *path), message)
