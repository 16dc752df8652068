"""Converting then building equals building then converting, by the real `kustomize`."""

import json
import random

import pytest

from keelhook.objects.paths import walk, with_value
from tests.tools.migrate.converting import block, values
from tests.tools.migrate.kustomize.trees import BASE, METAL3_GROUP

IMAGE = "/spec/template/spec/image"
CONFIG = "/spec/kubeadmConfigSpec"
ARGS = f"{CONFIG}/clusterConfiguration/apiServer/extraArgs"
DOTTED_ARGS = ARGS[1:].replace("/", ".")
KCP, MD, TEMPLATE = "KubeadmControlPlane", "MachineDeployment", "Metal3MachineTemplate"
SET_FORMAT = f"- {{op: replace, path: {IMAGE}/format, value: qcow2}}"


def patch(target, text, key="patches"):
    return f"{key}:\n- target: {{{target}}}\n  patch: |-\n{block(text, 4)}\n"


def operations(kind, *lines):
    return patch(f"kind: {kind}", "\n".join(f"- {{{line}}}" for line in lines))


def merge(kind, spec):
    return patch(f"kind: {kind}", f"kind: Any\nmetadata: {{name: any}}\nspec: {spec}")


def api_server(fields):
    return merge(KCP, f"{{kubeadmConfigSpec: {{clusterConfiguration: {{apiServer: {fields}}}}}}}")


def replacement(kind, *paths, value="new", source="kind: ConfigMap, fieldPath: data.a", options=""):
    return (
        f"configMapGenerator: [{{name: settings, literals: [a={value}]}}]\n"
        f"replacements:\n- source: {{{source}}}\n  targets:\n"
        f"  - select: {{kind: {kind}, version: v1beta1}}\n"
        f"    fieldPaths: {json.dumps(paths)}\n    options: {{{options}}}\n"
    )


METAL3 = {
    "a version and no kind": patch("version: v1beta1, labelSelector: role=node", SET_FORMAT),
    "a version that also selects kinds that stay": patch(
        "version: v1beta1, name: nodes", "- {op: add, path: /metadata/labels, value: {a: b}}"
    ),
    "regular expressions": patch("version: v1beta., kind: Metal3Mach.*, name: no.*", SET_FORMAT),
    "a dot for any character": patch(f"kind: {TEMPLATE}, name: no.es", SET_FORMAT),
    "a set of labels": patch("labelSelector: 'role in (node, spare), !gpu'", SET_FORMAT),
    "a prefixed name": "namePrefix: a-\nnamespace: far\n"
    + patch(f"kind: {TEMPLATE}, name: a-nodes, namespace: far", SET_FORMAT, "patchesJson6902"),
    "a move and a test": operations(
        TEMPLATE,
        f"op: test, path: {IMAGE}/format, value: raw",
        f"op: move, from: {IMAGE}/format, path: /metadata/labels/format",
    ),
    "a negated field": merge("Metal3Cluster", "{noCloudProvider: false}"),
    "a placeholder that goes": operations(
        TEMPLATE, "op: replace, path: /spec/template/spec/customDeploy/method, value: install"
    ),
    "an item of a renamed list": operations(
        "Metal3DataTemplate",
        "op: add, path: /spec/metaData/prefixesFromIPPool/-, value: {key: b, name: other}",
    ),
    "a bond's parameter": operations(
        "Metal3DataTemplate",
        "op: add, path: /spec/networkData/links/bonds/0/parameters/primary, value: {a: b}",
    ),
    "a reference in another kind": operations(
        MD,
        "op: replace, path: /spec/template/spec/infrastructureRef/apiVersion, "
        "value: infrastructure.cluster.x-k8s.io/v1beta1",
    ),
    "a deleted object": """
        patchesStrategicMerge:
        - |-
          $patch: delete
          apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
          kind: Metal3DataTemplate
          metadata: {name: data}
        """,
    "a replacement": replacement(TEMPLATE, "spec.template.spec.image.format", value="qcow2"),
    "a replacement in a list": replacement(
        "Metal3DataTemplate", "spec.metaData.prefixesFromIPPool.[key=prefix].name"
    ),
    "a replacement of a placeholder": replacement(
        TEMPLATE, "spec.template.spec.customDeploy.method"
    ),
    "a replacement's source": replacement(
        "Metal3DataTemplate",
        "spec.clusterName",
        source=f"kind: {TEMPLATE}, version: v1beta1, fieldPath: spec.template.spec.image.format",
    ),
}
CLUSTER_API = {
    "merged arguments": api_server("{extraArgs: {audit: all, v: '4', profiling: null}}"),
    "a number over a quoted argument": api_server("{extraArgs: {v: 4}}"),
    "replaced arguments": api_server("{extraArgs: {$patch: replace, audit: all}}"),
    "the last argument removed": api_server("{extraArgs: {$patch: delete}}"),
    "one duration that becomes two": api_server("{timeoutForControlPlane: 10m}"),
    "a null over a moved field": merge(MD, "{strategy: null}"),
    "a false": merge("Cluster", "{paused: false}"),
    "part of a reference": merge(KCP, "{machineTemplate: {infrastructureRef: {name: other}}}"),
    "operations on arguments": operations(
        KCP,
        f"op: add, path: {ARGS}/tls, value: strict",
        f"op: add, path: {ARGS}/zone, value: a",
        f"op: replace, path: {ARGS}/v, value: '4'",
        f"op: remove, path: {ARGS}/profiling",
    ),
    "parents that go": operations(
        KCP,
        f"op: add, path: {CONFIG}/files/-, value: {{path: /a, content: b, append: false}}",
        f"op: add, path: {CONFIG}/clusterConfiguration/scheduler/extraArgs, value: {{}}",
        f"op: add, path: {CONFIG}/clusterConfiguration/scheduler/extraArgs/v, value: '1'",
    ),
    "a removal of a moved field's parent": operations(MD, "op: remove, path: /spec/strategy"),
    "a patch with nothing left": operations(KCP, f"op: remove, path: {CONFIG}/files"),
    "a duration": operations(
        KCP, "op: replace, path: /spec/machineTemplate/nodeDrainTimeout, value: 1h"
    ),
    "merged arguments of two objects": merge(
        "KubeadmConfigTemplate",
        "{template: {spec: {joinConfiguration: {nodeRegistration: {kubeletExtraArgs: {v: '1'}}}}}}",
    ),
    "an operation on two objects": operations(
        "KubeadmConfigTemplate",
        "op: replace, path: /spec/template/spec/joinConfiguration/nodeRegistration/name, value: b",
        "op: add, path: /spec/template/spec/joinConfiguration/discovery, value: {timeout: 1m}",
    ),
    "a replacement of an argument": replacement(KCP, f"{DOTTED_ARGS}.v"),
    "a replacement of part of an argument": replacement(
        KCP, f"{DOTTED_ARGS}.vmodule", options="delimiter: ',', index: 1"
    ),
    "a replacement of durations": replacement(
        KCP,
        "spec.machineTemplate.nodeDrainTimeout",
        "spec.kubeadmConfigSpec.clusterConfiguration.apiServer.timeoutForControlPlane",
        source=f"kind: {MD}, fieldPath: spec.template.spec.nodeDrainTimeout",
    ),
    "a replacement of a field that goes": replacement(
        KCP, "spec.machineTemplate.infrastructureRef.namespace", value="default"
    ),
}


@pytest.mark.parametrize("case", METAL3)
def test_metal3_alone(tree, case):
    tree.save_site(METAL3[case])
    tree.assert_law(only=[METAL3_GROUP])


@pytest.mark.parametrize("case", CLUSTER_API)
def test_all_kinds_up_and_down_again(tree, case):
    tree.save_site(CLUSTER_API[case])
    tree.assert_law()
    tree.assert_law(to="v1beta1")


def test_layers_components_and_files(tree):
    header = (
        f"apiVersion: controlplane.cluster.x-k8s.io/v1beta1\nkind: {KCP}\nmetadata: {{name: edge}}"
    )
    arguments = "spec: {kubeadmConfigSpec: {clusterConfiguration: {apiServer: {extraArgs: %s}}}}"
    tree.save_site(
        """
        components: [../audit]
        configurations: [names.yaml]
        nameSuffix: -site
        patchesStrategicMerge: [verbose.yaml]
        transformers: [transformer.yaml]
        """,
        {
            "site/verbose.yaml": f"{header}\n{arguments % '{v: high}'}\n",
            "site/format.json": json.dumps(values(SET_FORMAT)[0], indent=2),
            "site/transformer.yaml": f"""
                apiVersion: builtin
                kind: PatchTransformer
                metadata: {{name: format}}
                path: format.json
                target: {{version: v1beta1, kind: {TEMPLATE}}}
                """,
            "site/names.yaml": f"""
                nameReference:
                - kind: {TEMPLATE}
                  version: v1beta1
                  fieldSpecs:
                  - kind: {KCP}
                    version: v1beta1
                    path: spec/machineTemplate/infrastructureRef/name
                - kind: {KCP}
                  fieldSpecs: [{{kind: Cluster, path: spec/controlPlaneRef/name}}]
                """,
            "audit/kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1alpha1\n"
            "kind: Component\npatches: [{path: audit.yaml}]\n",
            "audit/audit.yaml": f"{header}\n{arguments % '{audit: all}'}\n",
            "rack/kustomization.yaml": "bases: [../site]\n"
            + operations(KCP, f"op: add, path: {ARGS}/rack, value: a"),
        },
    )
    tree.assert_law("site", "rack")


def test_patch_files_that_sites_share_over_different_arguments(tree):
    own = api_server("{extraArgs: {audit: all}}")
    shared = {
        "merge.yaml": f"apiVersion: controlplane.cluster.x-k8s.io/v1beta1\nkind: {KCP}\n"
        "metadata: {name: edge}\n"
        "spec: {kubeadmConfigSpec: {clusterConfiguration: {apiServer: {extraArgs: {v: high}}}}}\n",
        "operations.yaml": f"- {{op: add, path: {ARGS}/tls, value: strict}}\n",
    }
    to_kcp = f"- {{path: ../operations.yaml, target: {{kind: {KCP}}}}}\n"
    tree.save_site(own + "- path: ../merge.yaml\n" + to_kcp, shared)
    tree.save(
        {
            "plain/kustomization.yaml": "resources: [../base]\n"
            f"patches:\n- path: ../merge.yaml\n{to_kcp}",
            "old/kustomization.yaml": "resources: [../site]\n"
            "patchesStrategicMerge: [../merge.yaml]\n",
        }
    )
    tree.assert_law("site", "plain", "old")


def random_patch(obj, chance):
    """Sets or removes a few fields, in a patch of either sort."""
    fields = [
        (path, value)
        for path, value in walk(obj["spec"], ("spec",))
        if len(path) > 1 and {"networking", "clusterNetwork", "controlPlaneRef"}.isdisjoint(path)
    ]
    path, value = chance.choice(fields)
    if isinstance(value, bool):
        value = not value
    elif str(path[-1]).startswith(("nodeDrain", "timeout")):
        value = chance.choice(["0s", "90s"])
    elif str(path[-1]).endswith("Args"):
        path, value = (*path, chance.choice(["a", "q", "z"])), "x"
    removes = (
        chance.random() < 0.4 and (path, value) in fields and path[-1] not in ("apiVersion", "kind")
    )
    if chance.random() < 0.5 and all(isinstance(part, str) for part in path):
        body = with_value(
            {"kind": "Any", "metadata": {"name": "any"}}, path, None if removes else value
        )
    else:
        op = "add" if isinstance(path[-1], str) else "replace"
        body = [{"op": "remove"} if removes else {"op": op, "value": value}]
        body[0]["path"] = "".join(f"/{part}" for part in path)
    target = {"version": "v1beta1", "kind": obj["kind"], "name": obj["metadata"]["name"]}
    return {"target": target, "patch": json.dumps(body)}


@pytest.mark.parametrize("seed", range(3))
def test_random_patches(tree, seed):
    chance = random.Random(seed)
    objects = [obj for name in [*BASE][1:] for obj in values(block(BASE[name]))]
    sites = {
        f"site{number}/kustomization.yaml": json.dumps(
            {"resources": ["../base"], "patches": [random_patch(obj, chance) for obj in objects]}
        )
        for number in range(5)
    }
    tree.save(BASE | sites)
    # A random removal may take a required field, which is reported and changes nothing else.
    tree.assert_law(*(name.split("/")[0] for name in sites), force=True)


def test_settings_that_name_fields(tree):
    tree.save_site(
        f"""
        labels:
        - pairs: {{site: a}}
          fields:
          - kind: {KCP}
            version: v1beta1
            path: spec/machineTemplate/metadata/labels
            create: true
        vars:
        - name: FORMAT
          objref:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: {TEMPLATE}
            name: nodes
          fieldref: {{fieldpath: spec.template.spec.image.format}}
        commonAnnotations: {{format: $(FORMAT)}}
        replacements: [{{path: replacement.yaml}}]
        """,
        {
            "site/replacement.yaml": f"""
                source: {{kind: {TEMPLATE}, fieldPath: metadata.labels.role}}
                targets:
                - select: {{name: edge}}
                  reject: [{{kind: Cluster, version: v1beta1}}, {{kind: Metal3Cluster}}]
                  fieldPaths: [spec.machineTemplate.infrastructureRef.name]
                """
        },
    )
    tree.assert_law()
