"""No tree is written that builds differently, whatever features of Kustomize it mixes."""

import json
import random

import pytest

from tests.tools.migrate.converting import block, converted, values
from tests.tools.migrate.kustomize.test_kustomize_law import (
    ARGS,
    CLUSTER_API,
    KCP,
    METAL3,
    TEMPLATE,
    random_patch,
)
from tests.tools.migrate.kustomize.trees import BASE, by_name

#: With no override, which any prefix would turn into a loss, and no name that is not valid.
FILES = {
    name: block(text).replace("${CLUSTER}", "edge").replace("networking:", "# networking:")
    for name, text in BASE.items()
}
OBJECTS = [obj for name in [*FILES][1:] for obj in values(FILES[name])]
REFERENCE = "spec/machineTemplate/infrastructureRef"


def built_in(kind, name, **settings):
    return json.dumps(
        {"apiVersion": "builtin", "kind": kind, "metadata": {"name": name}, **settings}
    )


def a_patch(chance):
    entry = random_patch(chance.choice(OBJECTS), chance)
    name = entry["target"]["name"]
    patterns = [name, f".*{name}", f"[[:alpha:]-]*{name[1:]}", rf"\Q{name}\E"]
    entry["target"]["name"] = chance.choice(patterns)
    entry["target"]["labelSelector"] = chance.choice(["", "", "", "!tier", "tier=gold"])
    return entry


def a_feature(chance, name):
    """Fields for a kustomization, and the text of any file that they call `name`."""
    field = chance.choice([{"kind": KCP}, {"kind": KCP, "version": "v1beta1"}, {}])
    entry, written = a_patch(chance), chance.choice([*(METAL3 | CLUSTER_API).values()])
    labels = {
        "labels": {"tier": "gold"},
        "fieldSpecs": [{"path": "metadata/labels", "create": True}],
    }
    names = [{"kind": TEMPLATE, "fieldSpecs": [field | {"path": f"{REFERENCE}/name"}]}]
    variable = {"name": name, "objref": {"apiVersion": OBJECTS[1]["apiVersion"], "kind": TEMPLATE}}
    variable["objref"]["name"] = "nodes"
    use = [{"op": "add", "path": f"{ARGS}/used", "value": f"$({name})"}]
    return chance.choice(
        [
            ({"patches": [entry]}, ""),
            ({"patches": [{"path": name, "target": entry["target"]}]}, entry["patch"]),
            ({"transformers": [name]}, built_in("PatchTransformer", name, **entry)),
            ({"transformers": [name]}, built_in("LabelTransformer", name, **labels)),
            ({"labels": [{"pairs": {"tier": "gold"}}]}, ""),
            ({"namespace": "far"}, ""),
            ({"namePrefix": "a-", "configurations": [name]}, json.dumps({"nameReference": names})),
            (
                {"namespace": "far", "configurations": [name]},
                json.dumps({"namespace": [field | {"path": f"{REFERENCE}/namespace"}]}),
            ),
            (
                {
                    "vars": [variable],
                    "configurations": [name],
                    "patches": [{"target": {"kind": KCP}, "patch": json.dumps(use)}],
                },
                json.dumps({"varReference": [{"kind": KCP, "path": f"{ARGS[1:]}/used"}]}),
            ),
            *[(values(block(written))[0], "")] * 3,
        ]
    )


def a_layer(chance, folder, fields):
    files = {}
    for number in range(chance.randint(1, 2)):
        more, text = a_feature(chance, name := f"{folder}{number}.yaml")
        for key, value in more.items():
            fields[key] = fields.get(key, []) + value if isinstance(value, list) else value
        files |= {f"{folder}/{name}": text} if text else {}
    return files | {f"{folder}/kustomization.yaml": json.dumps(fields, indent=2)}


def a_tree(chance):
    files = FILES | a_layer(chance, "region", {"resources": ["../base"]})
    if has_component := chance.random() < 0.5:
        files |= a_layer(chance, "part", {"kind": "Component"})
    site = {"resources": [chance.choice(["../base", "../region"])]}
    return files | a_layer(chance, "site", site | {"components": ["../part"] * has_component})


@pytest.mark.parametrize("seed", range(2))
def test_no_tree_is_written_that_builds_differently(tree, seed):
    chance = random.Random(seed)
    trees = {f"tree{number}": a_tree(chance) for number in range(12)}
    for top in ("old", "new"):
        for name, files in trees.items():
            tree.save({f"{top}/{name}/{file}": text for file, text in files.items()})

    _, printed = tree.convert("new")

    files = tree.files()
    written = [
        name
        for name, saved in trees.items()
        if any(files[f"old/{name}/{file}"] != files[f"new/{name}/{file}"] for file in saved)
    ]
    for folder in (f"{name}/{layer}" for name in written for layer in ("region", "site")):
        expected = converted(tree.build(f"old/{folder}"))[0]
        assert by_name(tree.build(f"new/{folder}")) == by_name(expected), folder
    # Otherwise this would pass without a proof, or with one that holds everything.
    assert any(": builds differently: " in line for line in printed)
    assert len(written) >= 3
