"""An update keeps the stored spelling of a zero, and every real edit."""

import jsonpatch
import pytest

from keelhook.webhooks.engine import Engine
from keelhook.webhooks.model.catalog import Catalog
from keelhook.webhooks.model.cluster import NoCluster
from keelhook.webhooks.old_clients import MUTATORS
from tests.conversion.objects import exactly, make
from tests.support.judging import request_for

ENGINE = Engine(catalog=Catalog((), MUTATORS))


def updated(kind, written, stored):
    obj, old = (make(kind, "v1beta2", spec=spec) for spec in (written, stored))
    mutation = ENGINE.mutate(request_for(obj, old=old, written_version="v1beta2"), NoCluster())
    assert mutation.findings == []
    return exactly(jsonpatch.apply_patch(obj, mutation.patch)["spec"])


def routes(*items):
    return {"networkData": {"networks": {"ipv4": [{"id": "net", "routes": list(items)}]}}}


def interface(**fields):
    return {"metaData": {"fromHostInterfaces": [{"key": "mac", "interface": "eth0", **fields}]}}


def bond(value):
    parameters = [{"name": "miimon", "value": value}]
    return {"networkData": {"links": {"bonds": [{"id": "b", "parameters": parameters}]}}}


@pytest.mark.parametrize(
    ("kind", "one", "other"),
    [
        ("DataTemplate", routes({"network": "::", "prefix": 0}), routes({"network": "::"})),
        ("DataTemplate", {"networkData": {"services": {}}}, {"networkData": {}}),
        ("DataTemplate", interface(fromBootMAC=False), interface()),
        ("Machine", {"hostSelector": {"matchLabels": {}}}, {}),
        ("Machine", {"hostSelector": {"matchLabels": {}}}, {"hostSelector": {}}),
        ("Machine", {"userData": {"name": "s", "namespace": ""}}, {"userData": {"name": "s"}}),
        ("Machine", {"image": {"url": "u", "checksum": ""}}, {"image": {"url": "u"}}),
        (
            "Cluster",
            {"failureDomains": [{"name": "a", "controlPlane": False, "attributes": {}}]},
            {"failureDomains": [{"name": "a"}]},
        ),
    ],
)
def test_the_stored_spelling_stays(kind, one, other):
    assert updated(kind, one, other) == exactly(other)
    assert updated(kind, other, one) == exactly(one)


@pytest.mark.parametrize(
    ("kind", "one", "other"),
    [
        ("MachineTemplate", {"nodeReuse": True}, {"nodeReuse": False}),
        ("Cluster", {"cloudProviderEnabled": False}, {}),
        ("DataTemplate", {"metaData": {}}, {}),
        ("DataTemplate", interface(fromBootMAC=True), interface()),
        ("DataTemplate", routes({"network": "::", "prefix": 8}), routes({"network": "::"})),
        ("DataTemplate", routes({"prefix": 8}), routes({"prefix": 0})),
        ("DataTemplate", bond({"a": 0}), bond({})),
        ("Machine", {"dataTemplate": {}}, {}),
        ("Machine", {"hostSelector": {"matchLabels": {"rack": ""}}}, {}),
        ("Machine", {"hostSelector": {"matchLabels": {"rack": ""}}}, {"hostSelector": {}}),
        ("Machine", {"addedLater": False}, {}),
        ("Machine", {"hostSelector": {"addedLater": False}}, {}),
        ("Machine", {"hostSelector": ""}, {"hostSelector": {}}),
        ("Machine", {"hostSelector": [{}]}, {"hostSelector": [1]}),
    ],
)
def test_a_real_edit_stays(kind, one, other):
    assert updated(kind, one, other) == exactly(one)
    assert updated(kind, other, one) == exactly(other)


def test_an_item_keeps_its_spelling_beside_an_edit_that_moves_it():
    default, edited = {"network": "0.0.0.0"}, {"network": "10.0.0.0", "prefix": 8}

    result = updated("DataTemplate", routes(edited, default), routes(default | {"prefix": 0}))

    assert result == exactly(routes(edited, default | {"prefix": 0}))
