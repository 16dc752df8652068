"""The part of `audit` that finds what still depends on a deprecated version."""

from keelhook.conversion import Registry
from keelhook.objects.kinds import Kind
from keelhook.tools.discovery import Discovery
from keelhook.webhooks.rules.versions.deprecated import DEPRECATED, GROUPS


def kinds_to_move(discovery: Discovery, registry: Registry) -> dict[str, Kind]:
    """By CRD name: the kinds of Cluster API and its providers that have a version to move to."""
    return {
        kind.crd_name: kind
        for group in GROUPS
        for kind in discovery.kinds(group).values()
        if registry.get(group, kind.name) or _has_successor(kind)
    }


def _has_successor(kind: Kind) -> bool:
    # Discovery gives the newest version first.
    return DEPRECATED in kind.versions[1:]
