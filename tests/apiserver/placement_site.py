"""A namespace with racks in it, and the writes that Cluster API and CAPM3 make there."""

from keelhook.webhooks.catalog import BUILT_IN
from tests.support.api import eventually
from tests.support.shared import SHARED
from tests.support.stage import practice_crds, upstream_crds
from tests.webhooks.placement import objects

RBAC = "rbac.authorization.k8s.io"


def _schema(crd, version="v1beta2"):
    found = next(each for each in crd["spec"]["versions"] if each["name"] == version)
    return found["schema"]["openAPIV3Schema"]["properties"]


def crds(flavour):
    """With the mapping "field", as "released", or "old": serving v1beta1 alone."""
    if SHARED.is_dir():
        stock = [] if flavour == "field" else ["metal3-stock"]
        found = upstream_crds("metal3", "baremetal-operator", *stock)
    else:
        found = practice_crds()
    wanted = ("Machine", "MachineTemplate", "DataTemplate", "DataClaim")
    by_kind = {crd["spec"]["names"]["kind"]: crd for crd in found}
    metal3 = [by_kind[f"Metal3{name}"] for name in wanted]
    if flavour != "field":
        _schema(metal3[0])["status"]["properties"].pop("failureDomain", None)
        _schema(metal3[1])["spec"]["properties"].pop("failureDomainDataTemplates", None)
    if flavour == "old":
        for crd in metal3:
            versions = [each for each in crd["spec"]["versions"] if each["name"] == "v1beta1"]
            crd["spec"]["versions"] = [versions[0] | {"storage": True}]
    return [*metal3, by_kind["BareMetalHost"]]


class Account:
    """A ServiceAccount that may read what the catalog declares, and create Events."""

    def __init__(self, api, name):
        self._api, self._name = api, name
        self.allow()
        subject = {"kind": "ServiceAccount", "name": name, "namespace": "default"}
        account = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name}}
        api.apply(account)
        api.apply(
            self._object("ClusterRoleBinding")
            | {"roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": name}}
            | {"subjects": [subject]}
        )
        path = api.path(account, subresource="token")
        self.token = api.request("POST", path, {"spec": {}})["status"]["token"]

    def allow(self, *, but=None):
        reading = ["get", "list", "watch"]
        grants = [(r.kind.group, r.kind.plural, reading) for r in BUILT_IN.kinds_read()]
        rules = [
            {"apiGroups": [group], "resources": [plural], "verbs": verbs}
            for group, plural, verbs in [*grants, ("", "events", ["create"])]
            if plural != but
        ]
        self._api.apply(self._object("ClusterRole") | {"rules": rules})

    def wait_until(self, allowed, verb, group, plural):
        spec = {
            "user": f"system:serviceaccount:default:{self._name}",
            "resourceAttributes": {"verb": verb, "group": group, "resource": plural},
        }
        path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        ask = self._api.request
        eventually(lambda: ask("POST", path, {"spec": spec})["status"]["allowed"] == allowed)

    def _object(self, kind):
        return {"apiVersion": f"{RBAC}/v1", "kind": kind, "metadata": {"name": self._name}}


class Site:
    def __init__(self, api, namespace, flavour, version):
        self.api, self.namespace, self.flavour, self.version = api, namespace, flavour, version
        self.where = {"namespace": namespace, "version": version}
        self.template = api.create(self.new_template())

    def new_template(self, entries=objects.RACKS, **options):
        if self.flavour == "field":
            return objects.template(entries, namespace=self.namespace, **options)
        return objects.template(entries, form="annotation", **self.where, **options)

    def host(self, name, domain=None):
        return self.api.create(objects.host(name, domain, self.namespace))

    def relabel(self, host, domain):
        self.api.patch(host, {"metadata": {"labels": {objects.LABEL: domain}}})

    def new_machine(self, name="m", **options):
        return objects.machine(name, **self.where, **options)

    def machine(self, name="m", **options):
        return self.api.create(self.new_machine(name, **options))

    def associate(self, machine, host_name, namespace=None):
        annotations = {objects.HOST: f"{namespace or self.namespace}/{host_name}"}
        return self.api.patch(machine, {"metadata": {"annotations": annotations}})

    def claim(self, machine):
        reference = self.api.get(machine)["spec"]["dataTemplate"]
        return self.api.create(objects.claim(machine["metadata"]["name"], reference, **self.where))

    def events(self, machine):
        """What `kubectl describe` would find."""
        selector = f"involvedObject.uid={machine['metadata']['uid']}"
        path = f"/api/v1/namespaces/{self.namespace}/events"
        found = self.api.request("GET", path, fieldSelector=selector)["items"]
        return {f"{event['type']} {event['reason']}: {event['message']}" for event in found}
