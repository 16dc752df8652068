"""Objects are stored with their zeros and without. Every file that means the same suits both."""

import subprocess

import pytest

from keelhook.tools.sandbox import webhook as local_webhook
from tests.apiserver.conversion_samples import IMAGE
from tests.conversion.objects import across, exactly, make, without_notes
from tests.support.api import Refused, eventually
from tests.support.commands import keelhook
from tests.support.releases import released_python
from tests.support.stage import ADMISSION, upstream_crds
from tests.webhooks.rules.objects import namespace_object

OLD, NEW = "v1beta1", "v1beta2"
HOME = "zeros"
#: The last release that stored the zeros which CAPM3 leaves out.
RELEASE = "e5cf6a0"

ROUTE = {"network": "0.0.0.0", "prefix": 0, "gateway": {"string": "192.0.2.1"}, "services": {}}
BOND = {
    "id": "bond0",
    "bondMode": "802.3ad",
    "bondLinks": [],
    "macAddress": {"fromHostInterface": "eth0"},
    "parameters": {"miimon": {}},
}
NETWORK = {"id": "net", "link": "bond0", "ipAddressFromIPPool": "pool", "routes": [ROUTE]}
MACHINE = {"image": IMAGE, "hostSelector": {"matchLabels": {}}, "userData": {"name": ""}}
SPECS = {
    "DataTemplate": {
        "clusterName": "c",
        "metaData": {"indexes": [{"key": "i", "offset": 0}]},
        "networkData": {
            "links": {"bonds": [BOND]},
            "networks": {"ipv4": [NETWORK]},
            "services": {"dns": []},
        },
    },
    "MachineTemplate": {"template": {"spec": MACHINE}},
    "Cluster": {
        "cloudProviderEnabled": False,
        "controlPlaneEndpoint": {"host": "192.0.2.10", "port": 6443},
        "failureDomains": {"a": {"controlPlane": False, "attributes": {}}},
    },
}
WAYS = ("apply", "replace", "label")
#: The first is as the release stored it, and the second as CAPM3 does.
SPELLINGS = ("released", "capm3")


def old_file(kind, name, spec=None):
    obj = make(kind, OLD, namespace=HOME, spec=spec or SPECS[kind])
    obj["metadata"]["name"] = name
    return obj


def migrated(obj):
    return across(obj, notes=False)


def write(api, way, obj):
    if way == "apply":
        api.apply(obj, "gitops", force=True)
    elif way == "label":
        api.patch(obj, {"metadata": {"labels": {"seen-in": obj["apiVersion"][-7:]}}})
    else:
        version = api.get(obj)["metadata"]["resourceVersion"]
        api.replace(obj | {"metadata": obj["metadata"] | {"resourceVersion": version}})


def stored_spec(api, obj):
    return exactly(api.get(obj, version=NEW)["spec"])


def refuse_edits_as_capm3_does(api):
    rule = {"apiGroups": ["*"], "apiVersions": [NEW], "operations": ["UPDATE"]}
    policy = {
        "matchConstraints": {"resourceRules": [rule | {"resources": ["metal3datatemplates"]}]},
        "validations": [{"expression": "object.spec == oldObject.spec", "message": "modified"}],
    }
    binding = {"policyName": HOME, "validationActions": ["Deny"]}
    for collection, spec in (("policies", policy), ("policybindings", binding)):
        body = {"metadata": {"name": HOME}, "spec": spec}
        api.request("POST", f"{ADMISSION}/validatingadmission{collection}", body)

    def is_in_force():
        edit = {"spec": {"clusterName": "other"}}
        try:
            api.patch(old_file("DataTemplate", "capm3-apply"), edit, version=NEW, dryRun="All")
        except Refused as refused:
            return "modified" in refused.message
        return False

    eventually(is_in_force)


@pytest.fixture(scope="module", autouse=True)
def before(stage, api, tmp_path_factory):
    """Upgrades at the same address, and gives each object's spec as it was stored until then."""
    python = released_python(RELEASE, tmp_path_factory.mktemp("released"))
    released = [*python, "-c", "from keelhook.app.cli import main; main()"]
    stage.install_crds(upstream_crds("metal3", "baremetal-operator"))
    api.create(namespace_object(HOME))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(local_webhook, "KEELHOOK", released)
        server = stage.serve()
    where = [f"--url={server.url}", f"--cert-dir={server.cert_dir}"]
    install = ["install", f"--kubeconfig={stage.kubeconfig}", *where]
    subprocess.run([*released, *install, "--conversion"], check=True, capture_output=True)

    specs = {}
    for kind in SPECS:
        for way in WAYS:
            with_zeros, without = (old_file(kind, f"{each}-{way}") for each in SPELLINGS)
            api.apply(with_zeros, "gitops")
            api.apply(migrated(without), "gitops")
            for obj in (with_zeros, without):
                specs[kind, obj["metadata"]["name"]] = stored_spec(api, obj)
        assert specs[kind, "released-apply"] != specs[kind, "capm3-apply"]
        # The API server now holds what the release made of each object in v1beta1.
        eventually(lambda kind=kind: len(api.list(old_file(kind, ""), resourceVersion="0")) == 6)

    server.kill()
    server.start()
    upgraded = keelhook(*install)
    assert upgraded.returncode == 0, upgraded.stdout + upgraded.stderr
    refuse_edits_as_capm3_does(api)
    yield specs
    for collection in ("policybindings", "policies"):
        api.request("DELETE", f"{ADMISSION}/validatingadmission{collection}")


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("kind", SPECS)
def test_the_old_file_and_the_migrated_ones_change_nothing(api, before, kind, spelling, way):
    old = old_file(kind, f"{spelling}-{way}")
    with_zeros = without_notes(api.get(old_file(kind, f"released-{way}"), version=NEW))
    migrated_by_the_release = migrated(old) | {"spec": with_zeros["spec"]}

    for file in (old, migrated(old), migrated_by_the_release, migrated(old), old):
        write(api, way, file)
        assert stored_spec(api, old) == before[kind, f"{spelling}-{way}"]
        generation = api.get(old)["metadata"]["generation"]
        write(api, way, file)
        assert api.get(old)["metadata"]["generation"] == generation


@pytest.mark.parametrize(
    ("kind", "spec"),
    [
        ("DataTemplate", {"clusterName": "c", "networkData": {"services": {"dns": []}}}),
        ("DataTemplate", {"clusterName": "c", "networkData": {"links": {"vlans": []}}}),
        ("DataTemplate", {"clusterName": "c", "networkData": {"links": {}}}),
        ("DataTemplate", {"clusterName": "c", "metaData": {"strings": []}}),
        ("Machine", {"image": IMAGE, "userData": {"name": ""}}),
        ("Machine", {"image": IMAGE, "dataTemplate": {"kind": "Metal3DataTemplate"}}),
        ("RemediationTemplate", {"template": {"spec": {"strategy": {"type": ""}}}}),
    ],
)
def test_an_applier_can_migrate_a_block_that_holds_only_zeros(api, namespace, kind, spec):
    old = make(kind, OLD, namespace=namespace, spec=spec)
    api.apply(old, "gitops")
    stored = stored_spec(api, old)

    for file in (migrated(old), old):
        api.apply(file, "gitops")
        assert stored_spec(api, old) == stored


@pytest.mark.parametrize("user_data", [{}, {"name": ""}, {"name": "secret"}])
def test_an_applier_can_remove_a_block_as_it_migrates(api, namespace, user_data):
    old = make("Machine", OLD, namespace=namespace, spec={"image": IMAGE, "userData": user_data})
    api.apply(old, "gitops")

    assert "userData" not in api.apply(migrated(old) | {"spec": {"image": IMAGE}}, "gitops")["spec"]


@pytest.mark.parametrize("version", [OLD, NEW])
def test_a_real_edit_to_zero_is_stored(api, namespace, version):
    def template(node_reuse, **selector):
        machine = {"image": IMAGE, "hostSelector": selector}
        spec = {"nodeReuse": node_reuse, "template": {"spec": machine}}
        return make("MachineTemplate", version, namespace=namespace, spec=spec)

    api.create(template(True, matchLabels={"rack": ""}))

    write(api, "replace", template(False))

    spec = api.get(template(False), version=NEW)["spec"]
    assert spec["nodeReuse"] is False
    assert not spec["template"]["spec"].get("hostSelector")
