"""The kinds that several rules and mutators share."""

from keelhook.conversion import metal3
from keelhook.objects.kinds import Kind, kind_named

INFRASTRUCTURE = metal3.API.group


def _metal3(name: str) -> Kind:
    # Rules are written for the new version alone; the engine converts older objects first.
    return kind_named(INFRASTRUCTURE, name, metal3.API.new_version)


METAL3_CLUSTER = _metal3("Metal3Cluster")
METAL3_CLUSTER_TEMPLATE = _metal3("Metal3ClusterTemplate")
METAL3_MACHINE = _metal3("Metal3Machine")
METAL3_MACHINE_TEMPLATE = _metal3("Metal3MachineTemplate")
METAL3_DATA_TEMPLATE = _metal3("Metal3DataTemplate")
METAL3_DATA = _metal3("Metal3Data")
METAL3_DATA_CLAIM = _metal3("Metal3DataClaim")
METAL3_REMEDIATION = _metal3("Metal3Remediation")
METAL3_REMEDIATION_TEMPLATE = _metal3("Metal3RemediationTemplate")

METAL3_KINDS = tuple(_metal3(table.kind) for table in metal3.TABLES)

BARE_METAL_HOST = Kind("metal3.io", "BareMetalHost", "baremetalhosts", ("v1alpha1",))
NAMESPACE_KIND = Kind("", "Namespace", "namespaces", ("v1",), namespaced=False)
CRD_KIND = kind_named("apiextensions.k8s.io", "CustomResourceDefinition", "v1", namespaced=False)
#: The API server labels every namespace with its name.
NAME_LABEL = "kubernetes.io/metadata.name"
