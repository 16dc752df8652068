"""Placement beside the controllers, and what `placement` and `audit` see when it cannot work."""

import json

import pytest

from keelhook.objects.documents.reader import read_manifests
from tests.apiserver.controllers import clone_machine, copy_for_cluster, provision
from tests.apiserver.placement_site import Account
from tests.support.api import Refused, eventually
from tests.support.commands import keelhook
from tests.support.shared import ROOT, SHARED, shared
from tests.support.stage import CRDS, practice_crds, upstream_crds
from tests.webhooks.placement import objects
from tests.webhooks.placement.objects import API, CARRIED, chosen, entry, in_cluster

EXAMPLES = ROOT / "examples" / "cluster-class"
MOVE = "clusterctl.cluster.x-k8s.io/move"
#: A namespace in which an unreadable mapping can be stored.
LENIENT = "lenient-racks"
PER_CLUSTER = [entry(rack, f"$(CLUSTER_NAME)-{rack}") for rack in ("rack-1", "rack-2")]
needs_upstream = pytest.mark.skipif(not SHARED.is_dir(), reason="needs the CRDs in ../shared")


@pytest.fixture(scope="module", autouse=True)
def installed(stage):
    if SHARED.is_dir():
        kinds = ("clusters", "clusterclasses", "kubeadmcontrolplanetemplates")
        core = (f"cluster-api-1.14/{kind}.yaml" for kind in kinds)
        stage.install_crds(upstream_crds("metal3", "metal3-stock", "baremetal-operator", *core))
    else:
        stage.install_crds(practice_crds())
    lenient = {"names": [LENIENT], "rules": {"failure-domain-annotation": "warn"}}
    stage.start_keelhook(configuration={"namespaces": [lenient]})


class Fleet:
    """One namespace, in which the cluster "east" has data templates for two racks."""

    def __init__(self, api, namespace, kubeconfig):
        self.api, self.namespace, self.kubeconfig = api, namespace, kubeconfig
        for suffix in ("default", "rack-1", "rack-2"):
            self.data_template(f"east-{suffix}")

    def data_template(self, name, cluster="east", **metadata):
        obj = objects.data_template(name, cluster, namespace=self.namespace)
        obj["metadata"] |= metadata or {"labels": {MOVE: ""}}
        return self.api.create(obj)

    def template(self, name, entries=PER_CLUSTER, cluster="east"):
        where = {"name": name, "namespace": self.namespace}
        obj = objects.template(entries, form="annotation", default="east-default", **where)
        return self.api.create(in_cluster(cluster, obj) if cluster else obj)

    def host(self, name, domain):
        return self.api.create(objects.host(name, domain, self.namespace))

    def run(self, command, *options):
        where = (f"--kubeconfig={self.kubeconfig}", "-n", self.namespace)
        done = keelhook(command, *where, "-ojson", *options)
        assert done.stdout, done.stderr
        return done.returncode, json.loads(done.stdout)

    def problems(self, status):
        """What `placement` finds, once `audit` has been seen to find the same."""
        (placement_status, report), (audit_status, audit) = self.run("placement"), self.run("audit")
        found = [(p["check"], p["name"], p["field"], p["message"]) for p in report["problems"]]
        audited = [
            (finding["rule"], result["name"], finding["field"], finding["message"])
            for result in audit["results"]
            for finding in result["findings"]
            if finding["severity"] != "not-checked" and "has-hosts" not in finding["rule"]
        ]
        assert sorted(audited) == sorted(found)
        assert (placement_status, audit_status) == (status, status)
        return [f"{check} {name}: {message}" for check, name, _, message in found]


@pytest.fixture
def fleet(api, namespace, stage):
    return Fleet(api, namespace, stage.kubeconfig)


def test_a_rotation_while_a_machine_waits_for_a_host(api, fleet):
    old = fleet.template("old")
    machine = clone_machine(api, old, "m", "east", "rack-1")
    fleet.template("new")
    api.delete(old)

    assert provision(api, machine, fleet.host("h", "rack-2")) == "east-rack-2"
    assert CARRIED not in api.get(machine)["metadata"]["annotations"]
    assert fleet.problems(0) == []


def test_a_carried_mapping_cannot_cross_a_namespace(api, fleet):
    fleet.host("h", "rack-1")
    names = {"rack-1": "core/net"}
    forged = {"version": 1, "template": "workers", "namespace": "core", "dataTemplates": names}
    sent = objects.machine(namespace=fleet.namespace, annotations={CARRIED: json.dumps(forged)})

    with pytest.raises(Refused, match="no usable data template"):
        api.patch(api.create(sent), {"metadata": {"annotations": {objects.HOST: "core/h"}}})


@needs_upstream
def test_the_guides_class_serves_two_clusters(api, stage):
    applied = api.kubectl("apply", "-f", EXAMPLES)
    assert applied.returncode == 0, applied.stderr
    expected = ("has-hosts", "$(CLUSTER_NAME) differs")
    assert [
        line for line in applied.stderr.splitlines() if not any(e in line for e in expected)
    ] == []
    given = {
        each.value["kind"]: each.value
        for each in read_manifests((EXAMPLES / "1-class.yaml").read_bytes())
    }
    source = api.get(given["Metal3MachineTemplate"])
    hosts = [("east", "rack-1"), ("west", "rack-1"), ("west", "rack-2"), ("west", None)]
    copies = {
        name: copy_for_cluster(api, given["ClusterClass"], source, name)
        for name in ("east", "west")
    }

    claimed = [
        provision(
            api,
            clone_machine(api, copies[cluster], f"m{number}", cluster, "rack-2"),
            api.create(objects.host(f"h{number}", rack, "fleet")),
        )
        for number, (cluster, rack) in enumerate(hosts)
    ]

    assert claimed == ["east-rack-1", "west-rack-1", "west-rack-2", "west-default"]
    report = keelhook("placement", f"--kubeconfig={stage.kubeconfig}", "-n", "fleet")
    assert (report.returncode, report.stdout.splitlines()[-1]) == (0, "4 machines, 0 mismatches")


def test_a_machine_with_no_cluster_label_waits_for_it(api, fleet):
    machine = clone_machine(api, fleet.template("t"), "m", None)
    host = fleet.host("h", "rack-1")

    with pytest.raises(Refused) as refusal:
        provision(api, machine, host)

    why = (
        'could boot on the wrong network: Metal3MachineTemplate "t" maps failure domain "rack-1" '
        "by $(CLUSTER_NAME), but the machine has no label cluster.x-k8s.io/cluster-name; "
        "add that label to the machine"
    )
    assert refusal.value.causes == [f'<root>: host "h" {why} [keelhook: placement]']
    assert fleet.problems(1) == [f"machine-held m: the machine waits, since a host {why}"]
    api.patch(machine, {"metadata": {"labels": {objects.CLUSTER_LABEL: "east"}}})
    assert provision(api, machine, host) == "east-rack-1"
    assert fleet.problems(0) == []


def test_a_faulty_mapping_holds_its_machines_until_it_is_mended(api, stage):
    api.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": LENIENT}})
    fleet = Fleet(api, LENIENT, stage.kubeconfig)
    template = fleet.template("t", "rack-1: east-rack-1")
    machine, doomed = (clone_machine(api, template, name, "east") for name in ("m", "doomed"))
    fleet.host("h", "rack-1")
    association = {"metadata": {"annotations": {objects.HOST: f"{fleet.namespace}/h"}}}

    for each in (machine, doomed):
        with pytest.raises(Refused, match='"t" has a mapping that cannot be read'):
            api.patch(each, association)

    path, about = f"/api/v1/namespaces/{LENIENT}/events", "involvedObject.name=m"
    selector = f"{about},reason=PlacementRefused,type=Warning"
    eventually(lambda: api.request("GET", path, fieldSelector=selector)["items"])
    status, report = fleet.run("placement")
    flags = ["no-host", "bad-mapping", "machine-held"]
    assert (status, [row["flags"] for row in report["machines"]]) == (1, [flags, flags])

    api.patch(doomed, {"metadata": {"finalizers": ["example.com/hold"]}})
    api.delete(doomed)
    api.patch(doomed, association)
    api.patch(doomed, {"metadata": {"finalizers": None}})
    assert [each["metadata"]["name"] for each in api.list(machine)] == ["m"]

    api.patch(template, {"metadata": {"annotations": {objects.MAPPING: json.dumps(PER_CLUSTER)}}})
    assert chosen(api.patch(machine, association)) == "east-rack-1"
    assert fleet.problems(0) == []


def test_a_machine_created_paused_follows_its_host(api, fleet):
    fleet.template("workers")
    sent = objects.machine(namespace=fleet.namespace, annotations={objects.PAUSED: ""})
    machine = api.create(in_cluster("east", sent))
    api.patch(machine, {"metadata": {"annotations": {objects.PAUSED: None}}})

    assert provision(api, machine, fleet.host("h", "rack-2")) == "east-rack-2"


def test_a_default_that_the_class_replaces_is_not_missing(api, fleet):
    (path,) = shared("check", "class-placeholder").iterdir()
    for each in read_manifests(path.read_bytes()):
        each.value["metadata"]["namespace"] = fleet.namespace
        if entries := each.value["spec"].pop("failureDomainDataTemplates", None):
            each.value["metadata"]["annotations"] = {objects.MAPPING: json.dumps(entries)}
        api.create(each.value)
    assert fleet.problems(0) == []

    fleet.template("unselected", [entry("rack-1", "rack-1-network")], cluster=None)
    api.delete(objects.data_template("east-default", namespace=fleet.namespace))

    (problem,) = fleet.problems(1)
    assert problem.startswith('data-template-missing unselected: there is no Metal3DataTemplate "e')


@needs_upstream
def test_a_remediation_template_that_a_move_leaves(api, fleet):
    owner = {"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "ClusterClass", "uid": "u"}
    spec = {"template": {"spec": {"strategy": {"type": "Reboot"}}}}
    for name, metadata in {
        "unowned": {},
        "labelled": {"labels": {MOVE: ""}},
        "owned": {"ownerReferences": [owner | {"name": "racks"}]},
    }.items():
        obj = objects.metal3("Metal3RemediationTemplate", name, spec, fleet.namespace)
        api.create(obj | {"metadata": obj["metadata"] | metadata})

    (problem,) = fleet.problems(0)

    assert problem.startswith("left-behind-by-move unowned: no Cluster or ClusterClass owns it")


def test_data_templates_that_are_missing_or_of_another_cluster(api, fleet):
    fleet.data_template("theirs", "west")
    entries = [entry("rack-1", "theirs"), entry("rack-2", "lost"), entry("rack-3", "unused")]
    # No label says whose template this is, but its machines do.
    template = fleet.template("t", entries, cluster=None)
    for number in (1, 2):
        machine = clone_machine(api, template, f"m{number}", "east")
        provision(api, machine, fleet.host(f"h{number}", f"rack-{number}"))

    foreign = (
        'Metal3DataTemplate "theirs" belongs to cluster "west", so CAPM3 renders no data from it '
        'for a machine of "east"; use one whose spec.clusterName equals the label '
        "cluster.x-k8s.io/cluster-name"
    )
    missing = f'there is no Metal3DataTemplate "%s" in "{fleet.namespace}"'
    missing += "; create it, or correct the name"
    assert fleet.problems(1) == [
        f"data-template-other-cluster m1: {foreign}",
        f"data-template-missing m2: {missing % 'lost'}",
        f"data-template-other-cluster t: {foreign}",
        f"data-template-missing t: {missing % 'lost'}",
        f"data-template-missing t: {missing % 'unused'}",
    ]


def test_the_configuration_sets_the_mode_of_each_check(fleet, tmp_path):
    fleet.data_template("theirs", "west")
    fleet.template("t", [entry("rack-1", "theirs"), entry("rack-2", "lost")])
    configuration = tmp_path / "keelhook.yaml"
    configuration.write_text(f"""
        apiVersion: keelhook.io/v1
        rules: {{data-template-missing: "off", failure-domain-has-hosts: "off"}}
        namespaces:
          - selector: {{matchLabels: {{kubernetes.io/metadata.name: {fleet.namespace}}}}}
            rules: {{data-template-other-cluster: warn, failure-domain-template-exists: "off"}}
    """)

    placement_status, placement = fleet.run("placement", f"--config={configuration}")
    audit_status, audit = fleet.run("audit", f"--config={configuration}")

    assert (placement_status, audit_status) == (0, 0)
    shown = [(each["check"], each["severity"]) for each in placement["problems"]]
    assert shown == [("data-template-other-cluster", "warning")]
    audited = [(f["rule"], f["severity"]) for each in audit["results"] for f in each["findings"]]
    assert audited == [("data-template-other-cluster", "warn")]


def test_a_mapped_host_that_got_the_default_for_want_of_a_template(api, fleet):
    old = fleet.template("old")
    fleet.template("new")
    api.delete(old)
    # The control plane provider read the old template just before it was deleted.
    for name, domain in [("mapped", "rack-2"), ("unmapped", "rack-9")]:
        provision(api, clone_machine(api, old, name, "east"), fleet.host(name, domain))

    assert fleet.problems(1) == [
        'default-on-mapped-host mapped: host "mapped" has the default "east-default" because '
        'Metal3MachineTemplate "old" was gone, but its failure domain "rack-2" is mapped to '
        '"east-rack-2"; replace the machine'
    ]


@needs_upstream
def test_a_domain_with_no_entry_and_a_data_template_that_a_move_leaves(api, fleet):
    owner = {
        "apiVersion": "cluster.x-k8s.io/v1beta2",
        "kind": "Cluster",
        "name": "east",
        "uid": "u",
    }
    fleet.data_template("owned", ownerReferences=[owner])
    fleet.data_template("unowned", labels={})
    fleet.data_template("unowned-and-unmapped", labels={})
    fleet.template("t", [entry("rack-1", "owned"), entry("rack-2", "unowned")])
    spec = {
        "controlPlaneEndpoint": {"host": "api.example.com", "port": 6443},
        "failureDomains": [{"name": f"rack-{number}"} for number in (1, 2, 3)],
    }
    api.create(in_cluster("east", objects.metal3("Metal3Cluster", "east-x", spec, fleet.namespace)))

    no_entry, left_behind = fleet.problems(0)

    assert no_entry == (
        'domain-without-entry t: failure domain "rack-3" of cluster "east" has no entry, '
        "so its hosts get the default; add an entry for it"
    )
    assert left_behind.startswith("left-behind-by-move unowned: no Cluster owns it")


@needs_upstream
def test_a_capm3_that_shares_and_moves_data_templates_draws_no_such_problem(api, fleet):
    fleet.data_template("shared", "west", labels={})
    fleet.template("t", [entry("rack-1", "shared")])
    assert len(fleet.run("placement")[1]["problems"]) == 2
    path = f"{CRDS}/metal3datatemplates.{API}"
    versions = api.request("GET", path)["spec"]["versions"]
    relaxed = json.loads(json.dumps(versions))
    del relaxed[-1]["schema"]["openAPIV3Schema"]["properties"]["spec"]["required"]

    def set_crd(label, versions):
        patch = {"metadata": {"labels": {MOVE: label}}, "spec": {"versions": versions}}
        api.request("PATCH", path, patch, content_type="application/merge-patch+json")

    set_crd("", relaxed)
    try:
        assert fleet.problems(0) == []
    finally:
        set_crd(None, versions)


def test_the_free_hosts_of_each_rack(api, fleet):
    hosts = {name: fleet.host(name, "rack-1") for name in ("used", "lent", "idle", "sick", "new")}
    provision(api, clone_machine(api, fleet.template("t"), "m", "east"), hosts["used"])
    api.patch(hosts["lent"], {"spec": {"consumerRef": {"kind": "Other", "name": "x"}}})
    api.patch(hosts["sick"], {"metadata": {"annotations": {"capm3.metal3.io/unhealthy": ""}}})
    status = {
        "provisioning": {"state": "available", "ID": ""},
        **{"errorCount": 0, "errorMessage": "", "operationalStatus": "OK", "poweredOn": False},
    }
    for name in ("lent", "idle", "sick"):
        api.patch(hosts[name], {"status": status}, subresource="status")

    domains = fleet.run("placement")[1]["domains"]

    assert [[*row.values()][1:] for row in domains] == [["rack-1", 5, 3, 1], ["rack-2", 0, 0, 0]]


def test_someone_who_may_not_list_data_templates_is_told_so(api, fleet, control_plane, tmp_path):
    fleet.template("t", [entry("rack-1", "lost")])
    account = Account(api, "placement-reader")
    account.allow(but="metal3datatemplates")
    account.wait_until(True, "list", API, "metal3machines")
    account.wait_until(False, "list", API, "metal3datatemplates")
    fleet.kubeconfig = tmp_path / "kubeconfig"
    control_plane.write_kubeconfig(fleet.kubeconfig, account.token)

    status, report = fleet.run("placement")

    assert (status, report["problems"]) == (0, [])
    assert report["notChecked"][0].startswith("cannot list metal3datatemplates: ")
