"""Public manifests, converted as files, meet a real API server."""

import csv
import re
from collections import Counter

import pytest

from keelhook.conversion import V1BETA1, V1BETA2
from keelhook.conversion.notes import UPSTREAM
from keelhook.objects.documents.reader import Source, read_manifests
from keelhook.tools.files.envsubst import fill
from tests.conversion.objects import KINDS, exactly, without_notes
from tests.support.api import Refused
from tests.support.commands import https_client, keelhook
from tests.support.objects import conversion_review
from tests.support.shared import shared
from tests.support.stage import upstream_crds
from tests.tools.migrate.converting import converted, manifest, values

# A variable gets the first value whose pattern its name holds.
FILLERS = {
    "PORT|COUNT|REPLICAS|PREFIX": "24",
    "CHECKSUM_TYPE": "sha256",
    "FORMAT": "raw",
    "URL|CHECKSUM": "http://192.0.2.1/node.img",
    "HOST|_IP|GATEWAY|DNS": "192.0.2.1",
    "EXTRA_CONFIG": "",
    "": "a",
}


@pytest.fixture(scope="module")
def webhook(stage):
    """Not registered, so the API server judges each version by its schema alone."""
    stage.install_crds(upstream_crds("metal3"))
    with https_client(stage.serve()) as client:
        yield client


def filled(text):
    text = re.sub(r"<([A-Z0-9_]+)>", r"${\1}", text)  # A guide's placeholders.
    names = fill(Source(text), {}).unset
    environment = {
        name: next(value for pattern, value in FILLERS.items() if re.search(pattern, name))
        for name in names
    }
    return read_manifests(fill(Source(text), environment).text.encode())


def refusal(api, obj, namespace):
    """None if the API server accepts it."""
    obj = obj | {"metadata": obj["metadata"] | {"namespace": namespace}}
    try:
        api.create(obj, dryRun="All", fieldValidation="Strict")
    except Refused as error:
        if error.code not in (400, 422):
            raise
        return error.message
    return None


def as_the_webhook_converts(webhook, obj, target):
    review = webhook.post("/convert", json=conversion_review([obj], target)).json()
    [result] = review["response"]["convertedObjects"]
    result["metadata"].get("annotations", {}).pop(UPSTREAM, None)
    return without_notes(result)


def with_raised_owners(obj, source, target):
    """The one difference from `/convert`, which may not touch metadata."""
    for owner in obj["metadata"].get("ownerReferences", ()):
        if owner["kind"] in KINDS and owner["apiVersion"] == source:
            owner["apiVersion"] = target
    return obj


def recorded_as_accepted(source):
    with shared("manifests", "verdicts.tsv").open(newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    rows = [row for row in rows if row["apiVersion"] == source and row["kind"] in KINDS]
    accepted = Counter(row["file"] for row in rows if row["verdict"] == "accepted")
    return {row["file"]: accepted[row["file"]] for row in rows}


@pytest.mark.parametrize(("source", "target"), [(V1BETA1, V1BETA2), (V1BETA2, V1BETA1)])
def test_public_documents_are_accepted_once_converted(api, webhook, namespace, source, target):
    recorded = recorded_as_accepted(source)
    accepted = dict.fromkeys(recorded, 0)
    for name in recorded:
        path = shared("manifests", name)
        done = keelhook("convert", f"--to={target.rpartition('/')[2]}", path)
        assert done.returncode in (0, 1), done.stderr
        # Filled after converting, as clusterctl would.
        for before, after in zip(filled(path.read_text()), filled(done.stdout), strict=True):
            old, new, where = before.value, after.value, f"{name}:{before.line}"
            if old["apiVersion"] != source or old["kind"] not in KINDS:
                continue
            wanted = as_the_webhook_converts(webhook, old, target)
            assert exactly(new) == exactly(with_raised_owners(wanted, source, target)), where
            if refusal(api, old, namespace) is None:
                assert refusal(api, new, namespace) is None, where
                accepted[name] += 1

    assert accepted == recorded
    assert sum(accepted.values()) > 0


ETHERNET = "type: phy, id: e, macAddress: {fromHostInterface: eth0}"
BOND = "id: b, bondMode: 802.3ad, bondLinks: [e], macAddress: {fromHostInterface: eth0}"
ROUTE = "{network: 0.0.0.0, gateway: {string: 192.0.2.1}}"


@pytest.mark.parametrize(
    ("network_data", "field"),
    [
        (f"links: {{ethernets: [{{{ETHERNET}, mtu: 1000}}]}}", "links.ethernets[0].mtu"),
        (f"links: {{bonds: [{{{BOND}}}]}}", "links.bonds[0].parameters"),
        (f"links: {{bonds: [{{{BOND}, parameters: {{a: 1}}}}]}}", "links.bonds[0].parameters"),
        (
            f"networks: {{ipv4DHCP: [{{id: a, link: e, routes: [{ROUTE}, {ROUTE}]}}]}}",
            "networks.ipv4DHCP[0].routes[1]",
        ),
    ],
    ids=["a new bound", "a bare bond", "a plain parameter", "two routes to one network"],
)
@pytest.mark.usefixtures("webhook")
def test_what_only_v1beta2_refuses_is_reported(api, namespace, network_data, field):
    body = f"metadata: {{name: a}}\nspec: {{clusterName: a, networkData: {{{network_data}}}}}\n"
    old = manifest("Metal3DataTemplate", body)

    new, [notice] = converted(old, partial=False)

    assert refusal(api, values(old)[0], namespace) is None
    assert field in refusal(api, values(new)[0], namespace)
    assert re.match(rf"4:\d+: will be refused: spec\.networkData\.{re.escape(field)}", notice)


@pytest.mark.parametrize(
    ("kind", "spec", "field"),
    [
        ("Metal3DataTemplate", "{metaData: {strings: [{key: a, value: b}]}}", "spec.clusterName"),
        ("Metal3Machine", "{image: {url: 'oci://a/b'}}", "spec.image.checksum"),
    ],
)
@pytest.mark.usefixtures("webhook")
def test_what_only_v1beta1_refuses_is_reported(api, namespace, kind, spec, field):
    new = manifest(kind, f"metadata: {{name: a}}\nspec: {spec}\n", V1BETA2)

    old, [notice] = converted(new, V1BETA1, partial=False)

    assert field in refusal(api, values(old)[0], namespace)
    assert re.match(rf"4:\d+: will be refused: {field}: v1beta1 requires it; ", notice)
