"""The CEL by which the API server keeps from Keelhook the writes that it would leave alone.

A condition that errs refuses the write. So each holds for an object with missing or mistyped
parts, and loops only over what it has first measured: the API server limits a condition's cost.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from keelhook.conversion import metal3, notes
from keelhook.objects.fields import ROOT, Field
from keelhook.objects.kinds import Kind
from keelhook.webhooks.model.inputs import INCIDENTAL_METADATA

#: With more annotations or finalizers, a write that changes some is sent without a closer look.
MOST_ANNOTATIONS = 1_000
MOST_FINALIZERS = 500

OLD_CLIENT = f"request.requestKind.version == '{metal3.API.old_version}'"

_PLAIN_NAME = re.compile(r"(?!(?:in|true|false|null)$)[A-Za-z]\w*", re.ASCII)
_RESOURCE = (
    "request.resource.resource + '.' + request.resource.group"
    " + (has(request.subResource) ? '/' + request.subResource : '')"
)
_ONLY_REMOVES_FINALIZERS = f"""
request.operation == 'UPDATE' && has(oldObject.metadata.finalizers)
&& (!has(object.metadata.finalizers)
  || (size(object.metadata.finalizers) < size(oldObject.metadata.finalizers)
    && size(object.metadata.finalizers) <= {MOST_FINALIZERS}
    && size(oldObject.metadata.finalizers) <= {2 * MOST_FINALIZERS}
    && object.metadata.finalizers.all(f, f in oldObject.metadata.finalizers)))
&& size(object) == size(oldObject)
&& object.all(k, k == 'metadata' || (k in oldObject && object[k] == oldObject[k]))
&& [object.metadata, oldObject.metadata].all(side, side.all(k,
  k in {[*INCIDENTAL_METADATA]}
  || (k in object.metadata && k in oldObject.metadata
    && object.metadata[k] == oldObject.metadata[k])))
"""
_CHANGES_A_NOTE = f"""
object.metadata.?annotations != oldObject.metadata.?annotations
&& [object, oldObject].exists(side, has(side.metadata.annotations)
  && (size(side.metadata.annotations) > {MOST_ANNOTATIONS}
    || side.metadata.annotations.exists(k,
      (k.startsWith('{notes.PREFIX}') || k == '{notes.UPSTREAM}')
      && object.metadata.?annotations[?k] != oldObject.metadata.?annotations[?k])))
"""


def _on_one_line(cel: str) -> str:
    return " ".join(cel.split())


MORE_THAN_REMOVING_FINALIZERS = f"!({_on_one_line(_ONLY_REMOVES_FINALIZERS)})"


class Write(NamedTuple):
    kind: Kind
    subresource: str
    operation: str


class Concern(NamedTuple):
    """Why a write may matter to some rules or mutators. Any one reason is enough."""

    #: The write changes one of these. ROOT stands for every write.
    fields: frozenset[Field] = frozenset()
    #: The write meets one of these CEL conditions.
    conditions: frozenset[str] = frozenset()
    #: The write changes a note, from which conversion may restore one of the fields.
    notes: bool = False

    def joined(self, other: "Concern") -> "Concern":
        return Concern(
            self.fields | other.fields,
            self.conditions | other.conditions,
            self.notes or other.notes,
        )

    def of_old_clients(self) -> "Concern":
        changes = "true" if ROOT in self.fields else _any_of(_reasons(self._replace(notes=False)))
        return Concern(conditions=frozenset([f"{OLD_CLIENT} && ({changes})"]), notes=self.notes)


EVERY_WRITE = Concern(frozenset([ROOT]))


def matters(concerns: Mapping[Write, Concern]) -> str:
    """One condition for all of a webhook's writes, or "" if each of them matters."""
    alike: defaultdict[str, defaultdict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for (kind, subresource, operation), concern in concerns.items():
        if ROOT not in concern.fields:
            resource = f"{kind.plural}.{kind.group}/{subresource}".removesuffix("/")
            alike[operation][_any_of(_reasons(concern))].append(resource)
    return " && ".join(
        f"(request.operation != '{operation}' || [{_RESOURCE}].all(resource, {_each(reasons)}))"
        for operation, reasons in sorted(alike.items())
    )


def _each(resources_by_reason: Mapping[str, list[str]]) -> str:
    groups = sorted((sorted(names), reason) for reason, names in resources_by_reason.items())
    return " && ".join(f"(!(resource in {names}) || {reason})" for names, reason in groups)


def _any_of(reasons: Iterable[str]) -> str:
    return " || ".join(reasons) or "false"


def _reasons(concern: Concern) -> Iterator[str]:
    # A list is compared whole, since its items may move.
    paths = {_up_to_a_list(field) for field in concern.fields}
    yield from _changes_below((), paths)
    conditions = [*sorted(concern.conditions), *[_CHANGES_A_NOTE] * concern.notes]
    yield from (f"({_on_one_line(cel)})" for cel in conditions)


def _up_to_a_list(field: Field) -> tuple[str, ...]:
    path = field.path
    end = next((depth for depth, part in enumerate(path) if isinstance(part, int)), len(path))
    return tuple(map(str, path[:end]))


def _changes_below(parent: tuple[str, ...], paths: set[tuple[str, ...]]) -> Iterator[str]:
    for name in sorted({path[len(parent)] for path in paths}):
        here = (*parent, name)
        select = "".join(map(_select, here))
        differs = f"object{select} != oldObject{select}"
        if here in paths:
            yield differs
            continue
        within = [*_changes_below(here, {path for path in paths if path[: len(here)] == here})]
        if here[0] == "metadata":  # The API server has checked its types.
            yield from within
        else:
            # Selecting from a list is an error, which `||` drops only beside a true operand.
            mistyped = f"[object, oldObject].exists(o, type(o{select}.orValue({{}})) != map)"
            yield f"({differs} && ({_any_of([mistyped, *within])}))"


def _select(name: str) -> str:
    return f".?{name}" if _PLAIN_NAME.fullmatch(name) else f"[?{json.dumps(name)}]"
