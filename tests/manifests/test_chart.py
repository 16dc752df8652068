"""The Helm chart renders what `keelhook manifests` prints."""

import json
import subprocess
from datetime import UTC, datetime
from importlib.metadata import version

import pytest
import yaml

from keelhook.app.configuration import parse_settings
from keelhook.certs.issue import issue_authority
from keelhook.certs.keyring import pem
from keelhook.conversion import built_in_registry
from keelhook.manifests.rbac import conversion_access
from keelhook.manifests.records import InstallRecord
from keelhook.objects.errors import UserError
from keelhook.webhooks.model.settings import Settings
from tests.manifests.programs import CHART, program
from tests.support.commands import keelhook
from tests.support.shared import ROOT

EXTRA_KIND = {"group": "acme.test", "kind": "AcmeCluster", "plural": "acmes", "versions": ["v1"]}
CONFIGURATION = {"rules": {"*": "warn"}, "extraKinds": [EXTRA_KIND]}
IN_NOTHING = {"key": "tier", "operator": "In"}
CLIENT_CA = pem([issue_authority(datetime.now(UTC)).certificate]).decode()


def helm_template(values, namespace="keelhook-system"):
    command = [program("helm"), "template", "release", CHART, f"--namespace={namespace}"]
    return subprocess.run(
        [*command, "--kube-version=1.34.0", "--values=-"],
        input=json.dumps(values),
        capture_output=True,
        text=True,
    )


def rendered(values, **options):
    done = helm_template(values, **options)
    assert done.returncode == 0, done.stderr
    return by_name(yaml.safe_load_all(done.stdout))


def by_name(objects):
    return {(obj["kind"], obj["metadata"]["name"]): obj for obj in objects if obj}


def meaning(value, key=None):
    """Leaves out labels, and the order of rules."""
    if key == InstallRecord.annotation:
        return InstallRecord.model_validate_json(value)
    if key == "config.yaml":
        return yaml.safe_load(value)
    if isinstance(value, list):
        items = [meaning(item) for item in value]
        return (
            sorted(json.dumps(item, sort_keys=True) for item in items) if key == "rules" else items
        )
    if not isinstance(value, dict):
        return value
    kept = {name: meaning(part, name) for name, part in value.items() if name != "labels"}
    return {name: part for name, part in kept.items() if (name, part) != ("annotations", {})}


def test_the_charts_catalog_and_version_are_current(manifests):
    chart = yaml.safe_load((CHART / "Chart.yaml").read_text())

    assert (CHART / "files" / "catalog.yaml").read_text() == manifests("--for-chart"), (
        "run: make generated"
    )
    assert chart["version"] == chart["appVersion"] == version("keelhook")


@pytest.mark.parametrize(
    ("values", "arguments"),
    [
        pytest.param({}, [], id="defaults"),
        pytest.param({"observe": True}, ["--observe"], id="observe"),
        pytest.param({"certManager": {"enabled": True}}, ["--cert-manager"], id="cert-manager"),
        pytest.param({"clientCA": CLIENT_CA}, ["--client-ca=ca.pem"], id="client CA"),
        pytest.param({"configuration": CONFIGURATION}, ["--config=c.yaml"], id="configuration"),
        pytest.param(
            {"image": {"repository": "images.example/hook", "tag": 20300101}},
            ["--image=images.example/hook:20300101"],
            id="image with a numeric tag",
        ),
        pytest.param(
            {"namespaceSelector": {"matchLabels": {"guarded": "yes"}}},
            ["--namespace-selector=guarded=yes"],
            id="some namespaces",
        ),
    ],
)
def test_the_chart_equals_the_manifests(manifests, values, arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    header = {"apiVersion": "keelhook.io/v1", "kind": "Configuration"}
    (tmp_path / "c.yaml").write_text(json.dumps(header | CONFIGURATION))
    (tmp_path / "ca.pem").write_text(CLIENT_CA)
    printed = by_name(yaml.safe_load_all(manifests("--namespace=hooks", *arguments)))
    del printed["Namespace", "hooks"]

    chart = rendered(values, namespace="hooks")

    assert chart.pop(("Job", "keelhook-hand-back"))["spec"]["completions"] == 0
    assert meaning(chart) == meaning(printed)


def test_conversion_grants_the_replicas_what_install_does():
    wanted = by_name(conversion_access("keelhook-system", built_in_registry()))

    chart = rendered({"conversion": True})

    assert meaning({name: chart[name] for name in wanted}) == meaning(wanted)


def test_scheduling_and_labels_reach_replicas_and_hooks():
    placed = {
        "imagePullSecrets": [{"name": "pull"}],
        "priorityClassName": "system-cluster-critical",
        "nodeSelector": {"role": "infra"},
        "tolerations": [{"operator": "Exists"}],
        "affinity": {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": []}},
    }
    labels = {"commonLabels": {"team": "edge", "app.kubernetes.io/name": "mine"}}
    sized = {"replicaCount": 1, "resources": {"limits": {"memory": "2Gi"}}}

    chart = rendered({"conversion": True} | placed | labels | sized)

    pods = [
        obj["spec"]["template"] for (kind, _), obj in chart.items() if kind in ("Deployment", "Job")
    ]
    for pod in pods:
        assert {key: pod["spec"][key] for key in placed} == placed
        assert pod["spec"]["containers"][0]["resources"]["limits"] == {"memory": "2Gi"}
    assert sorted(pod["metadata"]["labels"]["app.kubernetes.io/name"] for pod in pods) == [
        "keelhook",
        "keelhook-hook",
        "keelhook-hook",
    ]
    assert {obj["metadata"]["labels"]["team"] for obj in [*chart.values(), *pods]} == {"edge"}
    assert chart["Deployment", "keelhook"]["spec"]["replicas"] == 1
    assert ("PodDisruptionBudget", "keelhook") not in chart


def test_monitoring():
    wanted = {"enabled": True, "labels": {"release": "prometheus"}}

    chart = rendered({"serviceMonitor": wanted, "prometheusRule": wanted})

    alerts, monitor = chart["PrometheusRule", "keelhook"], chart["ServiceMonitor", "keelhook"]
    assert alerts["spec"] == yaml.safe_load((ROOT / "manifests" / "alerts.yaml").read_text())
    assert monitor["spec"]["endpoints"][0]["tlsConfig"] == {
        "serverName": "keelhook.keelhook-system.svc",
        "ca": {"secret": {"name": "keelhook-tls", "key": "ca.crt"}},
    }
    assert {obj["metadata"]["labels"]["release"] for obj in (alerts, monitor)} == {"prometheus"}


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        ({"replicas": 3}, "replicas"),
        ({"observe": "yes"}, "observe"),
        ({"configuration": {"rules": {"*": "block"}}}, "rules"),
        ({"clientCA": "-----BEGIN PRIVATE KEY-----"}, "clientCA"),
    ],
)
def test_bad_values_are_named(values, complaint):
    done = helm_template(values)

    assert done.returncode == 1
    assert complaint in done.stderr


@pytest.mark.parametrize(
    ("configuration", "complaint"),
    [
        ({"rules": {"identity-alowed": "warn"}}, 'rules: "identity-alowed" is no rule'),
        (
            {"namespaces": [{"names": ["lab"], "rules": {"Identity-Allowed": "off"}}]},
            'namespaces[0].rules: "Identity-Allowed" is no rule',
        ),
        (
            {"exemptions": [{"users": ["me"]}, {"groups": ["us"], "rules": ["all"]}]},
            'exemptions[1].rules: "all" is no rule',
        ),
        ({"namespaces": [{"name": ["lab"], "rules": {}}]}, "'name'"),
        ({"namespaces": [{"names": [], "rules": {}}]}, "names"),
        ({"namespaces": [{"names": ["lab"], "rules": {"*": "block"}}]}, "rules"),
        ({"namespaces": [{"selector": {"matchLabel": {}}, "rules": {}}]}, "matchLabel"),
        ({"namespaces": [{"selector": {"matchExpressions": [IN_NOTHING]}, "rules": {}}]}, "values"),
        ({"exemptions": [{"rules": ["*"]}]}, "users"),
        ({"imds": {"requireIMDSV2": True}}, "requireIMDSV2"),
        ({"imds": {"maxHopLimit": 0}}, "maxHopLimit"),
        ({"clusterClasses": {"allowedNamespaces": "shared"}}, "allowedNamespaces"),
    ],
)
def test_the_chart_refuses_a_configuration_that_a_replica_would(configuration, complaint):
    with pytest.raises(UserError):
        parse_settings(json.dumps({"apiVersion": "keelhook.io/v1"} | configuration).encode(), "")

    done = helm_template({"configuration": configuration})

    assert done.returncode == 1
    assert complaint in done.stderr


@pytest.mark.parametrize(
    ("key", "value", "is_valid"),
    [
        ("keelhook.io/guarded", "", True),
        ("a" * 253 + "/" + "B" * 63, "v_1.2-" + "c" * 57, True),
        ("team", "edge,core", False),
        ("team", "c" * 64, False),
        ("Acme.example/team", "edge", False),
        ("team=edge", "true", False),
        ("a" * 254 + "/team", "edge", False),
    ],
    ids=lambda part: str(part)[:20],
)
def test_the_chart_refuses_a_selector_that_no_webhook_could_hold(key, value, is_valid):
    """The API server sees it only inside an annotation, so the release would guard nothing."""
    term = {"key": key, "operator": "NotIn", "values": [value]}
    for selector in ({"matchLabels": {key: value}}, {"matchExpressions": [term]}):
        done = helm_template({"namespaceSelector": selector})

        assert (done.returncode == 0) == is_valid, done.stderr
        assert is_valid or "does not match pattern" in done.stderr.lower()


def test_the_chart_takes_the_manuals_configuration():
    page = (ROOT / "docs" / "configuration.md").read_text()
    example = yaml.safe_load(page.split("```yaml")[1].split("```")[0])

    chart = rendered({"configuration": example})

    assert yaml.safe_load(chart["ConfigMap", "keelhook"]["data"]["config.yaml"]) == example


@pytest.mark.parametrize(("replicas", "may_be_down"), [(1, 0), (2, 1)])
def test_on_the_nodes_network_a_rollout_needs_no_spare_node(replicas, may_be_down):
    chart = rendered({"hostNetwork": True, "port": 10260, "replicaCount": replicas})

    strategy = chart["Deployment", "keelhook"]["spec"]["strategy"]
    assert strategy["rollingUpdate"]["maxUnavailable"] == may_be_down
    assert "9443" not in json.dumps([*chart.values()])


def test_values_that_the_last_chart_lacked_may_be_absent():
    absent = dict.fromkeys(["port", "hostNetwork", "audit", "dashboard"])

    assert rendered(absent) == rendered({})


def test_the_dashboard_is_labelled_for_grafanas_sidecar():
    config_map = rendered({"dashboard": {"enabled": True}})["ConfigMap", "keelhook-dashboard"]

    assert config_map["metadata"]["labels"]["grafana_dashboard"] == "1"
    assert config_map["data"]["keelhook.json"] == (CHART / "files" / "dashboard.json").read_text()


def test_the_values_schema_knows_every_section_of_the_configuration():
    schema = json.loads((CHART / "values.schema.json").read_text())

    assert set(schema["definitions"]["configuration"]["properties"]) == {
        field.alias for field in Settings.model_fields.values()
    }


@pytest.mark.parametrize("source", ["chart", "base"])
def test_a_replica_with_no_token_does_not_serve_unchecked(source, monkeypatch):
    """With no cluster, every rule that needs one would say "not checked" and admit the write."""
    base = (ROOT / "manifests" / "base" / "keelhook.yaml").read_text()
    objects = rendered({}) if source == "chart" else by_name(yaml.safe_load_all(base))
    (container,) = objects["Deployment", "keelhook"]["spec"]["template"]["spec"]["containers"]
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    for variable in container["env"]:
        monkeypatch.setenv(variable["name"], variable.get("value", "keelhook-system"))

    done = keelhook("serve", *container["args"])

    assert (done.returncode, "needs a cluster" in done.stderr) == (2, True), done.stderr
