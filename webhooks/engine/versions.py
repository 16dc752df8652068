"""Rules know a kind's new version alone: old requests go up, and their answers come back down."""

from collections.abc import Iterator
from dataclasses import replace

from keelhook.conversion import Table, is_note
from keelhook.objects.fields import ANNOTATIONS, Field, map_at
from keelhook.objects.paths import Json
from keelhook.webhooks.model.faults import Fault, Reason
from keelhook.webhooks.model.rule import Request
from keelhook.webhooks.model.verdict import Finding


def to_new_version(request: Request, table: Table) -> Request:
    def up(obj: Json) -> Json:
        typed = {**obj, "apiVersion": table.old_api_version, "kind": request.kind}
        return table.convert(typed, table.new_api_version).object

    return replace(
        request,
        version=table.new_version,
        written_version=request.written_version or table.old_version,
        object=up(request.object),
        old=None if request.old is None else up(request.old),
    )


def in_old_names(findings: list[Finding], table: Table) -> list[Finding]:
    return [
        replace(finding, field=Field.of(path))
        for finding in findings
        for path in [table.rename_path(finding.field.path, table.old_api_version)]
    ]


def to_old_version(mutated: Json, original: Json, table: Table) -> Json:
    """The mutated object in the old version, with just the notes that the original came with."""
    typed = {**mutated, "apiVersion": table.new_api_version}
    lowered = table.convert(typed, table.old_api_version, notes=False).object
    had = map_at(ANNOTATIONS, original)
    notes = {key: text for key, text in had.items() if is_note(key)}
    if not notes:
        return lowered
    annotations = {**map_at(ANNOTATIONS, lowered), **notes}
    return {**lowered, "metadata": {**lowered.get("metadata", {}), "annotations": annotations}}


def fields_of_the_other_version(request: Request, table: Table) -> Iterator[Fault]:
    for path, replacement in table.foreign_fields(request.object):
        fix = "remove it, or use the other apiVersion"
        if replacement is not None:
            beside = replacement[:-1] == path[:-1]
            fix = f'use "{Field.of(replacement[-1:] if beside else replacement)}"'
        message = f"{request.version} has no such field, and the API server would drop it; {fix}"
        yield Fault(Field.of(path), message, Reason.FORBIDDEN, value=True)
