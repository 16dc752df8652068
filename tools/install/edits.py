"""Keeps an operator's edits to the deployed objects through the next `install`.

Server-side apply already keeps the fields that `install` does not set. This finds the ones that
it does set and that someone has changed or removed since.
"""

import copy
import json
from collections.abc import Iterator
from typing import Any

from keelhook.app.cluster.client import FIELD_MANAGER
from keelhook.objects.paths import Json

Path = tuple[str, ...]

#: `read_deployment` carries these over, so that options can still change them.
_CARRIED_OVER = {"image", "args", "replicas"}
#: Every release has set these, so whatever they lack was removed on purpose.
_REMOVABLE = {"resources", "tolerations", "topologySpreadConstraints", "minAvailable"}


def without_edited_fields(wanted: Json, stored: Json) -> tuple[Json, list[str]]:
    """`wanted` less each field of its spec that was edited in `stored`, and those fields' names."""
    wanted = copy.deepcopy(wanted)
    if "spec" not in wanted:
        return wanted, []
    owned = [
        entry.get("fieldsV1", {}).get("f:spec", {})
        for entry in stored["metadata"].get("managedFields", [])
        if entry.get("manager") != FIELD_MANAGER
    ]
    edited = list(_drop_edited(wanted["spec"], stored["spec"], owned, ("spec",)))
    return wanted, [".".join(path) for path in edited]


def _drop_edited(wanted: Json, stored: Json, owned: list[Json], at: Path) -> Iterator[Path]:
    """`owned` holds each other manager's set of fields at this place, in the FieldsV1 format."""
    for name in [name for name in wanted if name not in _CARRIED_OVER]:
        path, below = (*at, name), _below(owned, f"f:{name}")
        ours, theirs = wanted[name], stored.get(name)
        was_removed = theirs is None and not _REMOVABLE.isdisjoint(path)
        if was_removed or ({} in below and theirs != ours):
            del wanted[name]
            yield path
        elif isinstance(ours, dict) and isinstance(theirs, dict):
            yield from _drop_edited(ours, theirs, below, path)
        elif isinstance(ours, list) and isinstance(theirs, list):
            for item, stored_item in _same_named(ours, theirs):
                key = "k:" + json.dumps({"name": item["name"]}, separators=(",", ":"))
                place = (*at, f"{name}[{item['name']}]")
                yield from _drop_edited(item, stored_item, _below(below, key), place)


def _below(owned: list[Json], key: str) -> list[Json]:
    return [fields[key] for fields in owned if key in fields]


def _same_named(ours: list[Any], theirs: list[Any]) -> Iterator[tuple[Json, Json]]:
    by_name = {item["name"]: item for item in theirs if isinstance(item, dict) and "name" in item}
    for item in ours:
        if isinstance(item, dict) and item.get("name") in by_name:
            yield item, by_name[item["name"]]
