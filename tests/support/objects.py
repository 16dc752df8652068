"""Small objects and reviews."""

V1BETA1 = "infrastructure.cluster.x-k8s.io/v1beta1"
V1BETA2 = "infrastructure.cluster.x-k8s.io/v1beta2"


def machine(namespace="edge", *, api_version=V1BETA2, **spec):
    return {
        "apiVersion": api_version,
        "kind": "Metal3Machine",
        "metadata": {"name": "worker-0", **({"namespace": namespace} if namespace else {})},
        "spec": {"customDeploy": {"method": "install"}, **spec},
    }


def borrowing_machine(namespace="edge", **options):
    """Breaks metal3-data-template-namespace."""
    return machine(namespace, dataTemplate={"name": "net", "namespace": "core"}, **options)


def admission_review(obj, *, version="v1", **request):
    group, _, object_version = obj["apiVersion"].rpartition("/")
    return {
        "apiVersion": f"admission.k8s.io/{version}",
        "kind": "AdmissionReview",
        "request": {
            "uid": "review-1",
            "kind": {"group": group, "version": object_version, "kind": obj["kind"]},
            "namespace": "edge",
            "operation": "UPDATE" if "oldObject" in request else "CREATE",
            "object": obj,
            **request,
        },
    }


def conversion_review(objects, to, *, version="v1"):
    return {
        "apiVersion": f"apiextensions.k8s.io/{version}",
        "kind": "ConversionReview",
        "request": {"uid": "review-1", "desiredAPIVersion": to, "objects": objects},
    }
