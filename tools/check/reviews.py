"""A saved AdmissionReview, judged as /validate judges it."""

import msgspec

from keelhook.app.http import admission_review
from keelhook.app.http.answers import BadRequest
from keelhook.objects.documents.document import Document
from keelhook.tools.check.places import located
from keelhook.tools.report.model import UNREADABLE, Place, ReportedFinding, Result
from keelhook.webhooks.engine.documents import DocumentJudge
from keelhook.webhooks.model.verdict import Severity, Verdict


def check_review(
    judge: DocumentJudge, file: str, document: Document
) -> Result | ReportedFinding | None:
    """None when no rule applies, and a bare finding when /validate would answer 400."""
    try:
        review = admission_review.decode(msgspec.json.encode(document.value))
        request = admission_review.request_of(review.request)
    except (msgspec.ValidationError, BadRequest) as error:
        message = f"this AdmissionReview cannot be judged: {error}"
        place = Place(file, *document.locate(()))
        return ReportedFinding(UNREADABLE, Severity.ERROR, message, place=place)
    if request is None:
        return None
    # The API server has mutated and pruned the object already, so only the rules are left.
    engine, cluster = judge.engine, judge.cluster
    verdict = Verdict([] if request.subresource else engine.past_limits(request, cluster))
    if verdict.allowed:
        excesses, verdict = verdict.findings, engine.validate(request, cluster)
        verdict.findings += excesses
    if not verdict.applied:
        return None
    return located(verdict, request.namespace, file, document, ("request", "object"))
