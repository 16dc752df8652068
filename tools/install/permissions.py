"""Finds the rights that the replicas lack, as when only their image was upgraded."""

from collections.abc import Iterator
from itertools import product

from keelhook.app.cluster.client import Client
from keelhook.manifests.names import NAME, named
from keelhook.manifests.rbac import cluster_rules
from keelhook.objects.paths import Json
from keelhook.tools.install.objects import path_to
from keelhook.webhooks.model.catalog import Catalog
from keelhook.webhooks.model.settings import Settings


def resources_not_granted(client: Client, catalog: Catalog, settings: Settings) -> list[str]:
    """Those that the ClusterRole leaves out, which is all of them if it is missing."""
    role = client.get(path_to(named("rbac.authorization.k8s.io/v1", "ClusterRole", NAME))) or {}
    granted = {*_rights(role.get("rules") or [])}
    lacking = {
        resource
        for group, resource, verb, name in _rights(cluster_rules(catalog, settings))
        if granted.isdisjoint(product((group, "*"), (resource, "*"), (verb, "*"), (name, "")))
    }
    return sorted(lacking)


def _rights(rules: list[Json]) -> Iterator[tuple[str, str, str, str]]:
    """The last part is an object's name, or "" for all."""
    for rule in rules:
        kinds = (rule.get("apiGroups", ()), rule.get("resources", ()))
        yield from product(*kinds, rule["verbs"], rule.get("resourceNames") or [""])
