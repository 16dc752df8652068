"""The writes that one machine causes, from its creation to its removal.

They follow the source of Cluster API v1.13.2 (the MachineSet and Machine controllers, and the
patch helper, which writes conditions, then the object, then the rest of its status) and of CAPM3
v1.13.2. Each reconcile that changes something is made once, and none is retried. Left out are
the writes to kinds that no release guards, and the repeats of a label sync that changes nothing.
"""

from collections.abc import Iterator

from keelhook.objects.errors import UserError
from tests.support.api import Api
from tests.webhooks.placement.objects import API, CLUSTER_LABEL, HOST, metal3

_MACHINE_FINALIZER, _CLAIM_FINALIZER, _DATA_FINALIZER = (
    f"{kind}.{API}" for kind in ("metal3machine", "metal3dataclaim", "metal3data")
)
_LABELS = {CLUSTER_LABEL: "edge", "cluster.x-k8s.io/set-name": "workers"}
_TIME = "2026-01-01T00:00:00Z"
STATUS = "Its conditions and status"
OTHERS = "The host, and the others' status"
REMOVAL = "Deletions, and the finalizers' removal"


class MachineLife:
    """`host` is in rack-2. `placed` says whether a webhook should give it that rack's network."""

    def __init__(self, api: Api, template: dict, host: dict, name: str, *, placed: bool) -> None:
        self.api, self.template, self.host, self.name = api, template, host, name
        self.home = template["metadata"]["namespace"]
        self.network = {"name": "rack-2-network" if placed else "default-network"}
        self.network["namespace"] = self.home

    def writes(self) -> Iterator[str]:
        """Makes each write, and then yields what it was."""
        yield from self._clone()
        yield from self._take_a_host()
        yield from self._render_data()
        yield from self._come_up()
        yield from self._leave()

    def _clone(self) -> Iterator[str]:
        api, template = self.api, self.template
        synced = {"name": self.name, "namespace": self.home, "labels": _LABELS}
        cloned_from = {
            "cluster.x-k8s.io/cloned-from-name": template["metadata"]["name"],
            "cluster.x-k8s.io/cloned-from-groupkind": f"{template['kind']}.{API}",
        }
        owners = [self._cluster_api_owner("MachineSet")]
        typed = {"apiVersion": template["apiVersion"], "kind": "Metal3Machine"}
        metadata = synced | {"annotations": cloned_from, "ownerReferences": owners}
        cloned = typed | {"metadata": metadata, "spec": template["spec"]["template"]["spec"]}
        self.machine = api.apply(cloned, "capi-machineset", force=True)
        yield "The machine is created"
        managers = self.machine["metadata"]["managedFields"]
        del managers[0]["fieldsV1"]["f:metadata"]["f:labels"]
        api.patch(self.machine, {"metadata": {"managedFields": managers}})
        yield "Its labels change managers"
        api.apply(typed | {"metadata": synced}, "capi-machineset-metadata", force=True)
        yield "Its labels change managers"
        yield self._conditions("WaitingForMetal3MachineOwnerRef")
        owners = [self._cluster_api_owner("Machine") | {"controller": True}]
        api.patch(self.machine, {"metadata": {"ownerReferences": owners}})
        yield "Its Machine becomes its owner"
        yield self._conditions("WaitingForBootstrapData")
        held = {"finalizers": [_MACHINE_FINALIZER]}
        api.patch(self.machine, {"metadata": held, "spec": {"failureDomain": "rack-2"}})
        yield "It gets a finalizer and a failure domain"

    def _take_a_host(self) -> Iterator[str]:
        api = self.api
        consumer = {"kind": "Metal3Machine", "name": self.name, "namespace": self.home}
        api.patch(self.host, {"spec": {"consumerRef": consumer}})
        yield OTHERS
        yield self._conditions("Associated")
        on_host = {HOST: f"{self.home}/{self.host['metadata']['name']}"}
        chosen = api.patch(self.machine, {"metadata": {"annotations": on_host}})["spec"]
        if chosen["dataTemplate"]["name"] != self.network["name"]:
            raise UserError(f"a machine did not get {self.network['name']}")
        yield "It gets a host"
        yield self._status(userData=self._secret("bootstrap"))
        claim = metal3("Metal3DataClaim", self.name, {"template": self.network}, self.home)
        owners = [_owner(self.machine) | {"controller": True}]
        claim["metadata"] |= _held(_MACHINE_FINALIZER) | {"ownerReferences": owners}
        self.claim = api.create(claim)
        yield "Its claim is created"
        yield self._conditions("WaitingForMetal3Data")
        # CAPM3 fills in the namespace of a reference that placing has not written.
        if "namespace" not in chosen["dataTemplate"]:
            api.patch(self.machine, {"spec": {"dataTemplate": self.network}})
            yield "It gets a host"

    def _render_data(self) -> Iterator[str]:
        api, name = self.api, f"{self.network['name']}-0"
        claim = {"name": self.name, "namespace": self.home}
        data = metal3("Metal3Data", name, {"index": 0, "template": self.network}, self.home)
        data["spec"]["claim"] = claim
        owners = [_owner(self.claim), _owner(self.machine)]
        data["metadata"] |= _held(_CLAIM_FINALIZER) | {"ownerReferences": owners}
        self.data = api.create(data)
        yield "Its Metal3Data is created"
        api.patch(self.claim, {"metadata": _held(_MACHINE_FINALIZER, _CLAIM_FINALIZER)})
        yield "The claim gets a finalizer"
        rendered = {"renderedData": {"name": name, "namespace": self.home}}
        yield self._others_status(self.claim, **rendered)
        yield self._index([{"name": self.name, "index": 0}])
        secrets = {"metaData": self._secret("metadata"), "networkData": self._secret("networkdata")}
        api.patch(
            self.data, {"metadata": _held(_CLAIM_FINALIZER, _DATA_FINALIZER), "spec": secrets}
        )
        yield "The Metal3Data gets a finalizer and its Secrets"
        yield self._others_status(self.data, ready=True)
        api.patch(self.host, {"spec": {"online": True} | secrets})
        yield OTHERS
        yield self._conditions("SecretsReady")
        addresses = [{"type": "InternalIP", "address": "192.0.2.10"}]
        yield self._status(**rendered, **secrets, addresses=addresses, lastUpdated=_TIME)

    def _come_up(self) -> Iterator[str]:
        provider_id = f"metal3://{self.home}/{self.host['metadata']['name']}/{self.name}"
        self.api.patch(self.machine, {"spec": {"providerID": provider_id}})
        yield "It gets a providerID"
        yield self._status(initialization={"provisioned": True})

    def _leave(self) -> Iterator[str]:
        api = self.api
        api.delete(self.machine)
        yield REMOVAL
        for obj, last in ((self.claim, _CLAIM_FINALIZER), (self.data, _DATA_FINALIZER)):
            stored = api.get(obj)
            api.replace(stored | {"metadata": stored["metadata"] | {"finalizers": [last]}})
            yield REMOVAL
            api.delete(obj)
            yield REMOVAL
            api.patch(obj, {"metadata": {"finalizers": None}})
            yield REMOVAL
        yield self._index(None)
        released = dict.fromkeys(("consumerRef", "metaData", "networkData"))
        api.patch(self.host, {"spec": released | {"online": False}})
        yield OTHERS
        yield self._conditions("Deleting")
        yield self._status(renderedData=None, metaData=None, networkData=None)
        api.patch(self.machine, {"metadata": {"finalizers": None}})
        yield REMOVAL

    def _conditions(self, reason: str) -> str:
        condition = {
            "status": "False",
            "reason": reason,
            "message": "",
            "lastTransitionTime": _TIME,
        }
        types = ("Ready", "AssociateBareMetalHost", "Paused")
        return self._status(conditions=[condition | {"type": each} for each in types])

    def _status(self, **fields: object) -> str:
        self.api.patch(self.machine, {"status": fields}, subresource="status")
        return STATUS

    def _others_status(self, obj: dict, **fields: object) -> str:
        self.api.patch(obj, {"status": fields}, subresource="status")
        return OTHERS

    def _index(self, indexes: list | None) -> str:
        template = metal3("Metal3DataTemplate", self.network["name"], {}, self.home)
        return self._others_status(template, indexes=indexes, lastUpdated=_TIME)

    def _secret(self, purpose: str) -> dict:
        return {"name": f"{self.name}-{purpose}", "namespace": self.home}

    def _cluster_api_owner(self, kind: str) -> dict:
        named = {"kind": kind, "name": self.name, "uid": f"{kind}-{self.name}"}
        return {"apiVersion": "cluster.x-k8s.io/v1beta2", **named}


def _owner(obj: dict) -> dict:
    named = {key: obj["metadata"][key] for key in ("name", "uid")}
    return {"apiVersion": obj["apiVersion"], "kind": obj["kind"], **named}


def _held(*finalizers: str) -> dict:
    return {"finalizers": [*finalizers], "labels": _LABELS}
