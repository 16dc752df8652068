import pytest
from kubernetes.utils import parse_quantity as official_quantity

from keelhook.objects.quantities import parse_quantity
from tests.support.judging import findings
from tests.webhooks.rules.objects import NUTANIX_MACHINE, manifest

NODES = {"type": "name", "name": "nodes"}
UUID = "0005f1a2-3b4c-4d5e-8f60-718293a4b5c6"
PRISM = {"address": "prism.test", "credentialRef": {"kind": "Secret", "name": "prism"}}
FOREIGN = '"core" is another namespace; use "edge" or leave it out'


def nutanix(kind, **spec):
    return manifest(f"Nutanix{kind}", spec, version="v1beta1")


def machine(**spec):
    return nutanix("Machine", **{**NUTANIX_MACHINE, **spec})


def domain(name, **details):
    return {"name": name, "cluster": NODES, "subnets": [NODES], **details}


def disk(adapter, index=0, kind="Disk"):
    device = {"deviceType": kind, "adapterType": adapter, "deviceIndex": index}
    return {"diskSize": "1Gi", "deviceProperties": device}


@pytest.mark.parametrize("text", ["2Gi", "1.5Ti", "2G", "2e9", "2E", "2E3", "+.5Ki", "500m", "-1k"])
def test_quantities_agree_with_the_kubernetes_client(text):
    assert parse_quantity(text) == float(official_quantity(text))


@pytest.mark.parametrize("value", ["", "Gi", "2GB", "2gi", "2 Gi", "2K", "1e3Gi", "nan", True, []])
def test_what_is_no_quantity(value):
    assert parse_quantity(value) is None


@pytest.mark.parametrize("size", ["2Gi", "2048Mi", "2.2G", 2**31, "2147483648", "1e999"])
def test_enough_memory(size):
    assert findings(machine(memorySize=size)) == []


MACHINE_CASES = {
    "decimal gigabytes": (
        {"memorySize": "2G", "systemDiskSize": "20G", "dataDisks": [{"diskSize": "1G"}]},
        [
            'deny spec.memorySize: "2G" is too small; use "2Gi" or more',
            'deny spec.systemDiskSize: "20G" is too small; use "20Gi" or more',
            'deny spec.dataDisks[0].diskSize: "1G" is too small; use "1Gi" or more',
        ],
    ),
    "a byte short": (
        {"memorySize": 2**31 - 1},
        ['deny spec.memorySize: 2147483647 is too small; use "2Gi" or more'],
    ),
    "no quantity": (
        {"memorySize": "4GB"},
        ['deny spec.memorySize: "4GB" is not a quantity; use "2Gi" or more'],
    ),
    "no CPU": ({"vcpuSockets": 0}, ["deny spec.vcpuSockets: 0 is too few; use 1 or more"]),
    "no image": ({"image": None}, ["deny spec.image: there is no image; set image or imageLookup"]),
    "two images": (
        {"imageLookup": {"baseOS": "ubuntu"}},
        ["deny spec.imageLookup: image and imageLookup exclude each other; keep one"],
    ),
    "a placeholder": (
        {"image": {"type": "name", "name": "PLACEHOLDER"}},
        [
            'warn spec.image.name: "PLACEHOLDER" is a placeholder; '
            "have the ClusterClass patch in a real image"
        ],
    ),
    "a UUID": ({"project": {"type": "uuid", "uuid": UUID}}, []),
    "a name for a UUID": (
        {"cluster": {"type": "uuid", "name": "pe"}},
        [
            'deny spec.cluster.uuid: type "uuid" needs a uuid; set it',
            'deny spec.cluster.name: "pe" is set, but the type is "uuid"; remove it',
        ],
    ),
    "a bad UUID": (
        {"subnet": [{"type": "uuid", "uuid": "1-2"}]},
        [
            'deny spec.subnet[0].uuid: "1-2" is not a UUID; '
            "use 32 hexadecimal digits grouped 8-4-4-4-12"
        ],
    ),
    "a string for an identifier": (
        {"cluster": "pe"},
        ['deny spec.cluster: "pe" is not a mapping; write a mapping here'],
    ),
    "a subnet twice": (
        {"subnet": [NODES, {"type": "uuid", "uuid": UUID}, NODES]},
        ['deny spec.subnet[2]: "nodes" is already item 0; remove one'],
    ),
    "free places and other adapters": (
        {"dataDisks": [disk("SCSI"), disk("SCSI"), disk("SCSI", 1), disk("IDE", 1, "CDRom")]},
        [],
    ),
    "one place twice": (
        {"dataDisks": [disk("SCSI", 1), disk("SCSI", 1)]},
        [
            "deny spec.dataDisks[1].deviceProperties.deviceIndex: "
            "1 is taken by item 0 on the same adapter; use another, or 0 for any"
        ],
    ),
    "a CD-ROM on SATA": (
        {"dataDisks": [disk("SATA", kind="CDRom")]},
        [
            "deny spec.dataDisks[0].deviceProperties.adapterType: "
            '"SATA" takes no CD-ROM; use "IDE" or "PCI"'
        ],
    ),
    "an unnamed GPU": (
        {"gpus": [{"type": "name"}]},
        ["deny spec.gpus[0]: no GPU is named; set name or deviceID"],
    ),
}


@pytest.mark.parametrize("case", MACHINE_CASES)
def test_machine(case):
    spec, expected = MACHINE_CASES[case]

    assert findings(machine(**spec)) == expected


CLUSTER_CASES = {
    "the controller's credentials": ({}, []),
    "its own": ({"prismCentral": PRISM}, []),
    "another namespace's": (
        {
            "prismCentral": {
                **PRISM,
                "credentialRef": {"kind": "Secret", "name": "prism", "namespace": "core"},
                "additionalTrustBundle": {"kind": "ConfigMap", "name": "ca", "namespace": "core"},
            }
        },
        [
            f"deny spec.prismCentral.credentialRef.namespace: {FOREIGN}",
            f"deny spec.prismCentral.additionalTrustBundle.namespace: {FOREIGN}",
        ],
    ),
    "an empty Prism Central": (
        {"prismCentral": {"address": "", "additionalTrustBundle": {"kind": "ConfigMap"}}},
        [
            "deny spec.prismCentral.address: there is no address; set Prism Central's",
            "deny spec.prismCentral.credentialRef: "
            "there are no credentials; name a Secret of this namespace",
            "deny spec.prismCentral.additionalTrustBundle.name: no ConfigMap is named; name one",
        ],
    ),
    "a domain twice": (
        {"failureDomains": [domain("a"), domain("b"), domain("a")]},
        ['deny spec.failureDomains[2].name: "a" is already item 0; remove or rename one'],
    ),
    "a domain's subnet twice": (
        {"failureDomains": [domain("a", subnets=[NODES, NODES])]},
        ['deny spec.failureDomains[0].subnets[1]: "nodes" is already item 0; remove one'],
    ),
    "a metro site": ({"controlPlaneFailureDomains": [{"name": "NutanixMetroSite/north"}]}, []),
    "a domain with no name": (
        {"controlPlaneFailureDomains": [{}]},
        ["deny spec.controlPlaneFailureDomains[0].name: there is no name; give one"],
    ),
    "both lists": (
        {"failureDomains": [], "controlPlaneFailureDomains": [{"name": "a"}]},
        [
            "deny spec.failureDomains: "
            "this excludes controlPlaneFailureDomains, even when empty; keep one of them"
        ],
    ),
}


@pytest.mark.parametrize("case", CLUSTER_CASES)
def test_cluster(case):
    spec, expected = CLUSTER_CASES[case]

    assert findings(nutanix("Cluster", **spec)) == expected


def test_another_secret_of_a_foreign_namespace_is_a_new_fault():
    old, new = (
        nutanix(
            "Cluster", prismCentral={**PRISM, "credentialRef": {"name": n, "namespace": "core"}}
        )
        for n in "ab"
    )

    assert findings(new, old=old) == [f"deny spec.prismCentral.credentialRef.namespace: {FOREIGN}"]


def test_a_failure_domain_says_where_it_is():
    assert findings(nutanix("FailureDomain")) == [
        "deny spec.prismElementCluster: there is no cluster; name a Prism Element",
        "deny spec.subnets: there is no subnet; list at least one",
    ]


@pytest.mark.parametrize(
    "template",
    [
        nutanix("ClusterTemplate", failureDomains=[]),
        nutanix("ClusterTemplate", prismCentral={"address": "", "port": 9440}),
        nutanix("MachineTemplate", image={"type": "name", "name": ""}),
        nutanix("MachineTemplate", image={"type": "name", "name": "placeholder-image"}),
    ],
)
def test_an_incomplete_template_passes(template):
    assert findings(template) == []


def test_what_a_template_does_say_is_judged():
    prism = {"credentialRef": {"name": "prism", "namespace": "core"}}

    assert findings(nutanix("ClusterTemplate", prismCentral=prism)) == [
        f"deny spec.template.spec.prismCentral.credentialRef.namespace: {FOREIGN}"
    ]
    assert findings(nutanix("MachineTemplate", memorySize="2G")) == [
        'deny spec.template.spec.memorySize: "2G" is too small; use "2Gi" or more'
    ]
