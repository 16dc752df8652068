"""`check` against the API server's strict dry run, on edited objects of every upstream CRD.

KEELHOOK_MUTATIONS sets the number of edits for each version of each CRD. `-s` shows the counts.
"""

import json
import os
from collections import Counter
from random import Random

import pytest

from keelhook.tools.check.run import CheckOptions, check_paths
from keelhook.webhooks.model.settings import Settings
from tests.apiserver.mutations import Mutator
from tests.support.api import Refused
from tests.support.shared import shared
from tests.support.stage import upstream_crds

MUTATIONS = int(os.environ.get("KEELHOOK_MUTATIONS", "12"))
STRICT = {"fieldValidation": "Strict"}
SCHEMA_ALONE = Settings.model_validate(
    {"rules": {"*": "off", "schema": "deny", "unknown-field": "deny"}}
)


@pytest.fixture(scope="module")
def crds(stage):
    """Several folders define the same kinds, so each gets an API group of its own."""
    found = []
    for folder in sorted(path.name for path in shared("crds").iterdir() if path.is_dir()):
        for crd in upstream_crds(folder):
            spec = crd["spec"]
            spec["group"] = f"{folder}.example.com"
            crd["metadata"] = {"name": f"{spec['names']['plural']}.{spec['group']}"}
            found.append(crd)
    stage.install_crds(found)
    return found


def refusal(write, obj):
    try:
        write(obj, dryRun="All", **STRICT)
    except Refused as error:
        if error.code not in (400, 422):
            raise
        return error.message
    return ""


def first_valid(api, crd, version, mutator):
    envelope = {
        "apiVersion": f"{crd['spec']['group']}/{version['name']}",
        "kind": crd["spec"]["names"]["kind"],
        "metadata": {"name": "default", "namespace": "default"},
    }
    schema = version["schema"]["openAPIV3Schema"]
    spec = schema["properties"]["spec"]
    obj = envelope | {"spec": mutator.likely_valid(spec)}
    why = refusal(api.create, obj)
    for _ in range(1000):
        if not why:
            return obj
        # Draw one field again, and keep that if the API server then has no more to complain of.
        other = obj | {"spec": mutator.redrawn(obj["spec"], spec, why)}
        other_why = refusal(api.create, other)
        if other_why.count(": ") <= why.count(": ") and "were not checked" not in other_why:
            obj, why = other, other_why
    pytest.fail(f"no valid {envelope} was found: {why}")


def creations(api, crd, version, mutator):
    """Each accepted object is the next to be edited, so the objects grow."""
    valid = first_valid(api, crd, version, mutator)
    for _ in range(MUTATIONS):
        obj = mutator.mutated(valid)
        why = refusal(api.create, obj)
        yield obj, why
        valid = valid if why else obj


def compare(cases, folder, **options):
    (folder / "objects.json").write_text(json.dumps([obj for obj, _ in cases]))
    report = check_paths([folder / "objects.json"], CheckOptions(settings=SCHEMA_ALONE, **options))
    report.accept_unchecked()
    counts, disagreements = Counter(), []
    for (obj, why), result in zip(cases, report.results, strict=True):
        if result.allowed and any(entry.severity == "not-checked" for entry in result.entries):
            counts["not checked"] += 1
        elif result.allowed == bool(why):
            said = [*map(str, result.entries)]
            disagreements.append(f"The API server: {why!r}. check: {said}. {json.dumps(obj)}")
        else:
            counts["both refuse" if why else "both accept"] += 1
    print(f"{len(cases)} objects: {dict(counts)}, {len(disagreements)} disagreements")
    assert not disagreements, "\n".join(disagreements)
    # Neither "not checked" nor one verdict for everything may pass for agreement.
    assert counts["not checked"] < len(cases) / 50
    assert min(counts["both refuse"], counts["both accept"]) > len(cases) / 5


def test_new_objects(api, crds, tmp_path):
    cases = []
    for crd in crds:
        for version in (each for each in crd["spec"]["versions"] if each["served"]):
            seed = Random(f"{crd['metadata']['name']} {version['name']}")
            mutator = Mutator(version["schema"]["openAPIV3Schema"], seed)
            cases += creations(api, crd, version, mutator)
    (tmp_path / "crds.json").write_text(json.dumps(crds))

    compare(cases, tmp_path, crds=[tmp_path / "crds.json"])


def test_edits_of_stored_objects(api, stage, crds, tmp_path):
    cases = []
    for crd in crds:
        version = next(each for each in crd["spec"]["versions"] if each["storage"])
        mutator = Mutator(version["schema"]["openAPIV3Schema"], Random(crd["metadata"]["name"]))
        valid = first_valid(api, crd, version, mutator)
        revision = {"resourceVersion": api.create(valid)["metadata"]["resourceVersion"]}
        for _ in range(MUTATIONS // 2):
            obj = mutator.mutated(valid)
            cases.append(
                (obj, refusal(api.replace, obj | {"metadata": obj["metadata"] | revision}))
            )

    compare(cases, tmp_path, kubeconfig=stage.kubeconfig, update=True)
