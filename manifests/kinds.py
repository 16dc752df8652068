"""The kinds of which an install consists, and those whose CRDs it may take over."""

from keelhook.conversion import Registry, Table
from keelhook.manifests.registrations import API_VERSION, MUTATING, VALIDATING
from keelhook.objects.kinds import Kind, kind_named, split_api_version

_CLUSTER_SCOPED = {
    "Namespace",
    "ClusterRole",
    "ClusterRoleBinding",
    "ClusterPolicyReport",
    VALIDATING,
    MUTATING,
}


def kind_of(api_version: str, name: str) -> Kind:
    group, version = split_api_version(api_version)
    return kind_named(group, name, version, namespaced=name not in _CLUSTER_SCOPED)


def convertible_kinds(registry: Registry) -> dict[Kind, Table]:
    """The kinds whose CRDs may have Keelhook as their converter. No other CRD is ever written."""
    return {kind_of(table.new_api_version, table.kind): table for table in registry.installable()}


REGISTRATION_KINDS = (kind_of(API_VERSION, VALIDATING), kind_of(API_VERSION, MUTATING))
CLUSTER_ROLE_BINDING = kind_of("rbac.authorization.k8s.io/v1", "ClusterRoleBinding")
CONFIG_MAP = kind_of("v1", "ConfigMap")
DEPLOYMENT = kind_of("apps/v1", "Deployment")
SECRET = kind_of("v1", "Secret")
SERVICE = kind_of("v1", "Service")
POLICY_REPORT = kind_of("wgpolicyk8s.io/v1alpha2", "PolicyReport")
CLUSTER_POLICY_REPORT = kind_of("wgpolicyk8s.io/v1alpha2", "ClusterPolicyReport")
