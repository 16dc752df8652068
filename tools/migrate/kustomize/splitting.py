"""Adds entries to kustomizations, where no one patch suits all the objects that share it."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from keelhook.objects.paths import Json, same, value_at
from keelhook.tools.files.writer import dump_yaml
from keelhook.tools.migrate.kustomize import merge_patches
from keelhook.tools.migrate.kustomize.drafts import DraftField
from keelhook.tools.migrate.kustomize.objects import Effect, ObjectConverter, describe
from keelhook.tools.migrate.kustomize.resources import Identity, Resources, Selector
from keelhook.tools.migrate.migration import Outcome
from keelhook.webhooks.model.wording import quote

_LISTS = ("patches", "patchesStrategicMerge", "patchesJson6902")


class Use(NamedTuple):
    """An entry of a kustomization applies a patch to an object."""

    entry: DraftField
    effect: Effect
    #: Whether another entry can follow this one, and name just this object.
    is_separable: bool
    #: The object's, where its kind and name alone would select others too.
    namespace: str
    #: The kustomization whose build this is.
    folder: Path

    @classmethod
    def of(cls, entry: DraftField, effect: Effect, resources: Resources, is_last: bool) -> "Use":
        """`is_last`: no later patch of the same entry has the same target."""
        obj = effect.before
        namesakes = Selector(kind=obj["kind"], name=Identity.of(obj).name, is_literal=True)
        namespace = Identity.of(obj).namespace if len(resources.select(namesakes)) > 1 else ""
        is_alone = len(resources.select(namesakes._replace(namespace=namespace))) == 1
        is_listed = len(entry.path) > 1 and entry.path[-2] in _LISTS
        return cls(entry, effect, is_last and is_listed and is_alone, namespace, resources.folder)

    @property
    def where(self) -> str:
        """Tells the object from its namesakes in other namespaces and other builds."""
        namespace = f" in {quote(self.namespace)}" if self.namespace else ""
        return f"{describe(self.effect.before)}{namespace} of {os.path.relpath(self.folder)}"


class Need(NamedTuple):
    use: Use
    patch: Any


def split(needs: Sequence[Need], shared: Any, objects: ObjectConverter) -> bool:
    """Serves each use that needs another patch than `shared`, or returns False and does nothing."""
    entries: dict[DraftField, dict[tuple[str, str, str], Need]] = {}
    to_split = {use.entry for use, patch in needs if not same(patch, shared)}
    for need in needs:
        if need.use.entry in to_split:
            obj = need.use.effect.before
            name = (obj["kind"], Identity.of(obj).name, need.use.namespace)
            # A component's one entry may meet objects of the same name in several builds.
            earlier = entries.setdefault(need.use.entry, {}).setdefault(name, need)
            if not (need.use.is_separable and same(earlier.patch, need.patch)):
                return False
    for entry, by_name in entries.items():
        if isinstance(shared, list):
            _replace_entry(entry, [*by_name.values()], shared)
            continue
        for use, patch in by_name.values():
            if not same(patch, shared):
                _add_correction(use, shared, objects, is_alone=len(by_name) == 1)
    return True


def _add_correction(use: Use, shared: Json, objects: ObjectConverter, is_alone: bool) -> None:
    entry, obj = use.entry, objects.convert(use.effect.before)
    header = {key: obj[key] for key in ("apiVersion", "kind")}
    body = merge_patches.correction(shared, use.effect, objects)
    if isinstance((entry / "target").value, dict):
        text = dump_yaml([header | {"metadata": {"name": Identity.of(obj).name}} | body])
        entry.insert_after([{"target": _target_for(use, is_alone), "patch": text}])
    else:
        names = {key: each for key, each in shared["metadata"].items() if key in Identity._fields}
        text = dump_yaml([header | {"metadata": names} | body])
        entry.insert_after([text if isinstance(entry.value, str) else {"patch": text}])
    problem = f"{describe(obj)} needs other lists than the rest of this patch's objects"
    entry.report(Outcome.WARNING, f"{problem}, so an entry for it follows; change both from now on")


def _replace_entry(entry: DraftField, needs: list[Need], shared: list[Any]) -> None:
    """A JSON patch might fail on another object, so it cannot be corrected afterwards."""
    original = value_at(entry.draft.value, entry.path)
    entries: list[Json] = []
    for use, patch in needs:
        own = original | {"target": _target_for(use, len(needs) == 1)}
        if entries or not same(patch, shared):
            own = {key: value for key, value in own.items() if key != "path"}
            own["patch"] = dump_yaml([patch])
        entries.append(own)
    entry.set(entries[0])
    entry.insert_after(entries[1:])
    message = "this patch's objects need different operations, so each gets an entry of its own"
    entry.report(Outcome.WARNING, message)


def _target_for(use: Use, is_alone: bool) -> Json:
    """`is_alone`: the entry selects no other object."""
    entry, obj = use.entry, use.effect.before
    target: Json = value_at(entry.draft.value, (*entry.path, "target"))
    pattern = re.escape(Identity.of(obj).name).replace(r"\-", "-")
    namespace = {"namespace": use.namespace} if use.namespace else {}
    return target if is_alone else target | {"kind": obj["kind"], "name": pattern, **namespace}
