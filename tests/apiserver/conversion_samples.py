"""Objects that the API server and Keelhook's rules both accept."""

from tests.conversion.objects import make, mapping

IMAGE = {"url": "http://images.example/node.qcow2", "checksum": "abc"}
MAPPINGS = [mapping("rack-b"), mapping("rack-a"), mapping("rack-c")]
TEMPLATE_METADATA = {"labels": {"example.com/team": "a", "tier": ""}, "annotations": {"n": "1"}}


def machine_spec(**fields):
    return {"image": dict(IMAGE), "dataTemplate": {"name": "nodes"}, **fields}


def new_template(namespace, mappings=MAPPINGS, metadata=TEMPLATE_METADATA):
    spec = {"nodeReuse": False, "template": {"metadata": metadata, "spec": machine_spec()}}
    if mappings is not None:
        spec["failureDomainDataTemplates"] = mappings
    return make("MachineTemplate", "v1beta2", namespace=namespace, spec=spec)


def old_template(namespace, **fields):
    """The same template as someone who knows only v1beta1 would write it."""
    return make(
        "MachineTemplate",
        "v1beta1",
        namespace=namespace,
        spec={"template": {"spec": machine_spec()}, **fields},
    )


_CLUSTER = {
    "controlPlaneEndpoint": {"host": "192.0.2.10", "port": 6443},
    "noCloudProvider": False,
    "failureDomains": {"rack-b": {"controlPlane": False}, "rack-a": {}},
}
_MACHINE = machine_spec(
    image=IMAGE | {"format": "qcow2"},
    providerID="",
    dataTemplate={"name": "nodes", "kind": "Metal3DataTemplate", "uid": "u-1"},
    hostSelector={"matchExpressions": [{"key": "a", "operator": "in", "values": ["1", "1"]}]},
)
_ROUTE = {
    "network": "0.0.0.0",
    "prefix": 0,
    "gateway": {"string": "192.0.2.1", "fromPoolRef": {"kind": "", "name": ""}},
    "services": {"dns": []},
}
_DATA_TEMPLATE = {
    "clusterName": "c",
    "templateReference": "old",
    "metaData": {
        "strings": [],
        "indexes": [{"key": "i", "offset": 0, "step": 0, "prefix": ""}],
        "ipAddressesFromIPPool": [{"key": "ip", "name": "pool", "apiGroup": "", "kind": ""}],
    },
    "networkData": {
        "links": {
            "bonds": [
                {
                    "id": "bond0",
                    "mtu": 1500,
                    "bondMode": "802.3ad",
                    "macAddress": {"string": "", "fromHostInterface": "eth0"},
                    "parameters": {"z": {"a": 1}, "a": {}},
                }
            ]
        },
        "networks": {
            "ipv4": [
                {
                    "id": "net",
                    "link": "bond0",
                    "fromPoolRef": {"kind": "IPPool", "name": "pool"},
                    "routes": [_ROUTE],
                }
            ]
        },
    },
}
_STRATEGY = {"strategy": {"type": "Reboot", "retryLimit": 0, "timeout": "300s"}}

#: For each kind, a v1beta1 spec that is full of what v1beta2 cannot hold.
OLD_SPECS = {
    "Cluster": _CLUSTER,
    "ClusterTemplate": {"template": {"spec": _CLUSTER}},
    "Machine": _MACHINE,
    "MachineTemplate": {"nodeReuse": False, "template": {"spec": _MACHINE}},
    "DataTemplate": _DATA_TEMPLATE,
    "Data": {"claim": {}, "template": {"name": "t", "uid": "u-2"}, "templateReference": "old"},
    "DataClaim": {"template": {"name": "t", "namespace": "", "uid": "u-2"}},
    "Remediation": _STRATEGY,
    "RemediationTemplate": {"template": {"spec": _STRATEGY}},
}
