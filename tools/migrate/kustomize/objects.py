"""Converts an object at any stage of a build, as the run would convert it in a file."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from keelhook.conversion import Table
from keelhook.objects.paths import Json
from keelhook.tools.migrate.kustomize.resources import Identity, Selector
from keelhook.tools.migrate.migration import Migration
from keelhook.webhooks.model.wording import quote

#: Stands for a value that only the build knows, such as one from a generator's file.
UNKNOWN = "<known only to the build>"

ConvertValue = Callable[[Any, Migration], Any]


class DoesNotApply(Exception):
    """Kustomize would refuse this patch or replacement for this object."""


class Effect(NamedTuple):
    """What a patch or a replacement did to one object, in the source version."""

    before: Json
    after: Json


def describe(obj: Json) -> str:
    return f"the {obj.get('kind')} {quote(Identity.of(obj).name)}"


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


class ObjectConverter:
    def __init__(self, run: Migration, convert_value: ConvertValue) -> None:
        self.run, self._convert_value = run, convert_value
        # Each entry holds its object, so that the id stays in use.
        self._converted: dict[int, tuple[Json, Json]] = {}
        self._classes: dict[int, tuple[Json, Json]] = {}

    def derive(self, obj: Json, origin: Json) -> Json:
        """Notes where a changed ClusterClass came from, since its templates are beside that."""
        if obj.get("kind") == "ClusterClass":
            self._classes[id(obj)] = (obj, self._as_written(origin))
        return obj

    def convert(self, obj: Json) -> Json:
        if id(obj) not in self._converted:
            table = self.run.table_for(obj)
            if obj.get("kind") == "ClusterClass":
                # Its own patches change too, and they decide which references are raised.
                converted = self._convert_value(obj, self._trial(obj))
            elif table:
                converted = table.convert(obj, self.run.target_of(table), notes=False).object
                converted = self.with_new_references(converted)
            else:
                converted = self.with_new_references(obj)
            self._converted[id(obj)] = (obj, converted)
        return self._converted[id(obj)][1]

    def with_new_references(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.with_new_references(item) for item in value]
        if not isinstance(value, dict):
            return value
        result = {key: self.with_new_references(child) for key, child in value.items()}
        if "kind" in value and (table := self.run.table_for(value)):
            if "spec" in value:
                return self._convert_value(value, self._trial(value))
            result["apiVersion"] = self.run.target_of(table)
        return result

    def tables_for(self, selector: Selector) -> list[Table]:
        """The kinds that the selector may select, and that have yet to be converted."""
        run, selector = self.run, selector if selector.is_literal else selector.without_variables()
        return [
            each for each in run.registry if selector.selects_type(run.source_of(each), each.kind)
        ]

    def forget(self) -> None:
        """Frees the converted objects, once the patch that needed them is done."""
        self._converted.clear()

    def _as_written(self, obj: Json) -> Json:
        return self._classes.get(id(obj), (obj, obj))[1]

    def _trial(self, obj: Json) -> Migration:
        migration = self.run.fresh(partial=True)
        migration.as_written = self._as_written(obj)
        return migration
