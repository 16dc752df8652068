"""Other settings that name a kind's field: `configurations`, the fields of `labels`, and `vars`."""

from keelhook.conversion import Table
from keelhook.objects.paths import Names, walk
from keelhook.tools.migrate.kustomize import field_paths
from keelhook.tools.migrate.kustomize.drafts import DraftField
from keelhook.tools.migrate.kustomize.objects import ObjectConverter
from keelhook.tools.migrate.kustomize.resources import Selector


def convert_field_specs(place: DraftField, objects: ObjectConverter) -> None:
    """Every mapping below `place` that has a `kind`, a `version` or a `path`."""
    for at, value in walk(place.value):
        if isinstance(value, dict) and ("path" in value or "version" in value):
            spec = DraftField(place.draft, (*place.path, *at))
            selector = Selector.of(value)._replace(is_literal=True)
            tables = objects.tables_for(selector)
            _convert_version(spec, selector, tables, objects)
            _convert_path(spec / "path", selector, tables, objects)


def convert_variable(variable: DraftField, objects: ObjectConverter) -> None:
    reference, run = variable / "objref", objects.run
    selector = Selector.of(reference.value)._replace(is_literal=True)
    if table := run.table_for(reference.value):
        (reference / "apiVersion").set(run.target_of(table))
    tables = [table] if table else objects.tables_for(selector) if selector.version else []
    _convert_version(reference, selector, tables, objects)
    for field in (variable / "fieldref" / key for key in ("fieldpath", "fieldPath")):
        steps = field_paths.split(field.text)
        for each in tables:
            if (new := field_paths.renamed(steps, each, run.target_of(each))) != steps:
                field.set(field_paths.join(new))


def _convert_version(
    spec: DraftField, selector: Selector, tables: list[Table], objects: ObjectConverter
) -> None:
    if selector.version and selector.kind and tables:
        (spec / "version").set(objects.run.version)


def _convert_path(
    field: DraftField, selector: Selector, tables: list[Table], objects: ObjectConverter
) -> None:
    steps = tuple(field.text.split("/"))
    for table in tables if selector.kind else ():
        if (new := _renamed(steps, table, objects.run.target_of(table))) != steps:
            field.set("/".join(new))


def _renamed(steps: Names, table: Table, api_version: str) -> Names:
    """A field spec passes through lists without a step for their items."""
    names = tuple(step.removesuffix("[]") for step in steps)
    patterns = (difference.path for difference in table.differences(api_version))
    lists = {
        tuple(name for name in pattern[:depth] if name != "*")
        for pattern in patterns
        for depth, step in enumerate(pattern)
        if step == "*"
    }
    path: list[str | int] = []
    for depth, name in enumerate(names, start=1):
        path += [name, 0] if names[:depth] in lists else [name]
    new = tuple(
        part for part in table.rename_path(tuple(path), api_version) if isinstance(part, str)
    )
    return steps if new == names else tuple(f"{it}[]" if f"{it}[]" in steps else it for it in new)
