"""The alerts and the dashboard, as promtool evaluates them."""

import json
import re

import pytest

from keelhook.app.metrics import Metrics
from tests.manifests.programs import CHART
from tests.manifests.prometheus import RULES, assert_firing, assert_values

DASHBOARD = json.loads((CHART / "files" / "dashboard.json").read_text())
QUERIES = [
    target["expr"].replace("$__rate_interval", "5m")
    for panel in DASHBOARD["panels"]
    for target in panel["targets"]
]

ONE, ZERO, RISING, GONE = "1+0x30", "0+0x30", "0+60x30", "1 stale"
A, B = 'keelhook_config_reload_ok{instance="a"}', 'keelhook_config_reload_ok{instance="b"}'
EXPIRY = "keelhook_certificate_expiry_timestamp_seconds"
WATCH = 'keelhook_watch_healthy{kind="Namespace"}'
ERRORS = 'keelhook_admissions_total{route="validate",verdict="error"}'
QUICK = 'keelhook_request_duration_seconds_bucket{route="validate",le="1"}'
REJECTED = 'apiserver_admission_webhook_rejection_count{{name="{}",error_type="{}"}}'
FAILED_OPEN = 'apiserver_admission_webhook_fail_open_count{{name="{}"}}'
CONVERTED = (
    'apiserver_crd_conversion_webhook_duration_seconds_count{{crd_name="{}",succeeded="{}"}}'
)
OURS, MACHINES = "validate.keelhook.io", "metal3machines.infrastructure.cluster.x-k8s.io"

#: Keelhook denies and converts, while its neighbours fail.
HEALTHY = {
    A: ONE,
    B: ONE,
    EXPIRY: f"{60 * 86400}+0x30",
    WATCH: ONE,
    ERRORS: ZERO,
    QUICK: RISING,
    QUICK.replace('"1"', '"5"'): RISING,
    QUICK.replace('"1"', '"+Inf"'): RISING,
    'keelhook_build_info{instance="a",version="1"}': ONE,
    'process_resident_memory_bytes{instance="a"}': ONE,
    'keelhook_admissions_total{route="validate",verdict="denied"}': RISING,
    'keelhook_findings_total{rule="well-formed",severity="deny"}': RISING,
    'keelhook_conversions_total{kind="Metal3Machine",to="v1beta1"}': RISING,
    'keelhook_placements_total{reason="Placed"}': RISING,
    "keelhook_conversion_failures_total": ZERO,
    "keelhook_notes_left_out_total": ZERO,
    REJECTED.format(OURS, "no_error"): RISING,
    REJECTED.format("other.example", "calling_webhook_error"): RISING,
    FAILED_OPEN.format("other.example"): RISING,
    CONVERTED.format(MACHINES, "true"): RISING,
    CONVERTED.format("clusters.cluster.x-k8s.io", "false"): RISING,
}
FAULTS = [
    ("KeelhookDown", {A: GONE, B: GONE}),
    ("KeelhookSingleReplica", {B: GONE}),
    ("KeelhookUnreachable", {REJECTED.format(OURS, "calling_webhook_error"): RISING}),
    ("KeelhookFailedOpen", {FAILED_OPEN.format(OURS): "_x25 1+0x5"}),
    ("KeelhookFailedOpen", {FAILED_OPEN.format(OURS): "4+0x25 5+0x5"}),
    ("KeelhookConversionsFailing", {"keelhook_conversion_failures_total": RISING}),
    ("KeelhookConverterUnreachable", {CONVERTED.format(MACHINES, "false"): RISING}),
    ("KeelhookCertificateExpiring", {EXPIRY: f"{10 * 86400}+0x30"}),
    ("KeelhookErrors", {ERRORS: RISING}),
    ("KeelhookSlow", {QUICK: "0+50x30"}),
    ("KeelhookWatchUnhealthy", {WATCH: ZERO}),
    ("KeelhookConfigurationInvalid", {B: ZERO}),
    ("KeelhookNotesLeftOut", {"keelhook_notes_left_out_total": "0+0x10 1+0x20"}),
]


@pytest.mark.parametrize(("alert", "fault"), FAULTS, ids=[alert for alert, _ in FAULTS])
def test_a_fault_fires_its_alert_alone(tmp_path, alert, fault):
    assert_firing(tmp_path, HEALTHY | fault, [alert], minutes=30)


@pytest.mark.parametrize(
    "trouble",
    [
        pytest.param({}, id="none"),
        pytest.param({FAILED_OPEN.format(OURS): "4+0x30"}, id="failed open long ago"),
        pytest.param({"keelhook_conversion_failures_total": "0+0x25 1+0x5"}, id="one failure"),
        pytest.param({B: "1+0x25 stale"}, id="a replica is being replaced"),
    ],
)
def test_passing_trouble_fires_nothing(tmp_path, trouble):
    assert_firing(tmp_path, HEALTHY | trouble, [], minutes=30)


def test_every_alert_is_tried():
    assert {alert for alert, _ in FAULTS} == {rule["alert"] for rule in RULES}


def test_every_query_of_the_dashboard_shows_something(tmp_path):
    series = HEALTHY | {name: RISING for _, fault in FAULTS for name in fault}

    assert_values(tmp_path, series, {f"group({query})": {"{}": 1} for query in QUERIES}, 30)


def test_the_dashboard_reads_metrics_that_a_replica_has():
    exported = re.findall(r"# TYPE (\w+)", Metrics().exposition().decode())
    used = re.findall(r"\bkeelhook_\w+", " ".join(QUERIES))

    assert {name.removesuffix("_bucket") for name in used} <= set(exported)
