"""The report as SARIF 2.1.0, for code scanning."""

import os
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

from keelhook.objects.paths import Json
from keelhook.tools.report.data import audit_details
from keelhook.tools.report.model import (
    CHART_TEMPLATES,
    ENCRYPTED,
    GITOPS_PATCHES,
    KUSTOMIZE_BUILD,
    NO_MANIFEST,
    UNBOUND_POLICY,
    UNREADABLE,
    UNSET_VARIABLE,
    Place,
    Report,
    ReportedFinding,
    Result,
)
from keelhook.tools.report.safe import printable
from keelhook.webhooks.catalog import BUILT_IN
from keelhook.webhooks.model.catalog import Catalog
from keelhook.webhooks.model.verdict import Severity

_LEVELS = {Severity.DENY: "error", Severity.ERROR: "error", Severity.WARN: "warning"}
_INPUT_RULES = {
    UNREADABLE: "Every input can be read.",
    NO_MANIFEST: "A file that is named holds a Kubernetes object.",
    UNSET_VARIABLE: "Every variable to be filled has a value or a default.",
    UNBOUND_POLICY: "Every policy has a binding, and every binding a policy.",
    CHART_TEMPLATES: "A Helm chart's templates are judged only once they are rendered.",
    ENCRYPTED: "A file that is encrypted whole is judged only once it is decrypted.",
    KUSTOMIZE_BUILD: "Every kustomization can be built.",
    GITOPS_PATCHES: "What Flux or Argo CD patches is judged only in the agent's own build.",
}


def as_sarif(report: Report, catalog: Catalog | None = None) -> Json:
    descriptions = _INPUT_RULES | {
        rule.id: rule.why for rule in (catalog or BUILT_IN).by_id.values()
    }
    used = sorted({entry.rule for _, entry in report.entries()})
    run = {
        "tool": {
            "driver": {
                "name": "keelhook",
                "version": version("keelhook"),
                "rules": [_rule(rule, descriptions.get(rule) or rule) for rule in used],
            }
        },
        "columnKind": "unicodeCodePoints",
        "invocations": [{"executionSuccessful": report.exit_status != 2}],
        "results": [_result(result, entry) for result, entry in report.entries()],
    }
    if report.inventory is not None:
        run["properties"] = audit_details(report, report.inventory)
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [run],
    }


def _rule(rule_id: str, description: str) -> Json:
    paragraphs = [" ".join(paragraph.split()) for paragraph in description.split("\n\n")]
    return {
        "id": rule_id,
        "shortDescription": _plain_text(paragraphs[0]),
        "fullDescription": _plain_text(" ".join(paragraphs)),
    }


def _result(result: Result | None, entry: ReportedFinding) -> Json:
    location = {"physicalLocation": _physical_location(result, entry.place)}
    sarif_result: Json = {
        "ruleId": entry.rule,
        "level": _LEVELS.get(entry.severity, "note"),
        "message": _plain_text(f"{result}: {entry}" if result else str(entry)),
        "locations": [location | _logical_location(result)],
    }
    if entry.place is None:
        # GitHub follows an alert from run to run by a hash of its line, and here there is none.
        identity = ascii((entry.rule, str(result), entry.field, entry.message))
        fingerprint = sha256(identity.encode()).hexdigest()[:16]
        sarif_result["partialFingerprints"] = {"primaryLocationLineHash": fingerprint}
    return sarif_result


def _physical_location(result: Result | None, place: Place | None) -> Json:
    """GitHub rejects a result that has none, so an object in a cluster gets a path made for it."""
    if place is None:
        names = (result.namespace, result.kind, result.name) if result else ()
        place = Place("/".join(filter(None, ("cluster", *names))))
    path = Path(place.file)
    uri = path.as_uri() if path.is_absolute() else quote(os.fsencode(place.file))
    return {
        "artifactLocation": {"uri": uri},
        "region": {"startLine": place.line, "startColumn": place.column},
    }


def _logical_location(result: Result | None) -> Json:
    if result is None:
        return {}
    name = printable(str(result))
    return {"logicalLocations": [{"fullyQualifiedName": name, "kind": "resource"}]}


def _plain_text(text: str) -> Json:
    """SARIF reads `{0}` as a placeholder, and `[a](b)` as a link."""
    text = printable(text).replace("{", "{{").replace("}", "}}")
    if "](" in text:
        text = text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
    return {"text": text}
