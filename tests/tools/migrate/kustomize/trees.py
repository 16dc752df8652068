"""A small base, and a folder in which to convert and build trees."""

import contextlib
import io
from functools import cache
from pathlib import Path

from keelhook.conversion import Registry
from keelhook.tools.migrate.run import ConvertOptions, convert_paths
from keelhook.webhooks.engine import Engine
from tests.support.kustomize import build, save
from tests.tools.migrate.converting import REGISTRY, block, converted, values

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
METAL3_GROUP = "infrastructure.cluster.x-k8s.io"
_engine = cache(Engine)


class Tree:
    def __init__(self, folder):
        self.folder = folder

    def save(self, files):
        save(self.folder, files)

    def save_site(self, kustomization, files=None):
        site = {"site/kustomization.yaml": f"resources: [../base]\n{block(kustomization)}"}
        self.save(BASE | site | (files or {}))

    def files(self):
        paths = (path for path in self.folder.rglob("*") if path.is_file())
        names = (path.relative_to(self.folder).as_posix() for path in paths)
        return {it: (self.folder / it).read_text() for it in names if not it.startswith(".git/")}

    def convert(self, *paths, to="v1beta2", write=True, **options):
        """The exit status, and the lines that are printed."""
        options = ConvertOptions(target=to, write=write, diff=not write, **options)
        with contextlib.chdir(self.folder), contextlib.redirect_stderr(io.StringIO()) as printed:
            report = convert_paths([*map(Path, paths or ".")], options, REGISTRY, _engine())
        return report.exit_status, printed.getvalue().splitlines()

    def build(self, name):
        return build(self.folder / name)

    def assert_law(self, *sites, to="v1beta2", only=(), force=False):
        """Converting then building equals building then converting. Returns what is printed."""
        registry = Registry(table for table in REGISTRY if table.group in only or not only)
        sites = sites or ["site"]
        expected = [converted(self.build(site), to, registry=registry)[0] for site in sites]

        status, printed = self.convert(to=to, only=only, force=force)

        assert status <= bool(force or only), "\n".join(printed)
        for site, text in zip(sites, expected, strict=True):
            assert by_name(self.build(site)) == by_name(text)
        after = self.files()
        assert self.convert(to=to, only=only, force=force)[0] <= bool(force or only)
        assert self.files() == after
        return printed


def by_name(text):
    return {(obj["kind"], obj["metadata"]["name"]): obj for obj in values(text)}
