"""Files that SOPS has encrypted, and that a GitOps agent decrypts before it applies them."""

from dataclasses import replace
from typing import Any

from keelhook.objects.documents.document import Document
from keelhook.objects.fields import ROOT
from keelhook.tools.files.sops import METADATA_KEY, is_ciphertext
from keelhook.webhooks.engine.failures import not_checked
from keelhook.webhooks.model.shape import WELL_FORMED
from keelhook.webhooks.model.verdict import Severity, Verdict

#: Every rule, schema and policy already knows not to judge a variable.
_STAND_IN = "${ENCRYPTED}"


def as_decrypted(document: Document) -> Document:
    """With a variable for each encrypted value, and without SOPS's own metadata."""
    assert isinstance(document.spot, tuple)
    at = 1 + list(document.value).index(METADATA_KEY)
    value = {key: _masked(each) for key, each in document.value.items() if key != METADATA_KEY}
    return replace(document, value=value, spot=(*document.spot[:at], *document.spot[at + 1 :]))


def note_encryption(verdict: Verdict) -> None:
    for index, finding in enumerate(verdict.findings):
        if finding.severity is Severity.NOT_CHECKED:
            message = finding.message.replace("a ${VARIABLE}", "encrypted text")
            verdict.findings[index] = replace(finding, message=message)
    why = "its encrypted values; pipe the output of `sops decrypt` in"
    verdict.findings.append(not_checked(WELL_FORMED.id, ROOT, why))


def _masked(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _masked(each) for key, each in value.items()}
    if isinstance(value, list):
        return [*map(_masked, value)]
    return _STAND_IN if is_ciphertext(value) else value
