"""A small base, and a folder in which to convert and build trees."""

import contextlib
import io
import subprocess
from functools import cache
from pathlib import Path

from keelhook.conversion import built_in_registry
from keelhook.tools.migrate.run import ConvertOptions, convert_paths
from keelhook.webhooks.engine import Engine
from tests.manifests.programs import program
from tests.tools.migrate.converting import block, converted, values

BASE = {
    "base/kustomization.yaml": "resources: [metal3.yaml, cluster.yaml]\n",
    "base/metal3.yaml": """
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: Metal3Cluster
        metadata: {name: edge}
        spec:
          controlPlaneEndpoint: {host: api, port: 6443}
          noCloudProvider: true
        ---
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: Metal3MachineTemplate
        metadata: {name: nodes, labels: {role: node}}
        spec:
          template:
            spec:
              image: {url: "http://images/base", checksum: "http://images/sum", format: raw}
              customDeploy: {method: ""}
        ---
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: Metal3DataTemplate
        metadata: {name: data}
        spec:
          clusterName: edge
          metaData:
            prefixesFromIPPool: [{key: prefix, name: pool}]
          networkData:
            links:
              bonds:
              - id: bond0
                bondMode: 802.3ad
                bondLinks: [eth0]
                macAddress: {string: "aa:bb:cc:dd:ee:ff"}
                parameters: {miimon: {ms: 100}, updelay: {ms: 5}}
        """,
    "base/cluster.yaml": """
        apiVersion: cluster.x-k8s.io/v1beta1
        kind: Cluster
        metadata: {name: edge}
        spec:
          paused: true
          clusterNetwork: {pods: {cidrBlocks: [10.0.0.0/16]}}
          controlPlaneRef:
            apiVersion: controlplane.cluster.x-k8s.io/v1beta1
            kind: KubeadmControlPlane
            name: edge
        ---
        apiVersion: controlplane.cluster.x-k8s.io/v1beta1
        kind: KubeadmControlPlane
        metadata: {name: edge}
        spec:
          version: v1.33.0
          machineTemplate:
            nodeDrainTimeout: 5m
            infrastructureRef:
              apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
              kind: Metal3MachineTemplate
              name: nodes
              namespace: default
          kubeadmConfigSpec:
            files: []
            clusterConfiguration:
              networking: {podSubnet: 10.0.0.0/16}
              scheduler: {}
              apiServer:
                timeoutForControlPlane: 4m
                extraArgs: {profiling: "false", v: "2", vmodule: all}
        ---
        apiVersion: cluster.x-k8s.io/v1beta1
        kind: MachineDeployment
        metadata: {name: nodes}
        spec:
          clusterName: edge
          selector: {matchLabels: {pool: a}}
          strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, deletePolicy: Oldest}}
          template:
            spec:
              clusterName: edge
              nodeDrainTimeout: 1m
              bootstrap: {dataSecretName: join}
              infrastructureRef:
                apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
                kind: Metal3MachineTemplate
                name: nodes
        ---
        apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
        kind: KubeadmConfigTemplate
        metadata: {name: "${CLUSTER}-small"}
        spec: {template: {spec: {joinConfiguration: {nodeRegistration: {name: a}}}}}
        ---
        apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
        kind: KubeadmConfigTemplate
        metadata: {name: "${CLUSTER}-large"}
        spec:
          template:
            spec: {joinConfiguration: {nodeRegistration: {kubeletExtraArgs: {max-pods: "250"}}}}
        """,
}
_ANY_FOLDER = "--load-restrictor=LoadRestrictionsNone"
_engine, _registry = cache(Engine), cache(built_in_registry)


class Tree:
    def __init__(self, folder):
        self.folder = folder

    def save(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(block(text))

    def save_site(self, kustomization, files=None):
        site = {"site/kustomization.yaml": f"resources: [../base]\n{block(kustomization)}"}
        self.save(BASE | site | (files or {}))

    def files(self):
        paths = (path for path in self.folder.rglob("*") if path.is_file())
        return {path.relative_to(self.folder).as_posix(): path.read_text() for path in paths}

    def convert(self, *paths, to="v1beta2", all_kinds=True, force=False):
        """The exit status, and the lines that are printed."""
        options = ConvertOptions(target=to, all_kinds=all_kinds, write=True, force=force)
        with contextlib.chdir(self.folder), contextlib.redirect_stderr(io.StringIO()) as printed:
            status = convert_paths([*map(Path, paths or ".")], options, _registry(), _engine())
        return status, printed.getvalue().splitlines()

    def build(self, name):
        done = subprocess.run(
            [program("kustomize"), "build", _ANY_FOLDER, self.folder / name],
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def assert_law(self, *sites, to="v1beta2", all_kinds=True, force=False):
        """Converting then building equals building then converting. Returns what is printed."""
        registry = _registry() if all_kinds else _registry().installable()
        sites = sites or ["site"]
        expected = [converted(self.build(site), to, registry=registry)[0] for site in sites]

        status, printed = self.convert(to=to, all_kinds=all_kinds, force=force)

        assert status <= force, "\n".join(printed)
        for site, text in zip(sites, expected, strict=True):
            assert by_name(self.build(site)) == by_name(text)
        after = self.files()
        assert self.convert(to=to, all_kinds=all_kinds, force=force)[0] <= force
        assert self.files() == after
        return printed


def by_name(text):
    return {(obj["kind"], obj["metadata"]["name"]): obj for obj in values(text)}
