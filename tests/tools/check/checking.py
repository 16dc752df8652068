"""Manifests for the tests of `check` and `audit`, and a shortcut to the findings."""

from pathlib import Path

import pytest

from keelhook.tools.check.run import CheckOptions, check_paths
from keelhook.tools.cli import main

TEMPLATE = """\
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: Metal3MachineTemplate
metadata:
  name: workers
  namespace: edge
spec:
  template:
    spec:
      image:
        url: https://images.example.com/node.qcow2
        checksum: https://images.example.com/node.qcow2.sha256sum
        diskFormat: qcow2
      dataTemplate:
        name: network
"""
OLD_TEMPLATE = TEMPLATE.replace("v1beta2", "v1beta1").replace("diskFormat", "format")
BORROWING = f"{TEMPLATE}        namespace: core\n"
MAPPED = f"""{TEMPLATE}\
  failureDomainDataTemplates:
  - failureDomain: rack-1
    dataTemplate: {{name: network}}
"""
HOST = """\
apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata:
  name: host-1
  namespace: edge
  labels: {infrastructure.cluster.x-k8s.io/failure-domain: rack-1}
spec: {online: false}
"""
DATA_TEMPLATE = """\
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: Metal3DataTemplate
metadata: {name: network, namespace: edge}
spec: {clusterName: edge, metaData: {strings: [{key: site, value: edge}]}}
"""


def report_on(folder, *texts, **options):
    paths = [Path(folder, f"{number}.yaml") for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text)
    return check_paths(paths, CheckOptions(**options))


def brief(report):
    """`line:column severity rule field` for each finding."""
    return [
        f"{at.line}:{at.column} {entry.severity} {entry.rule} {entry.field}".strip()
        for _, entry in report.entries()
        for at in [entry.place]
    ]


def messages(report):
    return [str(entry) for _, entry in report.entries()]


def command(capsys, *arguments):
    """The exit status of `keelhook`, and all that it prints."""
    with pytest.raises(SystemExit) as exited:
        main([*map(str, arguments)])
    printed = capsys.readouterr()
    return exited.value.code, printed.out + printed.err
