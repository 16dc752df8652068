"""Patching and then converting equals converting and then patching."""

from copy import deepcopy
from functools import partial

from keelhook.conversion import built_in_registry
from keelhook.objects.paths import walk
from tests.tools.migrate.classes.topology import check_admissible, patched, the_class
from tests.tools.migrate.converting import converted, values

REGISTRY = built_in_registry()

# Go writes these blocks even when they are empty, so a v1beta1 patch always found them.
_IMPLIED = {
    "clusterConfiguration": "etcd networking apiServer controllerManager scheduler dns",
    "initConfiguration": "nodeRegistration localAPIEndpoint",
    "joinConfiguration": "nodeRegistration discovery",
}


def convert_all(text, target="v1beta2"):
    return converted(text, target, registry=REGISTRY)


def in_version(obj, api_version):
    table = REGISTRY.find(obj["apiVersion"], obj["kind"])
    return table and table.convert(obj, api_version, notes=False).object


def as_served(template, api_version):
    template = deepcopy(in_version(template, api_version))
    if not (template and template["kind"].startswith("Kubeadm") and api_version.endswith("1")):
        return template
    for path, value in list(walk(template)):
        for name in _IMPLIED.get(path[-1], "").split() if path else ():
            value.setdefault(name, {})
    return template


def with_default_strategy(template, api_version):
    """v1beta1's schema gave every control plane a strategy. In v1beta2 its webhook does."""
    template = as_served(template, api_version)
    if template and template["kind"] == "KubeadmControlPlaneTemplate" and api_version.endswith("1"):
        template["spec"]["template"]["spec"].setdefault("rolloutStrategy", deepcopy(_STRATEGY))
    return template


_STRATEGY = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1}}


def stored(template):
    """The spec in v1beta2. One that is in v1beta2 already is not cleaned up in any way."""
    api_version = template["apiVersion"].replace("v1beta1", "v1beta2")
    spec = deepcopy(in_version(template, api_version).get("spec", {}))
    inner = spec.get("template", {}).get("spec", {})
    if template["kind"] == "KubeadmControlPlaneTemplate":
        inner.setdefault("rollout", {}).setdefault("strategy", _STRATEGY)
    return inner


def assert_law(helm, before, after, clusters):
    """`clusters` holds the variables of each. Returns the patched templates of `after`."""
    old, new = values(before), values(after)
    check_admissible(the_class(new))
    results = helm.settle(
        [
            partial(patched, helm, objects, variables, with_default_strategy)
            for variables in clusters
            for objects in (old, new)
        ]
    )
    for variables, expected, found in zip(clusters, results[::2], results[1::2], strict=True):
        for new_template, old_template in zip(found, expected, strict=True):
            assert stored(new_template) == stored(old_template), variables
    return results[1::2]
