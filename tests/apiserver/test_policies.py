"""`check` and `audit` against the API server's own ValidatingAdmissionPolicies.

KEELHOOK_POLICY_OBJECTS sets the number of objects in each comparison. `-s` shows the counts.
"""

import json
import os
import re
from collections import Counter
from random import Random

import pytest

from keelhook.objects.documents.sources import load_objects
from keelhook.tools.check.run import CheckOptions, check_paths
from keelhook.webhooks.model.settings import Settings
from tests.apiserver.policy_set import (
    CRDS,
    FACTS,
    GROUP,
    METAL3,
    POLICIES,
    core,
    crd,
    draw,
    policy,
    rule,
)
from tests.support.api import Refused, eventually
from tests.support.commands import keelhook
from tests.support.shared import ROOT
from tests.support.stage import ADMISSION, main_crds

COUNT = int(os.environ.get("KEELHOOK_POLICY_OBJECTS", "150"))
EXAMPLES = ROOT / "examples/policies"
NO_RULES = {"rules": {"*": "off"}}
NAMES = {obj["metadata"]["name"] for obj in POLICIES}
ANSWER = re.compile(r"ValidatingAdmissionPolicy '([^']+)'.*?(?:'|request): (.*)", re.DOTALL)
#: The two word their errors differently.
ERROR = re.compile("resulted in error|failed to configure|fails with an error|cannot run")


def cluster_api_crd(kind):
    definition = crd(kind, f"{kind.lower()}s", "Namespaced")
    definition["metadata"]["name"] = f"{kind.lower()}s.cluster.x-k8s.io"
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1beta2", "served": True, "storage": True}
    versions = [version | {"schema": {"openAPIV3Schema": schema}}]
    definition["spec"] |= {"group": "cluster.x-k8s.io", "versions": versions}
    return definition


@pytest.fixture(scope="module")
def files(stage, api, tmp_path_factory):
    """Installs the policies, and gives a folder with the same as files."""
    metal3 = [each for each in main_crds() if each["spec"]["group"] == METAL3]
    crds = [*CRDS, *metal3, *map(cluster_api_crd, ("Cluster", "MachineDeployment"))]
    stage.install_crds(crds)
    stage.start_keelhook(configuration=NO_RULES)
    last = policy("last", "false", rules=[rule(resourceNames=["last"])], action="Deny")
    for obj in (*FACTS, *POLICIES, *load_objects([EXAMPLES]), *last):
        api.create(obj, fieldValidation="Strict")
    probe = core("Widget", "last", "policy-prod") | {"apiVersion": f"{GROUP}/v1"}
    eventually(lambda: {key[:2] for key in answers(api, api.create, probe)} >= {("last", "deny")})
    folder = tmp_path_factory.mktemp("policies")
    (folder / "policies.json").write_text(json.dumps([*POLICIES, *FACTS]))
    (folder / "crds.json").write_text(json.dumps(crds))
    yield folder
    for plural in ("validatingadmissionpolicybindings", "validatingadmissionpolicies"):
        api.request("DELETE", f"{ADMISSION}/{plural}")
    eventually(lambda: not answers(api, api.create, probe))


def answer(name, severity, message):
    return name, severity, "error" if ERROR.search(message) else message


def answers(api, write, obj):
    """Every warning of a dry run, and its denial. The API server names only one."""
    said = []
    try:
        write(obj, dryRun="All")
    except Refused as error:
        reason = " (Forbidden)" if error.status["reason"] == "Forbidden" else ""
        said.append(("deny", error.message + reason))
    said += (("warn", text) for text in api.warnings if "AdmissionPolicy" in text)
    assert all(ANSWER.search(text) for _, text in said), said
    return {answer(at[1], level, at[2]) for level, text in said for at in [ANSWER.search(text)]}


def check(objects, folder, **options):
    """The policies' findings on each object."""
    (folder / "objects.jsonl").write_text("\n---\n".join(map(json.dumps, objects)))
    settings = Settings.model_validate(NO_RULES)
    report = check_paths([folder / "objects.jsonl"], CheckOptions(settings=settings, **options))
    assert report.problems == []
    by_line = {result.place.line: result.entries for result in report.results}
    return [
        {answer(each.rule, each.severity.value, each.message) for each in by_line.get(line, ())}
        for line in range(1, 2 * len(objects), 2)
    ]


def compare(cases, folder, *, unknowable, **options):
    """Policy by policy, with the messages. Returns the policies that both sides saw fail."""
    counts, seen, disagreements = Counter(), set(), []
    findings = check([obj for obj, _ in cases], folder, **options)
    for (obj, theirs), found in zip(cases, findings, strict=True):
        unknown = {name for name, level, _ in found if level == "not-checked"}
        ours = {each for each in found if each[1] in ("deny", "warn")}
        missed = {each for each in theirs - ours if each[0] not in unknown}
        denied = any(level == "deny" for _, level, _ in theirs)
        invented = {each for each in ours - theirs if not (denied and each[1] == "deny")}
        if missed or invented or unknown - unknowable:
            disagreements.append(f"{missed=} {invented=} {unknown=} {json.dumps(obj)[:500]}")
        counts.update(denied=denied, agreed_findings=len(ours & theirs), not_checked=bool(unknown))
        seen |= {name for name, _, _ in ours & theirs}
    print(f"{len(cases)} objects: {dict(counts)}, {len(disagreements)} disagreements")
    assert not disagreements, "\n".join(disagreements[:10])
    return seen


@pytest.fixture(scope="module")
def creations(api, files):
    random = Random("creations")
    return [(obj, answers(api, api.create, obj)) for obj in (draw(random) for _ in range(COUNT))]


def test_policies_from_the_cluster(stage, creations, tmp_path):
    seen = compare(creations, tmp_path, unknowable={"writer"}, kubeconfig=stage.kubeconfig)

    assert NAMES - seen == {"status", "audit", "writer"}


def test_policies_from_files(files, creations, tmp_path):
    # Files cannot show that a param, or its kind, does not exist.
    unknowable = {"writer", "by-name", "not-found", "unserved"}
    paths = {"policies": [files / "policies.json", EXAMPLES], "crds": [files / "crds.json"]}

    seen = compare(creations, tmp_path, unknowable=unknowable, **paths)

    assert NAMES - seen <= {"status", "audit", *unknowable}


def test_edits_of_stored_objects(api, stage, files, creations, tmp_path):
    def identity(obj):
        return obj["kind"], obj["metadata"].get("namespace"), obj["metadata"]["name"]

    random, stored, cases = Random("edits"), {}, []
    while len(cases) < COUNT:
        obj = draw(random)
        if obj["kind"] == "Namespace":
            continue  # It could never be removed.
        if obj["kind"] != "ConfigMap":
            # A file that shares no field with the stored object does not show who wrote that.
            obj.setdefault("spec", {})
        if old := stored.get(identity(obj)):
            revision = {"resourceVersion": old["metadata"]["resourceVersion"]}
            edit = obj | {"metadata": obj["metadata"] | revision}
            if obj["apiVersion"] == old["apiVersion"] or obj["kind"] != "Metal3MachineTemplate":
                cases.append((obj, answers(api, api.replace, edit)))
        elif all(level != "deny" for _, level, _ in answers(api, api.create, obj)):
            stored[identity(obj)] = api.create(obj)

    options = {"kubeconfig": stage.kubeconfig, "update": True}
    assert "old" in compare(cases, tmp_path, unknowable={"writer"}, **options)


def cluster_api(kind, labels=None, **spec):
    obj = core(kind, "example", "policy-dev", labels, spec=spec)
    return obj | {"apiVersion": "cluster.x-k8s.io/v1beta2"}


def old_template(host):
    image = {"url": f"https://{host}/node.raw", "checksum": f"https://{host}/node.sha256sum"}
    obj = core("Metal3MachineTemplate", "example", "policy-dev")
    return obj | {
        "apiVersion": f"{METAL3}/v1beta1",
        "spec": {"template": {"spec": {"image": image}}},
    }


OFF_MIRROR = (
    "https://example.org/node.raw is not on the mirror; copy it to https://mirror.example.com/"
)


@pytest.mark.parametrize(
    ("obj", "expected"),
    [
        (old_template("mirror.example.com"), None),
        (old_template("example.org"), ("images-from-mirror", "deny", OFF_MIRROR)),
        (cluster_api("Cluster", {"example.com/team": "edge"}), None),
        (cluster_api("Cluster"), ("required-label", "warn", "add the label example.com/team")),
        (cluster_api("MachineDeployment", replicas=20), None),
        (cluster_api("MachineDeployment"), None),
        (
            cluster_api("MachineDeployment", replicas=21),
            ("replica-cap", "deny", "21 is over the cap of 20 (Forbidden)"),
        ),
    ],
)
def test_examples(api, files, tmp_path, obj, expected):
    theirs = {each for each in answers(api, api.create, obj) if each[0] not in NAMES}

    assert [theirs] == check([obj], tmp_path, policies=[EXAMPLES]) == [{expected} - {None}]


def test_audit_runs_the_clusters_policies_and_those_of_files(api, stage, files, tmp_path):
    api.create(core("Namespace", "policy-audit"))
    widget = core("Widget", "large", "policy-audit", spec={"size": 6})
    api.create(widget | {"apiVersion": f"{GROUP}/v1"})
    api.create(core("ConfigMap", "plain", "policy-audit"))
    trial = policy("trial", "has(object.data)", rules=[rule("*", group="")], action="Deny")
    (tmp_path / "trial.json").write_text(json.dumps(trial))

    where = (f"--kubeconfig={stage.kubeconfig}", "-npolicy-audit", f"--policies={tmp_path}")
    done = keelhook("audit", *where, "-opolicyreport")

    [report] = json.loads(done.stdout)["items"]
    found = {
        (each["resources"][0]["name"], each["policy"], each["result"], each["message"])
        for each in report["results"]
    }
    assert done.returncode == 1
    assert ("large", "audit", "warn", "spec.size: big") in found
    assert ("plain", "trial", "fail", "data: failed expression: has(object.data)") in found
