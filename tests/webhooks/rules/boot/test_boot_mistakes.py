"""The mistakes in ../shared/boot in both versions, their other spellings, and their look-alikes."""

import json

import pytest

from keelhook.conversion import built_in_registry
from keelhook.objects.documents.sources import load_objects
from keelhook.tools.check.run import CheckOptions, check_paths
from keelhook.webhooks.model.cluster import ObjectSet
from tests.support.judging import validate
from tests.support.shared import SHARED, shared
from tests.support.stage import upstream_crds
from tests.webhooks.rules.mistakes import VERSIONS, data_template, machine, network
from tests.webhooks.rules.objects import INFRASTRUCTURE, capa, manifest

RULE_OF_CASE = {
    "class-patch-path": "class-patch-path",
    "imds-tags": "imds-tags",
    "metadata-unrendered": "metal3-metadata-unrendered",
    "pool-shared-address": "metal3-pool-shared",
    "route-prefix": "metal3-route-prefix",
    "template-other-cluster": "metal3-data-template-cluster",
    "two-default-routes": "metal3-default-routes",
    "vlan-name-length": "metal3-interface-name",
}
CLUSTER_API = "cluster.x-k8s.io"
LONG_CARD = {"fromHostInterface": "enp175s0f1np1"}
each_version = pytest.mark.parametrize("version", VERSIONS)


def warnings(obj, rule, **options):
    found = validate(obj, from_file=True, **options).findings
    return [f"{it.field}: {it.message}" for it in found if (it.rule, it.severity) == (rule, "warn")]


def check(objects, tmp_path, **options):
    (file := tmp_path / "objects.yaml").write_text("\n---\n".join(map(json.dumps, objects)))
    return [found for _, found in check_paths([file], CheckOptions(**options)).entries()]


@each_version
@pytest.mark.parametrize("case", sorted(SHARED.glob("boot/*.yaml")), ids=lambda path: path.stem)
def test_a_case_gets_the_finding_on_its_first_line(case, version, tmp_path):
    severity, field = case.read_text().splitlines()[0].removeprefix("# expect: ").split()
    registry, objects = built_in_registry(), []
    for obj in load_objects([case]):
        if table := registry.find(obj["apiVersion"], obj["kind"]):
            obj = table.convert(obj, f"{table.group}/{version}", notes=False).object
        objects.append(obj)

    [found] = [it for it in check(objects, tmp_path) if it.severity in ("warn", "deny", "error")]

    assert (found.rule, found.severity) == (RULE_OF_CASE[case.stem], severity)
    assert field in found.field


@each_version
@pytest.mark.parametrize(
    ("family", "route", "count"),
    [
        ("ipv4", {"network": "10.1.0.0"}, 1),
        ("ipv4", {"network": "10.1.0.0", "prefix": 0}, 1),
        ("ipv4DHCP", {"network": "10.1.0.0", "prefix": 15}, 1),
        ("ipv6", {"network": "2001:DB8::"}, 1),
        ("ipv6SLAAC", {"network": "2001:db8:0:1::", "prefix": 48}, 1),
        ("ipv4", {"network": "10.1.0.0", "prefix": 16}, 0),
        ("ipv4", {"network": "10.1.0.7", "prefix": 32}, 0),
        ("ipv4", {"network": "0.0.0.0"}, 0),
        ("ipv4", {"network": "128.0.0.0", "prefix": 1}, 0),
        ("ipv6", {"network": "0:0::0"}, 0),
        ("ipv4", {"network": "10.1.0.0", "prefix": "${PREFIX}"}, 0),
        ("ipv4", {"network": "${NETWORK}"}, 0),
    ],
)
def test_route_prefix(version, family, route, count):
    obj = data_template(version, networks=network(family, route=route))

    assert len(warnings(obj, "metal3-route-prefix")) == count


def test_a_short_prefix_is_told_both_ways_out():
    obj = data_template(networks=network("ipv4", route={"network": "10.1.0.0", "prefix": 8}))

    assert warnings(obj, "metal3-route-prefix") == [
        'spec.networkData.networks.ipv4[0].routes[0].prefix: 8 is too short for "10.1.0.0"; give '
        'the network\'s prefix, which is at least 16, or write the network as "10.0.0.0"'
    ]


def two_networks(version, first, second):
    networks = {}
    for name, (family, fields) in zip("ab", (first, second), strict=True):
        networks.setdefault(family, []).extend(network(family, id=name, **fields)[family])
    return data_template(version, networks=networks)


def default(address="0.0.0.0", link="nic0", **route):
    return {"link": link, "route": {"network": address, **route}}


@each_version
@pytest.mark.parametrize(
    ("first", "second", "count"),
    [
        pytest.param(("ipv4", default()), ("ipv4", default(prefix=0)), 1, id="prefix left out"),
        pytest.param(("ipv6", default("::")), ("ipv6", default("0::0")), 1, id="IPv6"),
        pytest.param(("ipv4", default()), ("ipv4DHCP", default()), 1, id="beside DHCP"),
        pytest.param(("ipv4", default()), ("ipv6", default("::")), 0, id="one of each family"),
        pytest.param(("ipv4", default()), ("ipv4", default(link="vlan7")), 0, id="two links"),
        pytest.param(("ipv4", default()), ("ipv4", default(prefix=1)), 0, id="half of all"),
    ],
)
def test_default_routes(version, first, second, count):
    assert len(warnings(two_networks(version, first, second), "metal3-default-routes")) == count


def by_annotation(key):
    return {"fromPoolAnnotation": {"object": "baremetalhost", "annotation": key}}


@each_version
@pytest.mark.parametrize(
    ("first", "second", "count"),
    [
        pytest.param({}, ("ipv4", {"fromPoolRef": {"name": "nodes"}}), 1, id="name and reference"),
        pytest.param({}, ("ipv6", {}), 1, id="two families"),
        pytest.param(by_annotation("a"), ("ipv4", by_annotation("a")), 1, id="one annotation"),
        pytest.param(by_annotation("a"), ("ipv4", by_annotation("b")), 0, id="two annotations"),
        pytest.param({}, ("ipv4", {"fromPoolRef": {"name": "disks"}}), 0, id="the reference wins"),
        pytest.param({}, ("ipv4DHCP", default()), 0, id="a gateway from the pool"),
    ],
)
def test_shared_pool(version, first, second, count):
    obj = two_networks(version, ("ipv4", first), second)

    assert len(warnings(obj, "metal3-pool-shared")) == count


@each_version
@pytest.mark.parametrize(
    ("parent", "vlan", "count"),
    [
        pytest.param({"macAddress": LONG_CARD}, {"vlanID": 10}, 1, id="16 characters"),
        pytest.param({"macAddress": LONG_CARD}, {"vlanID": 9}, 0, id="15 characters"),
        pytest.param({"macAddress": LONG_CARD}, {"vlanID": 10, "name": "v"}, 1, id="own name"),
        pytest.param({"macAddress": LONG_CARD, "name": "up"}, {"vlanID": 10}, 0, id="renamed"),
        pytest.param({"name": "storage-uplink"}, {}, 1, id="a long name for the parent"),
        pytest.param({"macAddress": LONG_CARD}, {"vlanID": 10, "vlanLink": "bond0"}, 0, id="bond"),
        pytest.param({}, {"id": "a-long-id-for-a-vlan", "name": "as-long-a-name-too"}, 0, id="ids"),
        pytest.param({"name": "${NAME_OF_THE_CARD}"}, {}, 0, id="a variable"),
        pytest.param({}, {"vlanID": "${NUMBER_OF_THE_VLAN}"}, 0, id="a variable number"),
    ],
)
def test_vlan_name(version, parent, vlan, count):
    obj = data_template(version, ethernets=parent, vlans={"vlanLink": "nic0"} | vlan)

    assert len(warnings(obj, "metal3-interface-name")) == count


@pytest.mark.parametrize(
    "kind", ["AWSMachine", "AWSMachineTemplate", "AWSMachinePool", "AWSManagedMachinePool"]
)
def test_tags_in_the_metadata(kind):
    def count(**options):
        return len(warnings(capa(kind, options), "imds-tags"))

    assert count(instanceMetadataTags="enabled") == 1
    assert count(instanceMetadataTags="disabled") == count() == 0
    assert count(instanceMetadataTags="enabled", httpEndpoint="disabled") == 0


def cluster_class(api_version, kind, path, value):
    patch = {"op": "add", "path": f"/spec/template/spec/{path}", "value": value}
    definition = {"selector": {"apiVersion": api_version, "kind": kind}, "jsonPatches": [patch]}
    spec = {"patches": [{"name": "it", "definitions": [definition]}]}
    return manifest("ClusterClass", spec, group=CLUSTER_API)


OLD, NEW = ((f"{INFRASTRUCTURE}/{version}", "Metal3MachineTemplate") for version in VERSIONS)
KUBEADM = (f"bootstrap.{CLUSTER_API}/v1beta2", "KubeadmConfigTemplate")
ARGUMENTS = "joinConfiguration/nodeRegistration/kubeletExtraArgs"


@pytest.fixture(scope="module")
def crds():
    return upstream_crds("metal3", "cluster-api-1.14")


@pytest.mark.parametrize(
    ("kind", "path", "value", "fix", "needs_crd"),
    [
        (NEW, "image/format", "raw", 'use "/spec/template/spec/image/diskFormat"', False),
        (OLD, "image/diskFormat", "raw", 'use "/spec/template/spec/image/format"', False),
        (NEW, "image", {"format": "raw"}, 'use "/spec/template/spec/image/diskFormat"', False),
        (NEW, "imgae/url", "x", 'did you mean "image"?', True),
        (NEW, "hostSelector/matchExpressions/-", {"keys": "a"}, 'did you mean "key"?', True),
        (KUBEADM, f"{ARGUMENTS}/v", "2", 'it is in a list, so give an index or "-"', True),
        (NEW, "image/diskFormat", "raw", None, False),
        (OLD, "image/format", "raw", None, False),
        (NEW, "hostSelector/matchLabels/example.com~1rack", "a", None, False),
        (NEW, "hostSelector/matchLabels/7", "a", None, False),
        (KUBEADM, f"{ARGUMENTS}/0", {"name": "v", "value": "2"}, None, False),
        (NEW, "${FIELD}", "x", None, False),
    ],
)
def test_class_patch(crds, kind, path, value, fix, needs_crd):
    def fixes(**options):
        found = warnings(cluster_class(*kind, path, value), "class-patch-path", **options)
        return [line.partition("; ")[2] for line in found]

    assert fixes(cluster=crds) == ([fix] if fix else [])
    assert fixes() == ([fix] if fix and not needs_crd else [])


def test_a_class_is_not_called_right_without_the_crd_and_check_uses_the_given_ones(tmp_path):
    def severities(path, **options):
        found = check([cluster_class(*NEW, path, "x")], tmp_path, **options)
        return [each.severity for each in found if each.rule == "class-patch-path"]

    given = [shared("crds", "metal3")]
    assert severities("image/uri") == ["not-checked"]
    assert severities("image/uri", crds=given) == ["warn"]
    assert severities("image/url", crds=given) == []


TEMPLATE = {"kind": "Metal3MachineTemplate", "name": "it"}


def workers(cluster, kind="MachineDeployment", reference=TEMPLATE, **details):
    spec = {"clusterName": cluster, "template": {"spec": {"infrastructureRef": reference}}}
    return [manifest(kind, spec, group=CLUSTER_API, **details)]


def control_plane(cluster, version):
    machines = {"infrastructureRef": TEMPLATE}
    spec = {"machineTemplate": machines if version == "v1beta1" else {"spec": machines}}
    reference = {"controlPlaneRef": {"kind": "KubeadmControlPlane", "name": "it"}}
    return [
        manifest("KubeadmControlPlane", spec, group=f"controlplane.{CLUSTER_API}", version=version),
        manifest("Cluster", reference, group=CLUSTER_API, version=version, name=cluster),
    ]


def of_another_cluster(template, users, owner="depot", name="nodes"):
    data = manifest("Metal3DataTemplate", {"clusterName": owner} if owner else {}, name=name)
    return warnings(template, "metal3-data-template-cluster", cluster=ObjectSet([data, *users]))


@each_version
@pytest.mark.parametrize(
    ("users", "count"),
    [
        pytest.param(workers("shop", "MachineSet"), 1, id="a MachineSet"),
        pytest.param(control_plane("shop", "v1beta1"), 1, id="an old control plane"),
        pytest.param(control_plane("shop", "v1beta2"), 1, id="a new control plane"),
        pytest.param(workers("depot") + control_plane("depot", "v1beta2"), 0, id="its own"),
        pytest.param(workers("shop", namespace="core"), 0, id="another namespace"),
        pytest.param(workers("shop", reference=TEMPLATE | {"name": "b"}), 0, id="another template"),
        pytest.param(workers("shop", reference=TEMPLATE | {"kind": "B"}), 0, id="another kind"),
        pytest.param(workers("${CLUSTER_NAME}"), 0, id="a variable"),
        pytest.param([], 0, id="no user"),
    ],
)
def test_another_clusters_data_template(version, users, count):
    template = machine("Metal3MachineTemplate", version, dataTemplate={"name": "nodes"})

    assert len(of_another_cluster(template, users)) == count
    assert of_another_cluster(template, users, owner=None) == []


def test_another_clusters_data_template_in_a_mapping():
    template = machine("Metal3MachineTemplate", dataTemplate={"name": "default"})
    entry = {"failureDomain": "rack-1", "dataTemplate": {"name": "nodes"}}
    template["spec"]["failureDomainDataTemplates"] = [entry]

    assert of_another_cluster(template, workers("shop")) == [
        'spec.failureDomainDataTemplates[0].dataTemplate.name: Metal3DataTemplate "nodes" belongs '
        'to cluster "depot", but MachineDeployment "it" makes machines of "shop"; correct its '
        "clusterName, or name another"
    ]
