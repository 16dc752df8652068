"""A user whose only rights come from a Role in one namespace."""

from keelhook.tools.sandbox.control_plane import ControlPlane
from tests.support.api import Api, eventually

_RBAC = "rbac.authorization.k8s.io"


def tenant_of(namespace, api: Api, control_plane: ControlPlane):
    """An Api that may do anything to Metal3's objects in the namespace. Close its `.http`."""
    named = {"metadata": {"name": "tenant", "namespace": namespace}}
    groups = ["infrastructure.cluster.x-k8s.io", "metal3.io"]
    account = api.create({"apiVersion": "v1", "kind": "ServiceAccount", **named})
    rules = [{"apiGroups": groups, "resources": ["*"], "verbs": ["*"]}]
    api.create({"apiVersion": f"{_RBAC}/v1", "kind": "Role", **named, "rules": rules})
    binding = {
        "roleRef": {"apiGroup": _RBAC, "kind": "Role", "name": "tenant"},
        "subjects": [{"kind": "ServiceAccount", **named["metadata"]}],
    }
    api.create({"apiVersion": f"{_RBAC}/v1", "kind": "RoleBinding", **named, **binding})
    token = api.request("POST", api.path(account, subresource="token"), {"spec": {}})
    tenant = Api(control_plane)
    tenant.http.headers["Authorization"] = f"Bearer {token['status']['token']}"
    hosts = f"/apis/metal3.io/v1alpha1/namespaces/{namespace}/baremetalhosts"
    eventually(lambda: tenant.request("GET", hosts))
    return tenant
