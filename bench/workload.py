"""The requests that are timed."""

import copy
import json
from pathlib import Path

from keelhook import conversion
from keelhook.objects.documents.sources import load_objects

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
FLOOR = ROOT / "bench" / "floor.py"
#: controller-runtime's path, so that a Go peer answers too.
VALIDATE = "/validate-infrastructure-cluster-x-k8s-io-v1beta2-metal3machinetemplate"


def _example(name: str) -> dict:
    [obj] = load_objects([ROOT / "examples" / name])
    return conversion.convert(obj, conversion.V1BETA2).object


def _recorded(name: str) -> dict | None:
    path = SHARED / "recorded" / name
    if not path.exists():
        print(f"{path} is absent; a smaller object from examples/ stands in")
        return None
    return json.loads(path.read_text())


def admission() -> dict:
    """The creation of a valid Metal3MachineTemplate."""
    kind = {"group": conversion.metal3.GROUP, "version": "v1beta2", "kind": "Metal3MachineTemplate"}
    return _recorded("bench-admission.json") or {
        "apiVersion": "admission.k8s.io/v1",
        "kind": "AdmissionReview",
        "request": {
            "uid": "bench",
            "kind": kind,
            "operation": "CREATE",
            "namespace": "default",
            "object": _example("v1beta1.yaml"),
        },
    }


def conversion_of_one() -> dict:
    """One Metal3Machine, down to v1beta1."""
    return _recorded("bench-conversion.json") or {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "ConversionReview",
        "request": {
            "uid": "bench",
            "desiredAPIVersion": conversion.V1BETA1,
            "objects": [_example("machine.yaml")],
        },
    }


def with_mapping(review: dict, *entries: tuple[str, str]) -> dict:
    """The admission, with a failure domain mapped to a namespace for each entry."""
    review = copy.deepcopy(review)
    review["request"]["object"]["spec"]["failureDomainDataTemplates"] = [
        {"failureDomain": domain, "dataTemplate": {"name": "net", "namespace": namespace}}
        for domain, namespace in entries
    ]
    return review


def without_image(review: dict) -> dict:
    review = copy.deepcopy(review)
    review["request"]["object"]["spec"]["template"]["spec"]["image"] = {"url": "", "checksum": ""}
    return review


def encode(review: dict) -> bytes:
    """As compactly as the API server does."""
    return json.dumps(review, separators=(",", ":")).encode()
