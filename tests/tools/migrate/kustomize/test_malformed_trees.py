"""Whatever a kustomization holds, the replay ends without a traceback."""

import json
import random

from keelhook.objects.paths import walk, with_value
from tests.tools.migrate.converting import block, values
from tests.tools.migrate.kustomize.test_gitops import ADD, MERGE, argo, flux
from tests.tools.migrate.kustomize.test_kustomize_law import CLUSTER_API, METAL3
from tests.tools.migrate.kustomize.test_random_trees import a_feature
from tests.tools.migrate.kustomize.trees import BASE, Tree

ODD = (None, True, 3, -1, "", ".", "/", "..", "*", "a\0", "{{", "/kind", "metadata", [], {}, [[]])
OBJECTS = (
    flux("base", patches=MERGE, components=["../site0"]),
    argo("{{path}}", ADD, {"git": {"directories": [{"path": "b*"}], "files": [{"path": "*/a"}]}}),
    argo("{{site}}", MERGE, {"list": {"elements": [{"site": "base"}]}}),
)


def spoilt(value, chance):
    """With one odd value, which may be in the YAML that a string holds."""
    path, old = chance.choice([*walk(value)][1:])
    if path[-1] == "patch" and isinstance(old, str) and chance.random() < 0.9:
        return with_value(value, path, json.dumps(spoilt(values(old)[0], chance)))
    return with_value(value, path, chance.choice(ODD))


def a_site(chance):
    choice = chance.random()
    if choice < 0.2:
        return {"sync.yaml": json.dumps(spoilt(values(chance.choice(OBJECTS))[0], chance))}
    if choice < 0.7:
        fields, text = values(block(chance.choice([*(METAL3 | CLUSTER_API).values()])))[0], ""
    else:
        fields, text = a_feature(chance, "a.yaml")
    fields = {"resources": ["../base"], **fields}
    if text:
        text = json.dumps(spoilt(json.loads(text), chance))
    else:
        fields = spoilt(fields, chance)
    return {"kustomization.yaml": json.dumps(fields), "a.yaml": text}


def test_a_malformed_tree_is_held_without_a_traceback(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    chance, tree = random.Random(0), Tree(tmp_path)
    tree.save(BASE)
    for number in range(150):
        tree.save({f"site{number}/{name}": text for name, text in a_site(chance).items()})
    before = tree.files()

    status, _ = tree.convert()

    assert status == 1
    assert tree.files()["base/cluster.yaml"] == before["base/cluster.yaml"]
