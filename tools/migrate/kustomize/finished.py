"""Checks of a finished build, for conversions that depend on two objects, which it may change."""

from dataclasses import replace

from keelhook.objects.fields import Field
from keelhook.objects.paths import with_value
from keelhook.tools.migrate.kustomize import operations
from keelhook.tools.migrate.kustomize.drafts import Place
from keelhook.tools.migrate.kustomize.objects import ObjectConverter, as_json, describe
from keelhook.tools.migrate.kustomize.resources import Resources
from keelhook.tools.migrate.migration import Migration, Outcome
from keelhook.tools.migrate.overrides import Overrides

_NAME = ("metadata", "name")


def report_overrides(resources: Resources, root: Place, run: Migration) -> None:
    if not any(resource.is_changed for resource in resources):
        return
    built = [replace(resource.origin, value=resource.value) for resource in resources]
    # Kustomize renames references only at the very end, so they still hold the first names.
    linked = [
        replace(each.origin, value=with_value(each.value, _NAME, each.identities[0].name))
        for each in resources
    ]
    by_last_name, by_first_name = Overrides(built, {}), Overrides(linked, {})
    for last, first in zip(built, linked, strict=True):
        if not (table := run.table_for(last.value)):
            continue
        for path, _, message, setting in table.convert(last.value, run.target_of(table)).remarks:
            fix = setting and by_last_name.what_to_set(last, last.value, setting)
            if setting and fix and setting.path != _NAME:
                fix = by_first_name.what_to_set(first, first.value, setting)
            if fix:
                where = f"in {describe(last.value)} as it is built here, {Field.of(path)}"
                root.report(Outcome.LOST, f"{where}: {message}; {fix}")


def report_classes(resources: Resources, root: Place, objects: ObjectConverter) -> None:
    """A class's patches were converted for its templates as they are written."""
    parts = [
        each for each in resources if each.value["kind"].endswith(("Template", "ClusterClass"))
    ]
    if all(each.value.get("spec") is each.as_written.get("spec") for each in parts):
        return
    templates = {(it.value["kind"], name): it.value for it in parts for name, _ in it.identities}
    for part in parts:
        if part.value["kind"] == "ClusterClass":
            obj = objects.derive(part.value, part.as_written)
            wanted = objects.convert_class(obj, templates)
            if edit := list(operations.between(objects.convert(obj), wanted)):
                problem = (
                    f"the templates, as they are built here, need other patches in {describe(obj)}"
                )
                fix = f"convert with --force, and add this JSON patch for it: {as_json(edit)}"
                root.report(Outcome.BY_HAND, f"{problem}; {fix}")
