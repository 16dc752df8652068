"""The guide in docs/guard.md, and `keelhook placement`."""

import json

import pytest

from tests.apiserver.placement_site import Site, crds
from tests.support.commands import keelhook
from tests.support.shared import ROOT
from tests.webhooks.placement.objects import HOST, LABEL, data_template

EXAMPLES = ROOT / "examples" / "three-racks"


@pytest.fixture(scope="module")
def placement(stage):
    stage.install_crds(crds("field"))
    stage.start_keelhook()
    return lambda *arguments: keelhook("placement", f"--kubeconfig={stage.kubeconfig}", *arguments)


def test_the_guide(api, placement):
    def kubectl(*arguments):
        done = api.kubectl("-n", "edge", *arguments)
        assert done.returncode == 0, done.stderr
        return done

    applied = kubectl("apply", "-f", EXAMPLES, "-f", EXAMPLES / "with-field")
    assert [line for line in applied.stderr.splitlines() if "has-hosts" not in line] == []
    for machine, host in [(1, 2), (2, 1), (3, 3)]:
        kubectl("annotate", "metal3machine", f"control-plane-{machine}", f"{HOST}=edge/host-{host}")

    denied = api.kubectl("apply", "--dry-run=server", "-f", ROOT / "examples/other-namespace.yaml")
    in_order = placement("-n", "edge")
    kubectl("label", "--overwrite", "baremetalhost", "host-3", f"{LABEL}=rack-4")
    moved = placement("-n", "edge")

    guide = (ROOT / "docs" / "guard.md").read_text()
    assert f"other-namespace.yaml\n{denied.stderr}$ " in guide
    assert (in_order.returncode, moved.returncode) == (0, 1)
    assert f"-n edge\n{in_order.stdout}```" in guide
    assert "rack-4  rack-3-network  default-network  mismatch,unmapped\n" in moved.stdout
    assert moved.stdout.endswith("3 machines, 1 mismatch\n")


def test_every_flag_as_json(api, namespace, placement):
    site = Site(api, namespace, "field", "v1beta2")
    for name, domain in [("bare", None), ("far", "rack-9"), ("free", None), ("fine", "rack-1")]:
        site.host(name, domain)
    for name in ("default", "rack-1", "rack-2", "rack-3"):
        movable = data_template(f"net-{name}", namespace=namespace)
        movable["metadata"]["labels"] = {"clusterctl.cluster.x-k8s.io/move": ""}
        api.create(movable)
    api.create(site.new_template([], name="plain"))
    site.associate(site.machine("a"), "bare")
    site.associate(site.machine("b"), "absent")
    site.machine("c", failureDomain="rack-2")
    site.machine("d", annotations={"cluster.x-k8s.io/cloned-from-name": "plain"})
    site.machine("e", annotations={"cluster.x-k8s.io/cloned-from-name": "deleted"})
    site.machine("f", annotations={HOST: f"{namespace}/fine"}, providerID="metal3://1")

    done = placement("-n", namespace, "-o", "json")

    def rows(*lines):
        keys = ("namespace", "machine", "host", "domain", "inUse", "expected", "flags")
        return [dict(zip(keys, (namespace, *line), strict=True)) for line in lines]

    assert done.returncode == 1
    assert json.loads(done.stdout) == {
        "version": 1,
        "mismatches": 1,
        "machines": rows(
            ("a", "bare", None, "net-default", "net-default", ["unlabelled"]),
            ("b", "absent", None, "net-default", None, ["host-not-found"]),
            ("c", None, None, "net-rack-2", None, ["no-host"]),
            ("d", None, None, "net-default", None, ["no-mapping"]),
            ("e", None, None, "net-default", None, ["template-gone"]),
            ("f", "fine", "rack-1", "net-default", "net-rack-1", ["mismatch"]),
        ),
        "freeHosts": rows(
            (None, "far", "rack-9", None, None, ["unmapped"]),
            (None, "free", None, None, None, ["unlabelled"]),
        ),
        "domains": [
            {"namespace": namespace, "domain": domain, "hosts": hosts, "free": free, "available": 0}
            for domain, hosts, free in [
                (None, 2, 1),
                ("rack-1", 1, 0),
                ("rack-2", 0, 0),
                ("rack-3", 0, 0),
                ("rack-9", 1, 1),
            ]
        ],
        "problems": [],
        "notChecked": [],
    }


def test_an_empty_namespace_is_in_order_and_a_misspelt_one_is_an_error(namespace, placement):
    empty, misspelt = placement("-n", namespace), placement("-n", "egde")

    assert (empty.returncode, empty.stdout) == (0, "0 machines, 0 mismatches\n")
    assert (misspelt.returncode, misspelt.stderr) == (2, 'keelhook: there is no namespace "egde"\n')
