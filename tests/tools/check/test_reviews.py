import json

import pytest

from tests.support.commands import https_client
from tests.tools.check.checking import (
    BORROWING,
    DATA_TEMPLATE,
    TEMPLATE,
    brief,
    messages,
    report_on,
)
from tests.tools.check.gadgets import parsed


def review(operation, new=None, old=None):
    objects = {"object": new and parsed(new), "oldObject": old and parsed(old)}
    request = {"uid": "1", "operation": operation, **objects}
    return {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}


@pytest.mark.parametrize(
    ("saved", "status"),
    [
        (review("CREATE", TEMPLATE), 0),
        (review("CREATE", BORROWING), 1),
        (review("UPDATE", BORROWING, BORROWING), 0),
        (review("UPDATE", DATA_TEMPLATE.replace("site", "rack"), DATA_TEMPLATE), 1),
        (review("DELETE", old=BORROWING), 0),
    ],
    ids=["good", "bad", "ratcheted", "immutable", "delete"],
)
def test_a_saved_review_gets_the_answer_of_validate(server, tmp_path, saved, status):
    with https_client(server) as client:
        response = client.post("/validate", json=saved).json()["response"]
    causes = response.get("status", {}).get("details", {}).get("causes", [])

    report = report_on(tmp_path, json.dumps(saved))

    assert report.exit_status == status == int(not response["allowed"])
    assert [f"{entry} [keelhook: {entry.rule}]" for _, entry in report.entries()] == [
        *(f"{cause['field']}: {cause['message']}" for cause in causes),
        *response.get("warnings", []),
    ]


def test_findings_point_into_the_review(tmp_path):
    text = json.dumps(review("CREATE", BORROWING), indent=1)

    report = report_on(tmp_path, text)

    ((result, finding),) = report.entries()
    assert str(result) == "Metal3MachineTemplate edge/workers"
    assert text.splitlines()[finding.place.line - 1].strip() == '"namespace": "core"'


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (review("CREATE"), "has no request.object"),
        (review("CREATE", TEMPLATE) | {"request": 1}, "$.request"),
        (review("CREATE", TEMPLATE) | {"kind": "admissionreview"}, "$.kind"),
        ({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview"}, "`request`"),
    ],
)
def test_a_broken_review_is_an_error(tmp_path, saved, cause):
    report = report_on(tmp_path, json.dumps(saved))

    assert (brief(report), report.exit_status) == (["1:1 error unreadable"], 2)
    assert cause in messages(report)[0]
