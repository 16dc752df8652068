"""Reads one side of a comparison, and brings it to the newest version."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from keelhook.conversion import Registry, is_note
from keelhook.objects.documents.document import Document, is_manifest
from keelhook.objects.documents.sources import Input, find_inputs
from keelhook.objects.errors import UserError
from keelhook.objects.fields import ANNOTATIONS, METADATA, Field, map_at
from keelhook.objects.paths import Json, key_of, walk
from keelhook.tools.kustomize.kustomizations import KUSTOMIZATION_NAMES
from keelhook.tools.migrate.documents import Migrator
from keelhook.tools.migrate.migration import Outcome

_NEWEST = "v1beta2"
#: An export has these, and applying it does not write them.
_FROM_THE_SERVER = {"creationTimestamp", "generation", "managedFields", "resourceVersion", "uid"}
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


class Side(NamedTuple):
    objects: list[Json]
    #: What it holds that is not compared.
    warnings: list[str]


def read_side(path: Path, registry: Registry, exclude: Sequence[str] = ()) -> Side:
    """Raises UserError if any of it cannot be read."""
    side = Side([], [])
    found = [
        (given, manifest)
        for given in find_inputs([path], exclude)
        for manifest in _manifests(given, side.warnings)
    ]
    if not found:
        # Two failed runs of `helm template` must not count as the same.
        raise UserError(f"{Input(path).name} holds no manifest; did what should print it fail?")
    # A class's patches and references follow its templates, so one object alone will not do.
    migrator = Migrator(_NEWEST, [each for _, each in found], True, registry=registry)
    for given, manifest in found:
        obj, migration = migrator.migrate(manifest)
        side.objects.append(_as_applied(manifest.value if _is_half_raised(manifest.value) else obj))
        for outcome, at, message in migration.problems:
            if outcome is Outcome.LOST:
                line, column = manifest.locate(at)
                what = f"{Field.of(at)} is not compared: {message}"
                side.warnings.append(f"{given.name}:{line}:{column}: warning: {what}")
    return side


def _manifests(given: Input, warnings: list[str]) -> Iterator[Document]:
    if given.path.name in (*KUSTOMIZATION_NAMES, "Chart.yaml"):
        tool = "helm template" if given.path.name == "Chart.yaml" else "kustomize build"
        folder = given.path.parent
        raise UserError(f"{given.name} is a recipe for manifests; compare <({tool} {folder})")
    for document in given.documents():
        for part in document.parts():
            if is_manifest(part.value):
                yield part
            elif given.named or (isinstance(part.value, dict) and "kind" in part.value):
                raise UserError(f"{given.name}:{part.line}: this has no apiVersion and kind")
            else:
                warnings.append(f"{given.name}:{part.line}: warning: no manifest, so not compared")


def _is_half_raised(obj: Json) -> bool:
    """A class that selects a template by another version than it has. Converting hides that."""
    if obj["kind"] != "ClusterClass":
        return False
    named: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for path, value in walk(obj):
        if path[-1:] in (("ref",), ("templateRef",), ("selector",)):
            role = "selector" if path[-1] == "selector" else "reference"
            named[role].add((key_of(value, "apiVersion"), key_of(value, "kind")))
    kinds = {kind for _, kind in named["reference"]}
    return any(kind in kinds for _, kind in named["selector"] - named["reference"])


def _as_applied(obj: Json) -> Json:
    if not isinstance(obj.get("metadata"), dict):
        return obj
    metadata = {key: it for key, it in map_at(METADATA, obj).items() if key not in _FROM_THE_SERVER}
    annotations = map_at(ANNOTATIONS, obj).items()
    metadata["annotations"] = {
        key: each for key, each in annotations if not (is_note(key) or key == _LAST_APPLIED)
    } or None
    metadata["labels"] = metadata.get("labels") or None
    return obj | {"metadata": metadata, "status": None}
