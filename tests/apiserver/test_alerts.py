"""The alerts that read the API server's metrics, given what a real one reports of an outage."""

from tests.apiserver.installs import (
    MACHINES,
    give_to_other_converter,
    machine,
    machine_crds,
    nowhere,
    refusal_of,
)
from tests.manifests.prometheus import assert_firing
from tests.support.api import eventually

FAMILIES = (
    "apiserver_admission_webhook_fail_open_count{",
    "apiserver_admission_webhook_rejection_count{",
    "apiserver_crd_conversion_webhook_duration_seconds_count{",
)


def dead_webhook(policy):
    rule = {"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["CREATE"]}
    return {
        "name": f"{policy.lower()}.keelhook.io",
        "clientConfig": {"url": nowhere()},
        "rules": [rule | {"resources": ["metal3machines"]}],
        "failurePolicy": policy,
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    }


def test_an_outage_fires_the_alerts_that_watch_the_api_server(api, stage, namespace, tmp_path):
    stage.install_crds(machine_crds())
    stored = api.create(machine(namespace, "stored"))
    give_to_other_converter(api, MACHINES, nowhere())
    api.create(
        {
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": "ValidatingWebhookConfiguration",
            "metadata": {"name": "dead"},
            "webhooks": [dead_webhook("Ignore"), dead_webhook("Fail")],
        }
    )

    def is_refused():
        done = api.kubectl("create", "--dry-run=server", "-f-", stdin=machine(namespace, "new"))
        return "failed calling webhook" in done.stderr

    eventually(is_refused)
    eventually(lambda: api.http.get(api.path(stored, version="v1beta1")).is_error)
    assert "conversion webhook" in refusal_of(api.get, stored, version="v1beta1").message
    reported = api.http.get("/metrics").text.splitlines()
    series = {line.rpartition(" ")[0]: "0+1x30" for line in reported if line.startswith(FAMILIES)}

    alerts = ["Down", "Unreachable", "FailedOpen", "ConverterUnreachable"]
    assert_firing(tmp_path, series, [f"Keelhook{name}" for name in alerts], minutes=30)
