"""CRDs that have nothing but versions and labels."""

import yaml

INFRASTRUCTURE = "infrastructure.cluster.x-k8s.io"
ANYTHING = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}


def crd(kind, *versions, group=INFRASTRUCTURE, labels=None):
    """The last version is the one that is stored."""
    plural = f"{kind.lower()}s"
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {
            "name": f"{plural}.{group}",
            "labels": labels or {},
            "annotations": {"api-approved.kubernetes.io": "unapproved, a test"},
        },
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [
                {"name": it, "served": True, "storage": it == versions[-1], "schema": ANYTHING}
                for it in versions
            ],
        },
    }


def saved(path, *objects):
    path.write_text(yaml.safe_dump_all(objects))
    return path


def manifest(kind, version, group=INFRASTRUCTURE):
    return f"apiVersion: {group}/{version}\nkind: {kind}\nmetadata: {{name: a, namespace: a}}\n"
