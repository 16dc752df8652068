"""The server as a process: its start, settings, logs, metrics and end."""

import json
import signal
import socket
import ssl

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from keelhook.app.http.server import listen
from keelhook.tools.sandbox.webhook import LocalWebhook
from tests.certs.serving import someone_elses, write
from tests.support.api import eventually
from tests.support.commands import https_client, keelhook
from tests.support.objects import (
    V1BETA1,
    admission_review,
    borrowing_machine,
    conversion_review,
    machine,
)
from tests.support.quick_server import QuickWebhook

HEAD = "apiVersion: keelhook.io/v1\n"


@pytest.fixture
def config(tmp_path):
    path = tmp_path / "config.yaml"
    path.write_text(HEAD)
    return path


@pytest.fixture
def webhook(tmp_path, config):
    with QuickWebhook(tmp_path, [config]) as webhook:
        yield webhook


@pytest.fixture
def http(webhook):
    with https_client(webhook) as client:
        yield client


def borrow(http):
    return http.post("/validate", json=admission_review(borrowing_machine())).json()["response"]


def metric(http, name, **labels):
    families = text_string_to_metric_families(http.get("/metrics").text)
    [value] = [
        sample.value
        for family in families
        for sample in family.samples
        if (sample.name, sample.labels) == (f"keelhook_{name}", labels)
    ]
    return value


def test_settings_follow_the_file_but_not_into_a_mistake(webhook, http, config):
    assert borrow(http)["allowed"] is False

    config.write_text(HEAD + "rules: {metal3-data-template-namespace: audit}")
    eventually(lambda: borrow(http)["allowed"])
    audited = borrow(http)
    assert audited["auditAnnotations"] == {
        "metal3-data-template-namespace": "spec.dataTemplate.namespace: "
        '"core" is another namespace; use "edge" or leave it out'
    }
    assert "warnings" not in audited

    config.write_text(HEAD + "rules: {metal3-data-template-namespaces: deny}")
    eventually(lambda: metric(http, "config_reload_ok") == 0)
    assert borrow(http) == audited
    assert "keeping the last good one" in webhook.log.read_text()


def test_logs_name_the_request_and_the_rule_but_quote_nothing(webhook, http):
    borrow(http)

    lines = [json.loads(line) for line in webhook.log.read_text().splitlines()]

    assert (lines[-1]["message"], lines[-1]["uid"]) == ("denied", "review-1")
    assert lines[-1]["rules"] == ["metal3-data-template-namespace"]
    assert "core" not in json.dumps(lines)


def test_the_log_of_a_denial_says_who_was_denied_and_what_by(webhook, http):
    denied = borrowing_machine()
    denied["spec"]["image"] = {"url": "oci://images.example/os", "checksum": "abc"}
    review = admission_review(denied)
    review["request"] |= {"userInfo": {"username": "tenant\nadmin"}, "dryRun": True}

    http.post("/validate", json=review)

    line = json.loads(webhook.log.read_text().splitlines()[-1])
    assert (line["message"], line["user"], line["dryRun"]) == ("denied", "tenant\nadmin", True)
    assert line["refusedBy"] == ["metal3-data-template-namespace"]
    assert line["rules"] == ["metal3-data-template-namespace", "metal3-oci-checksum"]


@pytest.mark.parametrize(
    ("level", "expected"),
    [("debug", ["allowed", "denied"]), ("INFO", ["denied"]), ("warning", [])],
)
def test_the_log_level_chooses_the_reviews_that_are_logged(tmp_path, level, expected):
    with LocalWebhook(tmp_path, ["--log-level", level]) as webhook, https_client(webhook) as http:
        http.post("/validate", json=admission_review(machine()))
        borrow(http)

    messages = [json.loads(line)["message"] for line in webhook.log.read_text().splitlines()]

    assert [message for message in messages if message in ("allowed", "denied")] == expected


def test_metrics_count_and_take_no_label_from_a_caller(http):
    borrow(http)
    http.post("/validate-oddity", json=admission_review({"apiVersion": "v1", "kind": "Oddity"}))
    http.post("/convert", json=conversion_review([machine()] * 3, V1BETA1))
    http.post("/convert", content=b"")
    http.post("/convert", json=conversion_review(["no object"], V1BETA1))

    assert metric(http, "admissions_total", route="validate", verdict="denied") == 1
    assert metric(http, "admissions_total", route="validate", verdict="allowed") == 1
    assert (
        metric(http, "findings_total", rule="metal3-data-template-namespace", severity="deny") == 1
    )
    assert metric(http, "conversions_total", kind="Metal3Machine", to="v1beta1") == 3
    assert metric(http, "request_duration_seconds_count", route="validate") == 2
    assert metric(http, "conversion_failures_total") == 1
    assert metric(http, "bad_requests_total", code="400") == 1
    assert metric(http, "certificate_expiry_timestamp_seconds") > 1.7e9
    assert "oddity" not in http.get("/metrics").text.lower()


def test_sigterm_fails_readiness_while_still_serving_then_exits_0(webhook, http):
    webhook.child.process.send_signal(signal.SIGTERM)

    eventually(lambda: http.get("/readyz").status_code == 503)
    assert borrow(http)["allowed"] is False
    assert http.get("/healthz").status_code == 200
    assert webhook.child.process.wait(60) == 0
    # The client's idle connection must not be waited for until the drain times out.
    assert "timeout" not in webhook.log.read_text()


def test_client_ca_guards_admission_alone(tmp_path):
    caller = tmp_path / "caller"
    write(caller, someone_elses())
    with LocalWebhook(tmp_path, ["--client-ca", caller / "tls.crt"]) as webhook:
        known = ssl.create_default_context(cafile=webhook.ca_file)
        known.load_cert_chain(caller / "tls.crt", caller / "tls.key")
        with (
            https_client(webhook) as stranger,
            httpx.Client(base_url=webhook.url, verify=known, trust_env=False) as api_server,
        ):
            for path in ("/validate", "/mutate", "/validate-any-v1-kind"):
                assert stranger.post(path, json=admission_review(machine())).status_code == 403
                assert api_server.post(path, json=admission_review(machine())).status_code == 200
            assert stranger.post("/convert", json=conversion_review([], V1BETA1)).status_code == 200
            assert stranger.get("/metrics").status_code == 200


@pytest.mark.parametrize("has_ipv6", [True, False])
def test_every_address_means_each_family_that_the_node_has(monkeypatch, has_ipv6):
    if not has_ipv6:
        monkeypatch.setattr(socket, "has_dualstack_ipv6", lambda: False)
    elif not socket.has_dualstack_ipv6():
        pytest.skip("this machine has no IPv6")

    with listen("::", 0) as listener:
        socket.create_connection(("127.0.0.1", listener.getsockname()[1])).close()

        assert listener.family == (socket.AF_INET6 if has_ipv6 else socket.AF_INET)


def test_a_port_in_use_is_named(webhook, tmp_path):
    done = keelhook("serve", "--port", webhook.port, "--cert-dir", webhook.cert_dir)

    assert done.returncode == 2
    assert f"keelhook: cannot listen on 127.0.0.1 port {webhook.port}: " in done.stderr


@pytest.mark.parametrize("flag", ["--config", "--objects", "--kubeconfig", "--client-ca"])
def test_a_missing_file_is_named(tmp_path, flag):
    done = keelhook("serve", "--port", 0, "--cert-dir", tmp_path, flag, tmp_path / "absent")

    assert done.returncode == 2
    assert str(tmp_path / "absent") in done.stderr
