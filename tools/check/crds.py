"""The CRDs that `check` holds manifests against, from files or from a cluster."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from keelhook.objects.documents.sources import load_objects
from keelhook.objects.errors import UserError
from keelhook.objects.fields import API_VERSION, KIND, NAME, ROOT, SPEC, Field, map_at, text_at
from keelhook.objects.kinds import Kind
from keelhook.objects.paths import Json
from keelhook.tools.check.groups import is_custom_group, seems_a_provider_kind
from keelhook.tools.check.schema.openapi import ROOT_SCHEMA, Faults, Schema
from keelhook.tools.check.stored import refusal_as_failed_read
from keelhook.tools.check.unchecked import CouldNotRun
from keelhook.webhooks.model.cluster import ReadFailed
from keelhook.webhooks.model.faults import Fault, NotChecked, Reason
from keelhook.webhooks.model.rule import Request
from keelhook.webhooks.model.shape import SCHEMA
from keelhook.webhooks.model.verdict import Finding, Severity
from keelhook.webhooks.model.wording import either, nearest, quote

if TYPE_CHECKING:
    from keelhook.app.cluster.client import Client


class Crds:
    def __init__(
        self,
        given: Iterable[Json],
        client: Client | None = None,
        *,
        applied: Iterable[Json] = (),
        real_kinds: Iterable[tuple[str, str]] = (),
    ) -> None:
        """A `given` CRD wins over one among the `applied` objects, and both over the cluster's.

        `real_kinds`, by group and name, are no misspellings, even if the files lack their CRDs.
        """
        self._given = {_key(crd): crd for crd in (*filter(_is_whole_crd, applied), *given)}
        self._live = _LiveCrds(client) if client else None
        self._real = set(real_kinds)
        self._not_run: set[str] = set()
        self._schemas: dict[tuple[str, str, str], Schema | Fault | NotChecked | None] = {}

    @property
    def given(self) -> list[Json]:
        return [*self._given.values()]

    def faults(self, request: Request, obj: Json) -> Faults | None:
        """What the API server would refuse in `obj`, or None where the kind has no CRD."""
        found = self._schema(request)
        if isinstance(found, Schema):
            faults = found.faults(obj, request.old, partial=request.partial)
            self._not_run.update(each.why for _, each in faults if isinstance(each, CouldNotRun))
            return faults
        return None if found is None else [(SCHEMA.id, found)]

    def could_not_run(self, finding: Finding) -> bool:
        """Whether this "not checked" stands for a CRD or a CEL rule that cannot be run."""
        why = finding.message.removeprefix("not checked: ")
        return finding.severity is Severity.NOT_CHECKED and why in self._not_run

    def as_stored(self, request: Request, obj: Json) -> Json:
        found = self._schema(request)
        return found.as_stored(obj, request.old) if isinstance(found, Schema) else obj

    def decide(self, request: Request) -> bool:
        """Whether these CRDs give a verdict on objects of this kind and version."""
        return isinstance(self._schema(request), Schema | Fault)

    def definition(self, group: str, kind: str) -> Json | None:
        """The kind's CRD. Raises ReadFailed."""
        crd = self._given.get((group, kind))
        return self._live.find(group, kind) if crd is None and self._live else crd

    def served_versions(self, group: str, kind: str) -> Sequence[str]:
        """Empty where that is not known. A cluster tells even those who may not read CRDs."""
        if crd := self._given.get((group, kind)):
            return [*_served(crd)]
        try:
            found = self._live.kinds(group).get(kind) if self._live else None
        except ReadFailed:
            return ()
        return found.versions if found else ()

    def _schema(self, request: Request) -> Schema | Fault | NotChecked | None:
        key = (request.group, request.kind, request.version)
        if key not in self._schemas:
            self._schemas[key] = self._find_schema(*key)
        return self._schemas[key]

    def _find_schema(
        self, group: str, kind: str, version: str
    ) -> Schema | Fault | NotChecked | None:
        try:
            crd = self.definition(group, kind)
            if crd is None:
                return self._unknown_kind(group, kind)
        except ReadFailed as error:
            self._not_run.add(why := f"its CRD cannot be read: {error}")
            return NotChecked(ROOT, why)
        served = _served(crd)
        if version not in served:
            fix = f"use {either(served)}" if served else "its CRD serves no version"
            message = f"{quote(version)} is not served; {fix}"
            return Fault(API_VERSION, message, Reason.NOT_SUPPORTED)
        namespaced = text_at(Field.at("spec.scope"), crd) != "Cluster"
        return Schema(text_at(NAME, crd), served[version], namespaced=namespaced)

    def _unknown_kind(self, group: str, kind: str) -> Fault | None:
        known = {name for its_group, name in self._given if its_group == group}
        served = self._live.kinds(group) if self._live else {}
        if kind in served or not (served or known):
            return None
        known |= {*served, *(name for its_group, name in self._real if its_group == group)}
        real = kind in known or seems_a_provider_kind(group, kind, known)
        if real and not served:
            return None  # The files lack its CRD, and the cluster may well have it.
        fix = "install its CRD" if self._live else "add its CRD to --crds"
        if not real and (meant := nearest(kind, known)):
            fix = f"did you mean {quote(meant)}? If not, {fix}"
        return Fault(
            KIND, f"{quote(kind)} is no known kind of {group}; {fix}", Reason.NOT_SUPPORTED
        )


class _LiveCrds:
    """A cluster's CRDs. A refusal is a ReadFailed, and an unreachable cluster ends the command."""

    def __init__(self, client: Client) -> None:
        from keelhook.tools.discovery import Discovery

        self._client = client
        self._discovery = Discovery(client)

    def kinds(self, group: str) -> Mapping[str, Kind]:
        if "." not in group:
            return {}  # A CRD's group always has a dot.
        with refusal_as_failed_read():
            return self._discovery.kinds(group)

    def find(self, group: str, name: str) -> Json | None:
        from keelhook.app.cluster.client import CRD, path_of

        kind = self.kinds(group).get(name) if is_custom_group(group) else None
        with refusal_as_failed_read():
            return None if kind is None else self._client.get(path_of(CRD, kind.crd_name))


def _is_whole_crd(obj: Json) -> bool:
    """Beside CRDs there are often Kustomize patches of them, which would let any object pass."""
    versions = _served(obj).values() if obj["kind"] == "CustomResourceDefinition" else ()
    # A cluster may still hold one from before Kubernetes asked for a schema.
    needs_none = map_at(SPEC, obj).get("preserveUnknownFields") is True
    return bool(versions) and all(needs_none or map_at(ROOT_SCHEMA, each) for each in versions)


def _served(crd: Json) -> dict[str, Json]:
    versions = map_at(SPEC, crd).get("versions")
    return {
        str(version.get("name")): version
        for version in (versions if isinstance(versions, list) else ())
        if isinstance(version, dict) and version.get("served")
    }


def _key(crd: Json) -> tuple[str, str]:
    return text_at(Field.at("spec.group"), crd), text_at(Field.at("spec.names.kind"), crd)


def read_crds(paths: Sequence[Path]) -> list[Json]:
    crds: dict[tuple[str, str], Json] = {}
    for path in paths:
        found = [*filter(_is_whole_crd, load_objects([path]))]
        if not found:
            lack = "no CustomResourceDefinition with a schema for each served version"
            raise UserError(f"--crds {path}: there is {lack} in it")
        for crd in found:
            if _served(crds.setdefault(_key(crd), crd)) != _served(crd):
                name = quote(text_at(NAME, crd))
                raise UserError(f"--crds {path}: {name} is defined twice, differently; give one")
    return [*crds.values()]
