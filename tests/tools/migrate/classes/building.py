"""A class of a control plane and two sorts of workers, as text."""

import yaml

from tests.tools.migrate.converting import block

CONTROL_PLANE = {
    "apiVersion": "controlplane.cluster.x-k8s.io/v1beta1",
    "kind": "KubeadmControlPlaneTemplate",
}
BOOTSTRAP = {"apiVersion": "bootstrap.cluster.x-k8s.io/v1beta1", "kind": "KubeadmConfigTemplate"}
MACHINES = {
    "apiVersion": "infrastructure.cluster.x-k8s.io/v1beta1",
    "kind": "Metal3MachineTemplate",
}
_ALL_WORKERS = {"matchResources": {"machineDeploymentClass": {"names": ["*"]}}}
ON_CONTROL_PLANE = CONTROL_PLANE | {"matchResources": {"controlPlane": True}}
ON_WORKERS, ON_MACHINES = BOOTSTRAP | _ALL_WORKERS, MACHINES | _ALL_WORKERS

SPEC = "/spec/template/spec"
CONFIG = f"{SPEC}/kubeadmConfigSpec"
API_SERVER = f"{CONFIG}/clusterConfiguration/apiServer"
ARGS = f"{API_SERVER}/extraArgs"


def add(path, value=None, op="add", **value_from):
    source = {"valueFrom": value_from} if value_from else {"value": value}
    return {"op": op, "path": path, **source}


def replace(path, value=None, **value_from):
    return add(path, value, "replace", **value_from)


def remove(path):
    return {"op": "remove", "path": path}


def patch(*operations, when=None, selector=ON_CONTROL_PLANE):
    condition = {"enabledIf": when} if when else {}
    return {**condition, "definitions": [{"selector": selector, "jsonPatches": list(operations)}]}


def api_server(**fields):
    return {"kubeadmConfigSpec": {"clusterConfiguration": {"apiServer": fields}}}


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data):
        return True


def cluster_class(*patches, control_plane=None, small=None, large=None, machine=None, schemas=None):
    def template(of, name, spec):
        return of | {"metadata": {"name": name}, "spec": {"template": {"spec": spec}}}

    def workers(name):
        references = {"bootstrap": BOOTSTRAP | {"name": name}, "infrastructure": MACHINES}
        return {
            "class": name,
            "template": {key: {"ref": {"name": "m"} | each} for key, each in references.items()},
        }

    other = {"apiVersion": "example.com/v1", "kind": "ExampleClusterTemplate", "name": "a"}
    spec = {
        "infrastructure": {"ref": other},
        "controlPlane": {"ref": CONTROL_PLANE | {"name": "main"}},
        "workers": {"machineDeployments": [workers("small"), workers("large")]},
        "variables": [
            {"name": name, "required": False, "schema": {"openAPIV3Schema": schema}}
            for name, schema in (schemas or {}).items()
        ],
        "patches": [{"name": f"p{index}", **each} for index, each in enumerate(patches)],
    }
    head = {"apiVersion": "cluster.x-k8s.io/v1beta1", "kind": "ClusterClass"}
    objects = [
        head | {"metadata": {"name": "demo"}, "spec": spec},
        template(CONTROL_PLANE, "main", control_plane or {"kubeadmConfigSpec": {"verbosity": 1}}),
        template(BOOTSTRAP, "small", small or {}),
        template(BOOTSTRAP, "large", large or {}),
        template(MACHINES, "m", machine or {"image": {"url": "http://a/b", "checksum": "c"}}),
    ]
    return yaml.dump_all(objects, Dumper=_Dumper, sort_keys=False, width=200)


def with_patches_as_text(patches, **templates):
    return cluster_class(**templates).replace("  patches: []\n", "  patches:\n" + block(patches, 2))
