"""The objects that /docs offers to try."""

from keelhook.conversion import V1BETA1, V1BETA2
from keelhook.objects.paths import Json

VERSIONS = [api_version.rpartition("/")[2] for api_version in (V1BETA2, V1BETA1)]

_IMAGE = {"url": "https://images.example/node.raw", "checksum": "https://images.example/node.sha"}

DENIED = {
    "apiVersion": V1BETA2,
    "kind": "Metal3Machine",
    "metadata": {"name": "worker-0", "namespace": "edge"},
    "spec": {"image": _IMAGE, "dataTemplate": {"name": "network", "namespace": "core"}},
}
DEFAULTED = {
    "apiVersion": V1BETA2,
    "kind": "Metal3Cluster",
    "metadata": {"name": "edge-1", "namespace": "edge"},
    "spec": {"controlPlaneEndpoint": {"host": "192.0.2.10"}},
}
OLD_VERSION = {**DENIED, "apiVersion": V1BETA1, "spec": {"image": {**_IMAGE, "format": "raw"}}}


def admission_review(obj: Json) -> Json:
    group, _, version = obj["apiVersion"].partition("/")
    request = {
        "uid": "example",
        "kind": {"group": group, "version": version, "kind": obj["kind"]},
        "operation": "CREATE",
        **obj["metadata"],
        "dryRun": True,
        "object": obj,
    }
    return {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}


def conversion_review(obj: Json) -> Json:
    request = {"uid": "example", "desiredAPIVersion": V1BETA2, "objects": [obj]}
    return {"apiVersion": "apiextensions.k8s.io/v1", "kind": "ConversionReview", "request": request}
