"""`install --conversion` first compares Keelhook with the converter in charge."""

import copy
import json

import pytest
import yaml

from keelhook.app.cluster.client import Client
from keelhook.conversion import built_in_registry
from keelhook.tools.install import agreement
from keelhook.webhooks.model.kinds import METAL3_KINDS, METAL3_MACHINE
from tests.apiserver.installs import (
    GROUP,
    MACHINES,
    VALIDATING,
    Cli,
    as_found,
    exists,
    machine,
    machine_crds,
    nowhere,
    other_converter,
)
from tests.manifests.test_chart import rendered
from tests.support.api import eventually
from tests.support.converter import Converter
from tests.support.shared import shared
from tests.support.stage import upstream_crds

REGISTRY = built_in_registry()


def recorded(name):
    return [json.loads(line) for line in shared("recorded", name).read_text().splitlines()]


def spec_schemas(crd):
    return {
        version["name"]: version["schema"]["openAPIV3Schema"]["properties"]["spec"]
        for version in crd["spec"]["versions"]
    }


def later_capm3(obj, api_version):
    """It converts as today's does, but calls v1beta1's `bootOrder` `bootDevices` in v1beta2."""
    converted = copy.deepcopy(REGISTRY.convert(obj, api_version, notes=False).object)
    spec = converted["spec"]
    for name, other in [("bootOrder", "bootDevices"), ("bootDevices", "bootOrder")]:
        if name in obj["spec"]:
            spec[other] = spec.pop(name)
    return converted


def later_machine_crd(conversion):
    (crd,) = (each for each in machine_crds() if each["metadata"]["name"] in MACHINES)
    schemas = spec_schemas(crd)
    schemas["v1beta1"]["properties"]["bootOrder"] = {"type": "string"}
    schemas["v1beta2"]["properties"]["bootDevices"] = {"type": "string"}
    for schema in schemas.values():
        schema["properties"]["inBothVersions"] = {"type": "string"}
    crd["spec"]["conversion"] = conversion
    return crd


def machine_with(namespace, name, **spec):
    obj = machine(namespace, name)
    return obj | {"spec": obj["spec"] | spec}


@pytest.fixture
def in_charge(stage, server):
    """Starts a converter, and gives the `spec.conversion` that calls it."""
    started = []

    def start(convert):
        started.append(Converter(server.cert_dir, convert))
        return started[-1].conversion

    yield start
    stage.reset()
    for converter in started:
        converter.close()


@pytest.fixture
def install(stage, server, capsys):
    where = [f"--url={server.url}", f"--cert-dir={server.cert_dir}"]
    return lambda *options: Cli(stage.kubeconfig, capsys)("install", *where, *options)


def test_a_field_that_keelhook_does_not_know_stops_it(api, stage, in_charge, install, namespace):
    stage.install_crds([later_machine_crd(in_charge(later_capm3))])
    api.create(machine_with(namespace, "plain", inBothVersions="kept"))
    newer = api.create(machine_with(namespace, "newer", bootDevices="pxe"))
    before = as_found(api, MACHINES)

    for done in (install("--conversion", "--dry-run"), install("--conversion")):
        assert done.returncode == 2
        assert (
            "Keelhook would convert 1 of 2 stored objects otherwise than the converter in charge, "
            "so nothing was changed:\n"
            f'  Metal3Machine {namespace}/newer: spec.bootDevices is "pxe", but would become absent'
            "\nUse a Keelhook that knows this CAPM3, or install without --conversion."
        ) in done.stderr
    assert (as_found(api, MACHINES), exists(api, VALIDATING)) == (before, False)

    assert install().returncode == 0
    api.delete(newer)
    done = install("--conversion")
    assert "Keelhook agrees with the converter in charge on 1 stored object." in done.stdout
    assert "now converted by Keelhook" in done.stdout
    assert "converter in charge" not in install("--conversion").stdout


def test_the_charts_hook_may_compare_and_is_stopped_too(
    api, stage, in_charge, namespace, tmp_path, capsys
):
    stage.install_crds([later_machine_crd(in_charge(later_capm3))])
    api.create(machine_with(namespace, "newer", bootDevices="pxe"))
    chart = rendered({"conversion": True}, namespace=namespace)
    released = [api.create(obj) for (kind, _), obj in chart.items() if kind != "Job"]
    account = chart["ServiceAccount", "keelhook-hook"]
    token = api.request("POST", api.path(account, subresource="token"), {"spec": {}})
    config = yaml.safe_load(stage.kubeconfig.read_text())
    config["users"][0]["user"] = {"token": token["status"]["token"]}
    (tmp_path / "kubeconfig").write_text(json.dumps(config))
    (container,) = chart["Job", "keelhook-take-over"]["spec"]["template"]["spec"]["containers"]
    as_hook = f"--as=system:serviceaccount:{namespace}:keelhook-hook"
    eventually(lambda: api.kubectl("get", "metal3machines", "-A", as_hook).returncode == 0)
    before = as_found(api, MACHINES)

    done = Cli(tmp_path / "kubeconfig", capsys)(*container["args"])

    for obj in released:
        api.delete(obj)
    assert (done.returncode, as_found(api, MACHINES)) == (2, before)
    assert f'Metal3Machine {namespace}/newer: spec.bootDevices is "pxe"' in done.stderr


def test_a_converter_that_does_not_answer_is_not_taken_to_agree(
    api, stage, in_charge, install, namespace
):
    stage.install_crds([later_machine_crd(other_converter(nowhere()))])
    api.create(machine(namespace, "m"))
    before = as_found(api, MACHINES)

    done = install("--conversion")

    assert done.returncode == 2
    assert "cannot read metal3machines in both versions" in done.stderr
    assert (as_found(api, MACHINES), exists(api, VALIDATING)) == (before, False)


def test_what_capm3_itself_replied_is_no_disagreement(api, stage, in_charge, install, namespace):
    """The replies lose zeros, the order of failure domains and a bond parameter with no value."""
    cases = [each for each in recorded("conversions.jsonl") if each["to"] == "v1beta1"]
    replies = {f"case-{number}": case["output"] for number, case in enumerate(cases)}

    def replay(obj, api_version):
        reply = replies[obj["metadata"]["name"]]
        annotations = reply["metadata"].get("annotations", {})
        return reply | {"metadata": obj["metadata"] | {"annotations": annotations}}

    conversion, crds = in_charge(replay), upstream_crds("metal3")
    for crd in crds:
        crd["spec"]["conversion"] = conversion
    stage.install_crds(crds)
    for name, case in zip(replies, cases, strict=True):
        api.create(case["input"] | {"metadata": {"name": name, "namespace": namespace}})

    done = install("--conversion")

    assert done.returncode == 0, done.stderr
    assert f"agrees with the converter in charge on {len(cases)} stored objects" in done.stdout


def test_a_zero_in_either_spelling_is_no_disagreement(api, stage, in_charge, install, namespace):
    def drops_zeros(obj, api_version):
        spec = {"clusterName": "c", "metaData": {"indexes": [{"key": "i", "step": 1}]}}
        route = {"network": "0.0.0.0", "gateway": {"string": "192.0.2.1"}, "services": {}}
        network = {"id": "n", "link": "l", "routes": [route]}
        spec["networkData"] = {"links": {}, "networks": {"ipv4DHCP": [network]}, "services": {}}
        return obj | {"apiVersion": api_version, "spec": spec}

    (crd,) = upstream_crds("metal3/metal3datatemplates.yaml")
    crd["spec"]["conversion"] = in_charge(drops_zeros)
    stage.install_crds([crd])

    def store(name, offset, prefix):
        route = {"network": "0.0.0.0", "gateway": {"string": "192.0.2.1"}, **prefix}
        networks = {"ipv4DHCP": [{"id": "n", "link": "l", "routes": [route]}]}
        indexes = [{"key": "i", "step": 1, **offset}]
        spec = {"metaData": {"indexes": indexes}, "networkData": {"networks": networks}}
        obj = {"apiVersion": f"{GROUP}/v1beta2", "kind": "Metal3DataTemplate"}
        metadata = {"name": name, "namespace": namespace}
        api.create(obj | {"metadata": metadata, "spec": spec | {"clusterName": "c"}})

    store("by-capm3", {}, {})
    store("by-keelhook", {"offset": 0}, {"prefix": 0})
    assert "on 2 stored objects" in install("--conversion", "--dry-run").stdout

    store("no-zero", {}, {"prefix": 8})
    field = "spec.networkData.networks.ipv4DHCP[0].routes[0].prefix"
    assert f"no-zero: {field} is 8, but would become absent" in install("--conversion").stderr


def test_each_recorded_zero_is_no_disagreement():
    crds = {crd["spec"]["names"]["kind"]: crd for crd in upstream_crds("metal3")}
    kinds = {
        k.name: agreement.StoredKind(k, crds[k.name], REGISTRY.of_kind(k.name))
        for k in METAL3_KINDS
    }

    found = {
        case["name"]: [*kinds[case["input"]["kind"]].disagreements(case["output"], case["input"])]
        for case in recorded("zeros.jsonl")
    }

    assert found
    assert {name: fields for name, fields in found.items() if fields} == {}


def test_every_object_is_compared_though_they_change_between_pages(
    api, stage, in_charge, namespace, monkeypatch
):
    crd = later_machine_crd(in_charge(later_capm3))
    stage.install_crds([crd])
    machines = [api.create(machine(namespace, f"m{number}")) for number in range(7)]
    monkeypatch.setattr(agreement, "_PAGE_SIZE", 2)

    class Raced(Client):
        def pages(self, path, **options):
            if "v1beta1" in path:
                api.delete(machines[0])
                api.patch(machines[5], {"spec": {"bootDevices": "pxe"}})
            yield from super().pages(path, **options)

    pages = []
    stored = agreement.StoredKind(METAL3_MACHINE, crd, REGISTRY.of_kind(METAL3_MACHINE.name))
    readings = stored.readings(Raced(stage.kubeconfig), lambda *page: pages.append(page))

    found = {
        new["metadata"]["name"]: len([*stored.disagreements(new, old)]) for new, old in readings
    }
    assert found == {"m1": 0, "m2": 0, "m3": 0, "m4": 0, "m5": 1, "m6": 0}
    assert [page[1:] for page in pages] == [(2, 5), (4, 3), (6, 1), (7, 0)]
