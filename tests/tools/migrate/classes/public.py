"""The classes in ../shared, and variables for Clusters of each."""

import re

from keelhook.objects.documents.reader import Source
from keelhook.tools.files.envsubst import fill
from tests.support.shared import SHARED
from tests.tools.migrate.classes.topology import combinations, the_class
from tests.tools.migrate.converting import values

CLASSES = sorted((SHARED / "clusters").glob("*-class.yaml"))

#: For the variables that turn a patch on and off, and whose type does not say how.
_CHOICES = {
    "kubeadmControlPlaneMaxSurge": ["", "0"],
    "kubeProxy": [{"mode": "iptables"}, {"mode": "ipvs"}],
    "etcdImageTag": ["", "3.5.3-0"],
    "coreDNSImageTag": ["", "v1.8.5"],
    "imageRepository": ["", "registry.example"],
}


def filled(text):
    names = re.findall(r"\$\{(\w+)[}#%]", text)
    return fill(Source(text), dict.fromkeys(names, "demo")).text


def _example(schema):
    if schema.get("type") == "object":
        return {name: _example(each) for name, each in schema.get("properties", {}).items()}
    if schema.get("type") == "array":
        return [_example(schema["items"])]
    return schema.get("default") or {"string": "text", "boolean": True}.get(schema.get("type"), 2)


def _builtin(version):
    network = {"pods": ["10.0.0.0/16"]}
    owners = ("controlPlane", "machineDeployment", "machinePool")
    cluster = {"name": "demo", "namespace": "demo", "network": network}
    return {"cluster": cluster} | {each: {"version": version, "name": "demo"} for each in owners}


def clusters_of(text):
    """Every combination of the variables that turn a patch of a kubeadm template on and off."""
    spec = the_class(values(text))["spec"]
    conditions = " ".join(
        patch.get("enabledIf", "")
        for patch in spec.get("patches", ())
        if "Kubeadm" in str(patch.get("definitions"))
    )
    versions = ["v1.23.0", "v1.33.1"] if "version" in conditions else ["v1.33.1"]
    choices = {"builtin": list(map(_builtin, versions))}
    for variable in spec.get("variables", ()):
        name, schema = variable["name"], variable["schema"]["openAPIV3Schema"]
        zero = {"boolean": False, "object": {}}.get(schema.get("type"), "")
        off = [zero] if f".{name}" in conditions else []
        choices[name] = _CHOICES.get(name, [*off, _example(schema)])
    return combinations(**choices)
