import pytest

from tests.support.judging import findings
from tests.webhooks.rules.objects import IMAGE, NUTANIX_MACHINE, manifest

DRY_RUN = {"topology.cluster.x-k8s.io/dry-run": ""}
CATALOG = {"clusterClasses": {"allowedNamespaces": ["catalog"]}}
EDITED = (
    "warn spec.template.spec: existing machines will not follow this edit; "
    "create a new template and refer to that to roll the change out"
)


def core(kind, spec, version):
    return manifest(kind, spec, version=version, group="cluster.x-k8s.io")


def nested(path, value):
    for step in reversed(path.split(".")):
        value = {step[:-3]: [value]} if step.endswith("[0]") else {step: value}
    return value


@pytest.mark.parametrize(
    ("kind", "path"),
    [
        ("ClusterClass", "infrastructure.ref"),
        ("ClusterClass", "controlPlane.ref"),
        ("ClusterClass", "controlPlane.machineInfrastructure.ref"),
        ("ClusterClass", "controlPlane.machineHealthCheck.remediationTemplate"),
        ("ClusterClass", "workers.machineDeployments[0].template.bootstrap.ref"),
        ("ClusterClass", "workers.machineDeployments[0].machineHealthCheck.remediationTemplate"),
        ("ClusterClass", "workers.machinePools[0].template.infrastructure.ref"),
        ("ClusterClass", "workers.machinePools[0].bootstrap.templateRef"),
        ("Cluster", "topology.controlPlane.machineHealthCheck.remediationTemplate"),
    ],
)
def test_template_references_stay_in_namespace(kind, path):
    def judged(namespace):
        version = "v1beta2" if path.endswith("templateRef") else "v1beta1"
        return findings(core(kind, nested(path, {"name": "x", "namespace": namespace}), version))

    assert judged("edge") == []
    assert judged("core") == [
        f'deny spec.{path}.namespace: "core" is another namespace; use "edge" or leave it out'
    ]


@pytest.mark.parametrize(
    ("version", "path"),
    [("v1beta1", "topology.classNamespace"), ("v1beta2", "topology.classRef.namespace")],
)
def test_configuration_limits_where_a_class_comes_from(version, path):
    def judged(namespace, configuration=CATALOG):
        obj = core("Cluster", nested(path, namespace), version)
        return findings(obj, configuration=configuration)

    assert judged("") == judged("edge") == judged("catalog") == judged("core", None) == []
    assert judged("core") == [
        f'deny spec.{path}: classes may not be taken from "core"; '
        "use a class of this namespace, or ask an administrator which are shared"
    ]


def test_another_class_from_a_closed_namespace_is_a_new_fault():
    small, large = (
        core("Cluster", {"topology": {"classRef": {"name": name, "namespace": "core"}}}, "v1beta2")
        for name in ("small", "large")
    )

    assert findings(small, old=small, configuration=CATALOG)[0].startswith("warn ")
    assert findings(large, old=small, configuration=CATALOG)[0].startswith("deny ")


def metal3_template(**spec):
    return manifest("Metal3MachineTemplate", {"image": IMAGE, **spec})


def nutanix_template(**spec):
    return manifest("NutanixMachineTemplate", {**NUTANIX_MACHINE, **spec}, version="v1beta1")


@pytest.mark.parametrize("template", [metal3_template, nutanix_template])
@pytest.mark.parametrize(
    ("dry_run", "annotations", "expected"),
    [(False, {}, [EDITED]), (True, {}, [EDITED]), (False, DRY_RUN, [EDITED]), (True, DRY_RUN, [])],
)
def test_only_the_topology_dry_run_may_edit_in_silence(template, dry_run, annotations, expected):
    edited = template(providerID="other")
    edited["metadata"]["annotations"] = annotations

    assert findings(edited, old=template(), dry_run=dry_run) == expected


def test_the_cleaning_mode_and_empty_values_are_no_edit():
    edited = metal3_template(automatedCleaningMode="disabled", hostSelector={})

    assert findings(edited, old=metal3_template()) == []
