"""Shortcuts to the engine."""

import jsonpatch

from keelhook.objects.kinds import split_api_version
from keelhook.webhooks.engine import Engine
from keelhook.webhooks.model.cluster import NoCluster, ObjectSet
from keelhook.webhooks.model.rule import Request
from keelhook.webhooks.model.settings import Settings


def request_for(obj, **details):
    """The request that an API server would send for this object."""
    group, version = split_api_version(obj["apiVersion"])
    metadata = obj.get("metadata")
    details.setdefault("namespace", metadata.get("namespace", "") if metadata else "")
    details.setdefault("written_version", version)
    return Request(group, version, obj["kind"], obj, **details)


def _engine(configuration):
    return Engine(Settings.model_validate(configuration or {}))


def _cluster(cluster):
    if cluster is None:
        return NoCluster()
    return ObjectSet(cluster, complete=True) if isinstance(cluster, list) else cluster


def validate(obj, *, cluster=None, configuration=None, **details):
    """The verdict. `cluster` is a Cluster or a list of all its objects; `old=` makes an update."""
    return _engine(configuration).validate(request_for(obj, **details), _cluster(cluster))


def mutate(obj, *, cluster=None, configuration=None, **details):
    return _engine(configuration).mutate(request_for(obj, **details), _cluster(cluster))


def mutated(obj, **options):
    return jsonpatch.apply_patch(obj, mutate(obj, **options).patch)


def findings(obj, rule=None, **options):
    """`severity field: message` for each finding, of one rule or of all."""
    return [
        f"{finding.severity} {finding.field}: {finding.message}"
        for finding in validate(obj, **options).findings
        if rule in (None, finding.rule)
    ]
