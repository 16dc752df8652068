"""What `install` and `uninstall` leave to an operator, to GitOps, and of an earlier release."""

import pytest
import yaml

from tests.apiserver.installs import (
    Cli,
)
from tests.support.commands import keelhook

CONTAINER = "/spec/template/spec/containers/0"


@pytest.fixture
def cli(stage, capsys):
    cli = Cli(stage.kubeconfig, capsys)
    yield cli
    cli.succeed("uninstall", "--yes")
    stage.reset()


def named(api_version, kind, namespace):
    metadata = {"name": "keelhook", "namespace": namespace}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata}


def test_an_upgrade_keeps_what_the_operator_set(api, cli, namespace):
    cli("install", f"--namespace={namespace}", "--timeout=0")
    deployment = named("apps/v1", "Deployment", namespace)
    budget = named("policy/v1", "PodDisruptionBudget", namespace)
    edits = [
        {"op": "add", "path": "/spec/template/spec/tolerations/-", "value": {"operator": "Exists"}},
        {"op": "add", "path": "/spec/template/spec/nodeSelector", "value": {"role": "infra"}},
        {"op": "add", "path": f"{CONTAINER}/resources/limits/memory", "value": "2Gi"},
        {"op": "remove", "path": f"{CONTAINER}/resources/requests/cpu"},
        {"op": "add", "path": f"{CONTAINER}/livenessProbe/periodSeconds", "value": 30},
        {"op": "add", "path": f"{CONTAINER}/args/-", "value": "--shutdown-delay=9"},
        {"op": "add", "path": f"{CONTAINER}/image", "value": "set-by-hand"},
    ]
    edited = api.patch(deployment, edits)["spec"]
    loosened = api.patch(budget, {"spec": {"minAvailable": None, "maxUnavailable": 1}})["spec"]

    printed = cli("install", "--image=keelhook:next", "--timeout=0").stdout

    edited["template"]["spec"]["containers"][0]["image"] = "keelhook:next"
    assert api.get(deployment)["spec"] == edited
    assert api.get(budget)["spec"] == loosened
    assert [
        line.partition(" keeps your ")[2] for line in printed.splitlines() if "keeps" in line
    ] == [
        "spec.minAvailable",
        "spec.template.spec.tolerations",
        "spec.template.spec.containers[keelhook].livenessProbe.periodSeconds",
        "spec.template.spec.containers[keelhook].resources.requests.cpu",
        "spec.template.spec.containers[keelhook].resources.limits.memory",
    ]


def test_the_first_releases_deployment_is_upgraded(api, cli, namespace):
    cli("install", f"--namespace={namespace}", "--timeout=0")
    current = api.get(named("apps/v1", "Deployment", namespace))["spec"]
    printed = yaml.safe_load_all(keelhook("manifests", f"--namespace={namespace}").stdout)
    (released,) = (obj for obj in printed if obj["kind"] == "Deployment")
    pod = released["spec"]["template"]["spec"]
    pod["securityContext"] |= {"runAsUser": 65532, "runAsGroup": 65532}
    del pod["containers"][0]["env"]
    pod["containers"][0]["args"] = [
        "--host=0.0.0.0",
        "--port=9443",
        "--config=/etc/keelhook/config/config.yaml",
        f"--cert-secret={namespace}/keelhook-tls",
        f"--cert-host=keelhook.{namespace}.svc",
    ]
    api.apply(released, "keelhook")

    cli("install", "--timeout=0")

    assert api.get(released)["spec"] == current


@pytest.mark.parametrize("how", [["apply"], ["apply", "--server-side"], ["create"]], ids=" ".join)
def test_a_deployment_that_a_person_made_with_kubectl_is_upgraded(
    api, cli, namespace, tmp_path, how
):
    printed = keelhook("manifests", f"--namespace={namespace}").stdout
    edited = printed.replace("memory: 1Gi", "memory: 2Gi")
    objects = [*yaml.safe_load_all(edited.replace("port: 443", "port: 8443"))][1:]
    (service,) = (obj for obj in objects if obj["kind"] == "Service")
    (tmp_path / "keelhook.yaml").write_text(yaml.safe_dump_all(objects))
    made = api.kubectl(*how, f"--filename={tmp_path / 'keelhook.yaml'}")
    assert made.returncode == 0, made.stderr
    deployment = named("apps/v1", "Deployment", namespace)
    expected, ports = api.get(deployment)["spec"], api.get(service)["spec"]["ports"]

    cli("install", "--image=keelhook:next", "--timeout=0")

    expected["template"]["spec"]["containers"][0]["image"] = "keelhook:next"
    assert api.get(deployment)["spec"] == expected
    assert api.get(service)["spec"]["ports"] == ports


def test_register_only_needs_something_to_register(cli):
    assert cli("install", "--register-only").stderr == (
        "keelhook: there is no Deployment keelhook-system/keelhook to register; deploy it first,"
        " or name its --namespace\n"
    )


@pytest.mark.parametrize(
    ("manager", "owner"),
    [("kustomize-controller", "Flux"), ("pipeline", 'the field manager "pipeline"')],
)
def test_gitops_keeps_its_objects(api, cli, namespace, manager, owner):
    _, *objects = yaml.safe_load_all(keelhook("manifests", f"--namespace={namespace}").stdout)
    applied = [api.apply(obj, manager) for obj in objects]

    printed = cli("install", "--timeout=0").stdout

    assert printed.startswith(f"Deployment {namespace}/keelhook left alone: {owner} owns it\n")
    assert "make that change in its values" in cli("install", "--image=other").stderr
    assert [api.get(obj) for obj in objects] == applied
    for obj in objects:
        api.delete(obj)
