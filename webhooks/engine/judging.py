"""Run the rules that look at one part of an object, and turn their faults into findings."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

from msgspec import Struct

from keelhook.objects.fields import ROOT, Field
from keelhook.objects.paths import Json, Path
from keelhook.objects.variables import holds_variable
from keelhook.webhooks.engine.failures import not_checked, unfinished
from keelhook.webhooks.engine.modes import BY_STRICTNESS, Modes
from keelhook.webhooks.engine.ratchet import Ratchet, offending_value
from keelhook.webhooks.model.cluster import WouldBlock
from keelhook.webhooks.model.faults import Fault, Mode, NotChecked, Reason
from keelhook.webhooks.model.rule import Context, Rule
from keelhook.webhooks.model.shape import WELL_FORMED
from keelhook.webhooks.model.verdict import MORE_FAULTS, Finding, Severity
from keelhook.webhooks.model.views import UnreadableView, View, read_view

Result = Fault | NotChecked

_OFF = Mode.OFF
#: The view of any mapping, for the rules that read their part as it was written.
_NO_FIELDS = View.model_construct()


class ViewRules(Struct, frozen=True):
    """The rules that share one view of one part of an object."""

    at: Field
    view: type[View]
    rules: tuple[Rule[Any], ...]
    #: The view's `has_nothing_to_judge`, if it has one.
    passes_over: Callable[[Json], bool] | None = None

    def judge(self, context: Context, findings: list[Finding], most: int | None = None) -> bool:
        """Adds up to `most` findings for each rule. False if a rule has to wait for a read."""
        request, modes = context.request, context.modes
        part = self.at.read(request.object)
        if part is None and (blocker := _blocker(self.at, request.object)) is not None:
            return ViewRules(blocker, View, ()).judge(context, findings)
        try:
            if self.passes_over and isinstance(part, dict) and self.passes_over(part):
                return True
            view, malformed = self._read(part)
            if malformed:
                findings += self._malformed(malformed, context, most)
            if view is None:
                return True
        except Exception as error:
            # A view may have validators of its own, which can fail like any check.
            if (owner := self._strictest(modes)) is not None:
                denies = modes[owner] is Mode.DENY
                findings.append(unfinished(owner, self.at, error, fails_closed=denies))
            return True
        context.at = self.at
        unchanged = request.old is not None and part == self.at.read(request.old)
        blamed = {fault.field.path for fault in malformed} if malformed else None
        finished = True
        for rule in self.rules:
            if modes[rule.id] is _OFF or (unchanged and rule.only_when_changed):
                continue
            try:
                for first in (rest := iter(rule.check(view, context))):
                    results = _besides(blamed, chain([first], rest))
                    findings += self._faulty(rule, results, context, most)
                    break
            except WouldBlock:
                finished = False
            except Exception as error:
                denies = modes[rule.id] is Mode.DENY
                findings.append(unfinished(rule.id, self.at, error, fails_closed=denies))
        return finished

    def _read(self, part: Any) -> tuple[View | None, list[Fault]]:
        if self.view is View and type(part) is dict:
            return _NO_FIELDS, []
        try:
            return read_view(self.view, part)
        except UnreadableView as error:
            return None, error.faults

    def _strictest(self, modes: Modes) -> str | None:
        """The id of the rule that answers for the view, or None when all of them are off."""
        active = [rule.id for rule in self.rules if modes[rule.id] is not _OFF]
        return max(active, key=lambda rule: BY_STRICTNESS.index(modes[rule]), default=None)

    def _malformed(self, faults: list[Fault], context: Context, most: int | None) -> list[Finding]:
        """A wrong type is a fault for everyone. What else a view demands is its rule's opinion."""
        modes = context.modes
        ratchet = Ratchet.of(context.request, self.at, lambda obj: self._read(self.at.read(obj))[1])
        wrong_types = (fault for fault in faults if fault.reason is Reason.WRONG_TYPE)
        findings = _first(
            most, grade(WELL_FORMED.id, self.at, wrong_types, context, ratchet), modes
        )
        if (owner := self._strictest(modes)) is not None:
            others = (fault for fault in faults if fault.reason is not Reason.WRONG_TYPE)
            findings += _first(most, grade(owner, self.at, others, context, ratchet), modes)
        return findings

    def _faulty(
        self, rule: Rule[Any], results: Iterable[Result], context: Context, most: int | None
    ) -> list[Finding]:
        request = context.request

        def as_created(obj: Json) -> Iterable[Result]:
            creation = replace(context, request=replace(request, object=obj, old=None))
            view, _ = self._read(self.at.read(obj))
            return rule.check(view, creation) if view else ()

        ratchet = Ratchet.of(request, self.at, as_created)
        return _first(most, grade(rule.id, self.at, results, context, ratchet), context.modes)


def grade(
    rule_id: str, at: Field, results: Iterable[Result], context: Context, ratchet: Ratchet
) -> Iterator[Finding]:
    request = context.request
    mode, part = context.modes[rule_id], at.read(request.object)
    if mode is _OFF:
        return
    for result in results:
        where = at / result.field
        if isinstance(result, NotChecked):
            yield not_checked(rule_id, where, result.why)
        elif request.partial and result.reason is Reason.REQUIRED:
            continue
        elif request.from_file and holds_variable(offending_value(result, part)):
            yield not_checked(rule_id, where, "its value holds a ${VARIABLE}")
        elif result.excuse and mode is Mode.DENY:
            message = f"{result.message} (allowed, as {result.excuse})"
            yield Finding(rule_id, Severity.WARN, where, message, result.reason)
        elif mode is Mode.DENY and (excuse := ratchet.lost_excuse(result, part)):
            message = f"{result.message} (it was allowed only as {excuse})"
            yield Finding(rule_id, Severity.DENY, where, message, result.reason)
        elif not ratchet.tolerates(result, part):
            yield Finding(rule_id, Severity(mode), where, result.message, result.reason)
        elif mode is Mode.DENY:
            # An old opinion is not repeated on every write, but an old fault is worth a word.
            message = f"{result.message} (allowed, as it was already so)"
            yield Finding(rule_id, Severity.WARN, where, message, result.reason)


def _first(most: int | None, findings: Iterable[Finding], modes: Modes) -> list[Finding]:
    """One rule's first findings of each severity, and a last one that says if there are more.

    Only those in the rule's own mode end the search. Otherwise a new fault could hide behind
    many old ones, which are tolerated.
    """
    if most is None:
        return [*findings]
    kept: list[Finding] = []
    counts = dict.fromkeys(Severity, 0)
    for finding in findings:
        rule, severity = finding.rule, finding.severity
        counts[severity] += 1
        if counts[severity] <= most:
            kept.append(finding)
        elif counts[severity] == most + 1:
            kept.append(Finding(rule, severity, ROOT, MORE_FAULTS))
            if severity.value == modes[rule].value:
                break
    return kept


def _blocker(at: Field, obj: Json) -> Field | None:
    """The field on the way to `at` that holds something other than a mapping."""
    value: Any = obj
    for depth, segment in enumerate(at.segments, 1):
        value = value.get(segment)
        if not isinstance(value, dict):
            return None if value is None else Field(at.segments[:depth])
    return None


def _besides(blamed: set[Path] | None, results: Iterator[Result]) -> Iterator[Result]:
    """A malformed field reads as absent, which is no second fault."""
    if not blamed:
        return results
    return (
        result
        for result in results
        for path in [result.field.path]
        if not any(path[:depth] in blamed for depth in range(len(path) + 1))
    )
