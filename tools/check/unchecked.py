"""Which checks that were not made must fail the run, since its verdict hangs on them.

What only a cluster could answer stays "not checked", and passes, unless a cluster was asked and
refused.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from msgspec import structs

from keelhook.conversion import Registry
from keelhook.objects.documents.document import Document
from keelhook.objects.fields import text_at
from keelhook.objects.variables import holds_variable
from keelhook.webhooks.engine import Engine
from keelhook.webhooks.engine.documents import DocumentJudge
from keelhook.webhooks.engine.failures import INTERNAL_ERROR, not_checked
from keelhook.webhooks.model.checks import NO_NAMESPACE
from keelhook.webhooks.model.faults import Mode, NotChecked
from keelhook.webhooks.model.settings import EVERY_RULE
from keelhook.webhooks.model.verdict import Finding, Severity, Verdict

ASK_FOR_NAMESPACE = f"{NO_NAMESPACE}; give it with -n"
#: A file has no writer whose rights could be refused, so in any namespace this rule only warns.
_ONLY_WARNS_OF_FILES = "identity-secret"
#: How a ReadFailed begins. A policy's expression passes on only the text of what it lacks.
_FAILED_READ = re.compile(r"(?:^|: )cannot (?:read|list) ")


@dataclass(frozen=True, slots=True)
class CouldNotRun(NotChecked):
    """No fact is missing: it is Keelhook that cannot run the check."""


def failing(finding: Finding) -> Finding:
    """Makes an error of a "not checked". `Report.accept_unchecked` undoes that."""
    return replace(finding, severity=Severity.ERROR)


def tells_of_failed_read(why: str) -> bool:
    return _FAILED_READ.search(why) is not None


def failed_read_as_unchecked(finding: Finding) -> Finding:
    """The engine makes an error of a denying rule whose read fails. The user may accept that."""
    if finding.severity is not Severity.ERROR or finding.message.startswith(INTERNAL_ERROR):
        return finding
    why = finding.message.removeprefix("not checked: ")
    return failing(not_checked(finding.rule, finding.field, why))


class NamespaceNeed:
    """Finds out whether the verdict on an object that has no namespace would depend on it."""

    def __init__(self, engine: Engine, registry: Registry) -> None:
        self._strictest = engine
        settings = engine.settings
        denied_somewhere = {
            rule: Mode.DENY
            for entry in settings.namespaces
            for rule in engine.catalog.by_id
            if entry.rules.get(rule, entry.rules.get(EVERY_RULE)) is Mode.DENY
        }
        if denied_somewhere:
            strictest = settings.model_copy(update={"rules": settings.rules | denied_somewhere})
            self._strictest = Engine(strictest, catalog=engine.catalog, registry=registry)

    def add_to(self, verdict: Verdict, judge: DocumentJudge, document: Document) -> None:
        # Only a cluster-scoped object is still without a namespace when it is offered one.
        if not judge.engine.manifest_request(document.value, namespace="any").namespace:
            return
        modes = self._strictest.modes(judge.request(document), judge.cluster)
        for index, finding in enumerate(verdict.findings):
            if _lacks_namespace(finding, document) and modes.get(finding.rule) is Mode.DENY:
                verdict.findings[index] = _asking(finding)
        if self._strictest is not judge.engine:
            verdict.findings += self._denied_somewhere(verdict, judge, document)

    def _denied_somewhere(
        self, verdict: Verdict, judge: DocumentJudge, document: Document
    ) -> Iterator[Finding]:
        """The configuration may make a rule deny in some namespaces alone."""
        refused = {(each.rule, each.field) for each in verdict.findings if each.refuses}
        strict_judge = structs.replace(judge, engine=self._strictest)
        modes = self._strictest.modes(judge.request(document), judge.cluster)
        for finding in strict_judge.judge(document).findings:
            if (finding.rule, finding.field) in refused or modes.get(finding.rule) is not Mode.DENY:
                continue
            if finding.severity is Severity.DENY:
                why = f"some namespaces deny this, and {ASK_FOR_NAMESPACE}"
                yield failing(not_checked(finding.rule, finding.field, why))
            elif _lacks_namespace(finding, document):
                yield _asking(finding)


def _lacks_namespace(finding: Finding, document: Document) -> bool:
    if holds_variable(text_at(finding.field, document.value)):
        return False  # No namespace would decide it.
    unchecked = finding.severity is Severity.NOT_CHECKED and finding.rule != _ONLY_WARNS_OF_FILES
    return unchecked and finding.message.endswith((NO_NAMESPACE, ASK_FOR_NAMESPACE))


def _asking(finding: Finding) -> Finding:
    message = finding.message.removesuffix(ASK_FOR_NAMESPACE).removesuffix(NO_NAMESPACE)
    return failing(replace(finding, message=message + ASK_FOR_NAMESPACE))
