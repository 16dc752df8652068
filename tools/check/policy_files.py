"""Reads what `--policies` names: policies, bindings, and the objects that they refer to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from keelhook.objects.documents.document import Document, is_manifest
from keelhook.objects.documents.sources import find_inputs
from keelhook.objects.errors import UserError
from keelhook.objects.fields import API_VERSION, KIND, NAME, SPEC, Field, text_at
from keelhook.objects.paths import Json
from keelhook.tools.check.policies.definitions import (
    BINDING,
    GROUP,
    POLICY,
    Binding,
    Policy,
    definition_faults,
)
from keelhook.tools.report.model import Place
from keelhook.webhooks.model.faults import Fault
from keelhook.webhooks.model.views import UnreadableView, read_view
from keelhook.webhooks.model.wording import quote

_Spec = TypeVar("_Spec", Policy, Binding)
_API_VERSIONS = (f"{GROUP}/v1", f"{GROUP}/v1beta1")


@dataclass
class PolicyFiles:
    #: Both by name.
    policies: dict[str, Policy] = field(default_factory=dict)
    bindings: dict[str, Binding] = field(default_factory=dict)
    #: By kind and name.
    places: dict[tuple[str, str], Place] = field(default_factory=dict)
    #: Params and Namespaces.
    others: list[Json] = field(default_factory=list)

    def add(self, file: str, document: Document) -> None:
        obj = document.value
        kind = text_at(KIND, obj)
        if kind == POLICY:
            self._define(self.policies, Policy, file, document)
        elif kind == BINDING:
            self._define(self.bindings, Binding, file, document)
        elif is_manifest(obj):
            self.others.append(obj)

    def _define(
        self, known: dict[str, _Spec], spec_type: type[_Spec], file: str, document: Document
    ) -> None:
        kind, name = document.value["kind"], text_at(NAME, document.value)

        def refusal(fault: Fault) -> UserError:
            place = Place(file, *document.locate(fault.field.path))
            return UserError(f"{place}: {kind} {quote(name)}: {fault.field}: {fault.message}")

        if fault := next(_envelope_faults(document), None):
            raise refusal(fault)
        try:
            spec, faults = read_view(spec_type, document.value.get("spec"))
            faults += definition_faults(spec)
        except UnreadableView as error:
            faults = error.faults
        if faults:
            raise refusal(Fault(SPEC / faults[0].field, faults[0].message))
        if known.setdefault(name, spec) != spec:
            raise refusal(Fault(NAME, f"{self.places[kind, name]} defines it otherwise; keep one"))
        self.places[kind, name] = Place(file, *document.locate(()))


def _envelope_faults(document: Document) -> Iterator[Fault]:
    if document.value.get("apiVersion") not in _API_VERSIONS:
        yield Fault(API_VERSION, f"use {quote(_API_VERSIONS[0])}")
    if not text_at(NAME, document.value):
        yield Fault(NAME, "is missing; add it")
    if document.has_gaps:
        yield Fault(SPEC, "a line holds only a ${VARIABLE}; fill it in first")
    for key in document.repeated_keys:
        message = f"repeats the key on line {key.earlier_line}, whose value is lost; keep one"
        yield Fault(Field.of(key.path), message)


def read_policy_files(paths: Sequence[Path]) -> PolicyFiles:
    """Raises UserError, since a policy that is passed over would let everything through."""
    files = PolicyFiles()
    for given in find_inputs(paths):
        for part in (part for document in given.documents() for part in document.parts()):
            files.add(given.name, part)
    if paths and not files.places:
        names = ", ".join(map(str, paths))
        raise UserError(f"--policies {names}: there is no {POLICY} or binding in it")
    return files
