"""Each provider's identities and clusters, and the truth table of whom an identity admits."""

from tests.webhooks.rules.objects import manifest

ABSENT = object()
TEAM = {"matchLabels": {"team": "shop"}}
INVALID = {"matchExpressions": [{"key": "team", "operator": "Near"}]}

#: Namespace "a" is the listed one, "b" has the label, and "c" is neither.
LABELS = {"a": {}, "b": {"team": "shop"}, "c": {"team": "bank"}}

#: allowedNamespaces, then whom AWS, Azure and vSphere admit.
_ALLOWED_NAMESPACES = {
    "absent": (ABSENT, "", "", ""),
    "null": (None, "", "", ""),
    "empty": ({}, "abc", "abc", "abc"),
    "null list": ({"list": None}, "abc", "abc", "abc"),
    "null selector": ({"selector": None}, "abc", "abc", "abc"),
    "empty list": ({"list": []}, "", "", "abc"),
    "list": ({"list": ["a"]}, "a", "a", "abc"),
    "empty selector": ({"selector": {}}, "abc", "", "abc"),
    "null list and empty selector": ({"list": None, "selector": {}}, "abc", "", "abc"),
    "empty list and selector": ({"list": [], "selector": {}}, "", "", "abc"),
    "list and empty selector": ({"list": ["a"], "selector": {}}, "a", "a", "abc"),
    "empty matchLabels": ({"selector": {"matchLabels": {}}}, "", "", "abc"),
    "empty matchExpressions": ({"selector": {"matchExpressions": []}}, "", "", "abc"),
    "null matchLabels": ({"selector": {"matchLabels": None}}, "abc", "", "abc"),
    "selector": ({"selector": TEAM}, "b", "b", "b"),
    "list and selector": ({"list": ["a"], "selector": TEAM}, "ab", "ab", "b"),
    "invalid selector": ({"list": ["a"], "selector": INVALID}, "a", "a", ""),
}
_NAMESPACE_SELECTOR = {
    "absent": (ABSENT, "abc"),
    "null": (None, "abc"),
    "empty": ({}, "abc"),
    "empty matchLabels": ({"matchLabels": {}}, "abc"),
    "selector": (TEAM, "b"),
    "invalid selector": (INVALID, ""),
}

#: By case name: the provider, its identity's gate, and the namespaces admitted.
TRUTH_TABLE = {
    **{
        f"{provider} {case}": (provider, gate, admitted)
        for case, (gate, *answers) in _ALLOWED_NAMESPACES.items()
        for provider, admitted in zip(("aws", "azure", "vsphere"), answers, strict=True)
    },
    **{f"openstack {case}": ("openstack", *row) for case, row in _NAMESPACE_SELECTOR.items()},
}

_AZURE_SPEC = {"type": "WorkloadIdentity", "clientID": "client", "tenantID": "tenant"}
_OPENSTACK_SPEC = {"secretRef": {"name": "keys", "namespace": "default"}}
_IDENTITIES = {
    "aws": ("AWSClusterStaticIdentity", "v1beta2", {"secretRef": "keys"}),
    "azure": ("AzureClusterIdentity", "v1beta1", _AZURE_SPEC),
    "vsphere": ("VSphereClusterIdentity", "v1beta2", {"secretName": "keys"}),
    "openstack": ("OpenStackClusterIdentity", "v1alpha1", _OPENSTACK_SPEC),
    "acme": ("AcmeClusterStaticIdentity", "v1beta1", {"secretRef": "keys"}),
}
_CLUSTERS = {
    "aws": ("AWSCluster", "v1beta2", {}),
    "azure": ("AzureCluster", "v1beta1", {"location": "north", "resourceGroup": "shop"}),
    "vsphere": ("VSphereCluster", "v1beta2", {"server": "vcenter.test"}),
    "openstack": ("OpenStackCluster", "v1beta1", {}),
    "acme": ("AcmeCluster", "v1beta1", {}),
}


def identity(provider, gate, name="keys"):
    """Azure's lives in the namespace "default"."""
    kind, version, spec = _IDENTITIES[provider]
    if gate is not ABSENT:
        spec = {
            **spec,
            "namespaceSelector" if provider == "openstack" else "allowedNamespaces": gate,
        }
    home = "default" if provider == "azure" else None
    return manifest(kind, spec, version=version, name=name, namespace=home)


def reference(provider, name="keys"):
    if provider == "openstack":
        return {"type": "ClusterIdentity", "name": name, "cloudName": "cloud"}
    home = {"namespace": "default"} if provider == "azure" else {}
    return {"kind": _IDENTITIES[provider][0], "name": name, **home}


def cluster(provider, namespace, uses="keys", name="it"):
    """`uses` is the name of an identity, or a whole reference."""
    kind, version, spec = _CLUSTERS[provider]
    spec = {**spec, "identityRef": reference(provider, uses) if isinstance(uses, str) else uses}
    return manifest(kind, spec, version=version, name=name, namespace=namespace)


def role(name, allowed, source=None):
    spec = {"roleARN": f"arn:aws:iam::111122223333:role/{name}", "allowedNamespaces": allowed}
    if source:
        spec["sourceIdentityRef"] = source
    return manifest("AWSClusterRoleIdentity", spec, name=name, namespace=None)


def role_reference(name):
    return {"kind": "AWSClusterRoleIdentity", "name": name}
