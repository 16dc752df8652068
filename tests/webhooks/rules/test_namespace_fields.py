"""Every field of upstream's CRDs that names a namespace is guarded, or is exempt for a reason."""

import re
from typing import NamedTuple

import pytest
import yaml

from keelhook.webhooks.model.cluster import ObjectSet
from tests.support.judging import validate
from tests.support.shared import ROOT, shared
from tests.webhooks.rules.tenants import identity

HOME, ELSEWHERE = "tenant-a", "tenant-b"
EXEMPTIONS_HEADING = "## Fields that need no guard"


class NamespaceField(NamedTuple):
    api_version: str
    kind: str
    namespaced: bool
    #: "[]" is an item of a list, and "*" a value of a map.
    path: tuple

    @property
    def dotted(self):
        return ".".join(self.path).replace(".[]", "[]")


def paths_in(schema, at=()):
    for name, child in schema.get("properties", {}).items():
        if "namespace" in name.lower():
            yield (*at, name)
        yield from paths_in(child, (*at, name))
    for keyword, step in (("items", "[]"), ("additionalProperties", "*")):
        if isinstance(schema.get(keyword), dict):
            yield from paths_in(schema[keyword], (*at, step))


@pytest.fixture(scope="module")
def fields():
    crds = [
        crd["spec"]
        for file in shared("crds").rglob("*.yaml")
        for crd in yaml.load_all(file.read_bytes(), yaml.CSafeLoader)
    ]
    return {
        NamespaceField(
            f"{crd['group']}/{version['name']}",
            crd["names"]["kind"],
            crd["scope"] == "Namespaced",
            path,
        )
        for crd in crds
        for version in crd["versions"]
        for path in paths_in(version["schema"]["openAPIV3Schema"])
    }


class TenantsView(ObjectSet):
    """A cluster whose writer has rights only at home, and whose identities admit only that."""

    def __init__(self):
        own, foreign = (identity("azure", {"list": [name]}, "it") for name in (HOME, ELSEWHERE))
        own["metadata"]["namespace"], foreign["metadata"]["namespace"] = HOME, ELSEWHERE
        super().__init__([own, foreign], complete=True)

    def may_read(self, user, key):
        return key.namespace == HOME


def denials(field, namespace):
    """The fields that are refused in an object whose only content is this reference."""
    *way, last = field.path
    value = {last: namespace, "name": "it"}
    if way[-1] == "consumerRef":
        value["kind"] = "Metal3Machine"
    for step in reversed(way):
        value = [value] if step == "[]" else {step: value}
    metadata = {"name": "it"} | ({"namespace": HOME} if field.namespaced else {})
    obj = {"apiVersion": field.api_version, "kind": field.kind, "metadata": metadata, **value}
    verdict = validate(obj, cluster=TenantsView(), user="tenant")
    return {str(found.field).replace("[0]", "[]") for found in verdict.findings if found.refuses}


def is_guarded(field):
    """Whether the foreign namespace alone makes Keelhook refuse the field, or its reference."""
    blamed = denials(field, ELSEWHERE) - denials(field, HOME)
    return bool(blamed & {field.dotted, field.dotted.rpartition(".")[0]})


def exemptions():
    section = (ROOT / "docs/namespaces.md").read_text().partition(EXEMPTIONS_HEADING)[2]
    _, _, *rows = re.findall(r"^\|(.*)\|(.*)\|(.*)\|$", section.partition("\n#")[0], re.MULTILINE)
    return {
        (kind, path): reason.strip()
        for kinds, paths, reason in rows
        for kind in re.findall(r"\w+", kinds)
        for path in re.findall(r"`(.+?)`", paths)
    }


def test_the_unguarded_fields_are_exactly_those_that_the_manual_exempts(fields):
    unguarded = {(field.kind, field.dotted) for field in fields if not is_guarded(field)}

    assert sorted(unguarded) == sorted(exemptions())


def test_every_exemption_has_a_reason():
    assert {reason[-1:] for reason in exemptions().values()} == {"."}
