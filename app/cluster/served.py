"""Reads the API server's discovery documents, which alone show that a kind is not installed.

A 404 does not show it, since a proxy or a load balancer sends the same.
"""

from collections.abc import Sequence

import msgspec

from keelhook.objects.paths import Json

GROUPS = "/apis"


class _Version(msgspec.Struct):
    version: str


class _Listed(msgspec.Struct):
    name: str
    versions: list[_Version] = []


class _GroupList(msgspec.Struct):
    groups: list[_Listed]


class _ResourceList(msgspec.Struct):
    resources: list[_Listed] | None


def versions_in(groups: Json, group: str, first: Sequence[str] = ()) -> list[str]:
    """A group's versions, by the reply from GROUPS. Any other raises `msgspec.ValidationError`."""
    named = {each.name: each.versions for each in msgspec.convert(groups, _GroupList).groups}
    offered = [each.version for each in named.get(group, ())] if group else ["v1"]
    return [version for version in dict.fromkeys([*first, *offered]) if version in offered]


def resources_path(group: str, version: str) -> str:
    return f"/apis/{group}/{version}" if group else f"/api/{version}"


def is_among(resources: Json, plural: str) -> bool:
    """By the reply from `resources_path`. Any other raises `msgspec.ValidationError`."""
    listed = msgspec.convert(resources, _ResourceList).resources or ()
    return any(each.name == plural for each in listed)
