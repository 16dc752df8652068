"""However an object is written, its converted text reads as the converted object."""

import random

import pytest

from keelhook.conversion import V1BETA1, V1BETA2, convert
from tests.tools.migrate.converting import converted, values
from tests.tools.migrate.layouts import Scribe

IMAGE = {"url": "http://a/b", "format": "raw", "checksumType": "", "checksum": "c"}
CONDITIONS = [{"type": "Ready", "status": "True"}, {"type": "Other", "message": "a: b"}]
DOMAINS = {"c": {"controlPlane": True, "attributes": {"x": "y"}}, "a": {}, "b": {"attributes": {}}}
POOL = [{"key": "k", "name": "n", "apiGroup": "", "kind": ""}]
BOND = {"mtu": 0, "id": "b", "bondLinks": ["a", "b", "a"], "parameters": {"z": {"a": 1}, "m": 2}}
BODIES = {
    "Metal3Machine": {
        "spec": {
            "providerID": "",
            "image": IMAGE,
            "dataTemplate": {"uid": "1", "name": "d", "namespace": ""},
            "hostSelector": {"matchExpressions": []},
        },
        "status": {
            "conditions": CONDITIONS,
            "ready": True,
            "phase": "p",
            "failureMessage": "m",
            "v1beta2": {"conditions": CONDITIONS[:1]},
        },
    },
    "Metal3Cluster": {
        "spec": {
            "controlPlaneEndpoint": {"host": "", "port": 1},
            "noCloudProvider": True,
            "failureDomains": DOMAINS,
        },
        "status": {"failureDomains": DOMAINS, "ready": False},
    },
    "Metal3DataTemplate": {
        "spec": {
            "templateReference": "t",
            "metaData": {"ipAddressesFromIPPool": POOL, "prefixesFromIPPool": POOL},
            "networkData": {"links": {"bonds": [BOND, BOND], "vlans": []}},
        },
        "status": {"indexes": {"a": 2, "b": 1}},
    },
    "Metal3Remediation": {"spec": {"strategy": {"type": "", "timeout": "5m", "retryLimit": 0}}},
    "Metal3Data": {"spec": {"claim": {}, "template": {"kind": "K"}}},
}


def varied(value, chance):
    """With its keys shuffled, and some left out."""
    if isinstance(value, list):
        return [varied(item, chance) for item in value]
    if not isinstance(value, dict):
        return value
    keys = [key for key in value if chance.random() < 0.9]
    return {key: varied(value[key], chance) for key in chance.sample(keys, len(keys))}


def example(chance, target):
    """A document, and what it must become."""
    kind = chance.choice(list(BODIES))
    obj = {"apiVersion": V1BETA1, "kind": kind, "metadata": {}, **varied(BODIES[kind], chance)}
    if target == V1BETA1:
        obj = convert(obj, V1BETA2, notes=False).object
    wanted = convert(obj, target, notes=False).object
    if chance.random() < 0.5:
        return obj, wanted
    # Its copies become aliases and anchors that must keep their meaning.
    other = {"kind": "Other", "spec": obj.get("spec"), "status": obj.get("status")}
    return tuple(
        {"apiVersion": "v1", "kind": "List", "items": [other, item, other][start:]}
        for start in [chance.randrange(2)]
        for item in (obj, wanted)
    )


def check_layout(seed, target):
    chance = random.Random(seed)
    scribe = Scribe(chance)
    before, after = zip(*(example(chance, target) for _ in range(2)), strict=True)
    untouched = "kind:   Other # stays\n"
    text = f"{scribe.document(before[0])}---\n{untouched}---\n{scribe.document(before[1])}"
    newline = chance.choice(["\n", "\r\n"])
    text = text.removesuffix(chance.choice(["", "\n"])).replace("\n", newline)
    assert values(text)[::2] == list(before), "the scribe is wrong"

    result, _ = converted(text, target)

    assert values(result)[::2] == list(after)
    assert [comment for comment in scribe.comments if result.count(comment) != 1] == []
    assert untouched.replace("\n", newline) in result
    assert result.count("\n") == result.count(newline)
    assert text.endswith("\n") or not result.endswith("\n")
    assert converted(result, target)[0] == result


@pytest.mark.parametrize("target", [V1BETA2, V1BETA1])
@pytest.mark.parametrize("batch", range(5))
def test_any_layout_converts_and_keeps_its_comments(target, batch):
    for seed in range(batch * 60, (batch + 1) * 60):
        check_layout(seed, target)
