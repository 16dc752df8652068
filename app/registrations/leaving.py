"""Hands the CRDs back when Helm is about to remove Keelhook, or to roll its conversion back.

Helm then creates a Job that has no pod, and so needs no image. A policy of the chart keeps that Job
from completing, and Helm from going on, for as long as a CRD calls these replicas.
"""

import logging
from collections.abc import Iterable

from keelhook.app.cluster.client import CRD, FIELD_MANAGER, JSON_PATCH, Client, path_of
from keelhook.app.registrations.converters import given_back
from keelhook.app.registrations.filling import registration_path
from keelhook.manifests.kinds import kind_of
from keelhook.manifests.names import HAND_BACK_JOB, ServerEndpoint, title
from keelhook.manifests.records import ConverterRecord, InstallRecord
from keelhook.manifests.registrations import VALIDATING
from keelhook.objects.kinds import Kind
from keelhook.objects.paths import Json

_log = logging.getLogger(__name__)

JOB = kind_of("batch/v1", "Job")
_TIMEOUT = 10.0


def hand_back_if_awaited(client: Client, namespace: str, kinds: Iterable[Kind]) -> None:
    """It fails with a conflict if another replica is at the same work."""
    job = client.get(path_of(JOB, HAND_BACK_JOB, namespace), timeout=_TIMEOUT)
    if not job or job["spec"].get("completions") != 0 or _has_ended(job):
        return
    record = InstallRecord.on(client.get(registration_path(VALIDATING), timeout=_TIMEOUT))
    if record and not record.conversion:
        return  # The release converts nothing, so Helm does not wait.
    for kind in kinds:
        path = path_of(CRD, kind.crd_name)
        crd = client.get(path, timeout=_TIMEOUT)
        if crd and ConverterRecord.on(crd):
            patch = _patch_to(given_back(crd, ServerEndpoint(namespace=namespace)))
            query = {"fieldManager": FIELD_MANAGER}
            client.request(
                "PATCH", path, patch, query=query, content_type=JSON_PATCH, timeout=_TIMEOUT
            )
            _log.info("handed back %s", title(crd))


def _has_ended(job: Json) -> bool:
    conditions = job.get("status", {}).get("conditions", [])
    return any(each["type"] in ("Complete", "Failed") for each in conditions)


def _patch_to(crd: Json) -> list[Json]:
    values = {
        "/metadata/resourceVersion": crd["metadata"]["resourceVersion"],
        "/metadata/annotations": crd["metadata"]["annotations"],
        "/spec/conversion": crd["spec"]["conversion"],
    }
    return [{"op": "add", "path": path, "value": value} for path, value in values.items()]
