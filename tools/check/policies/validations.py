"""Runs one policy's conditions, validations and audit annotations on one set of inputs."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from keelhook.objects.fields import KIND, Field, text_at
from keelhook.tools.check.policies.definitions import Policy, Validation
from keelhook.tools.check.policies.inputs import PolicyInput, evaluate
from keelhook.tools.check.policies.reads import reads_of, with_variables
from keelhook.tools.check.schema.cel.errors import (
    CannotEvaluate,
    EvaluationError,
    ExtraMissing,
    UnknownInput,
)
from keelhook.webhooks.model.wording import quote

Inputs = Mapping[str, PolicyInput]

_LONGEST_MESSAGE_BYTES = 5 * 1024


@dataclass(frozen=True, slots=True)
class Failure:
    message: str
    #: The field that the expression is about, in the version that the policy sees.
    path: tuple[str, ...] = ()
    #: The message says why the outcome is not known.
    unknown: bool = False
    #: It is not known because Keelhook cannot run the expression, not for lack of a fact.
    could_not_run: bool = False
    #: It denies whatever the binding's actions are.
    always_denies: bool = False
    #: The expression reads a field that the object lacks, so a default could change the outcome.
    reads_absent_field: bool = False


def _undecided(label: str, error: CannotEvaluate) -> Failure:
    could_not_run = not isinstance(error, UnknownInput)
    return Failure(f"{label}: {error}", unknown=True, could_not_run=could_not_run)


def _holds_secret(inputs: Inputs) -> bool:
    """The API server shows a message to the writer alone. Ours go to logs and PolicyReports."""
    return any(text_at(KIND, each.value) == "Secret" for each in inputs.values())


class PolicyProgram:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._fails_closed = policy.failure_policy == "Fail"
        self._expanded: dict[str, str] = {}
        self._variables: dict[str, str] = {}
        for variable in policy.variables:
            # An expression that uses a variable which is left out does not compile.
            with suppress(CannotEvaluate):
                expanded = with_variables(variable.expression, self._variables)
                self._variables[variable.name] = expanded

    def failures(self, inputs: Inputs, condition_inputs: Inputs) -> Iterator[Failure]:
        obstacles = []
        for condition in self._policy.match_conditions:
            label = f"the condition {quote(condition.name)}"
            try:
                if self._evaluate(condition.expression, condition_inputs) is False:
                    return
            except CannotEvaluate as error:
                obstacles.append(_undecided(label, error))
            except EvaluationError as error:
                obstacles.append(Failure(f"{label} fails with an error: {error}"))
        if not obstacles:
            yield from self._validation_failures(inputs)
            yield from self._annotation_failures(inputs)
        elif self._fails_closed or all(each.unknown for each in obstacles):
            # A condition that is not known may be false, and then no error counts.
            yield max(obstacles, key=lambda each: (each.unknown, each.could_not_run))

    def _validation_failures(self, inputs: Inputs) -> Iterator[Failure]:
        for validation in self._policy.validations:
            source = validation.expression
            label = quote(" ".join((validation.message or source).split()))
            try:
                if self._evaluate(source, inputs) is not True:
                    yield self._located(self._message(validation, inputs), source, inputs)
            except CannotEvaluate as error:
                yield _undecided(f"the validation {label}", error)
            except EvaluationError as error:
                if self._fails_closed:
                    message = f"the validation {label} fails with an error: {error}"
                    yield self._located(message, source, inputs)

    def _annotation_failures(self, inputs: Inputs) -> Iterator[Failure]:
        """Their values go to the audit log alone, but an error in one refuses the write."""
        for annotation in self._policy.audit_annotations if self._fails_closed else ():
            label = f"the audit annotation {quote(annotation.key)}"
            try:
                if not isinstance(self._evaluate(annotation.value_expression, inputs), str | None):
                    yield Failure(f"{label} is neither a string nor null", always_denies=True)
            except CannotEvaluate as error:
                yield _undecided(label, error)
            except EvaluationError as error:
                yield Failure(f"{label} fails with an error: {error}", always_denies=True)

    def _message(self, validation: Validation, inputs: Inputs) -> str:
        message = (
            validation.message.strip() or f"failed expression: {validation.expression.strip()}"
        )
        if validation.message_expression and not _holds_secret(inputs):
            with suppress(CannotEvaluate, EvaluationError):
                value = self._evaluate(validation.message_expression, inputs)
                text = value.strip() if isinstance(value, str) else ""
                if "\n" not in text and 0 < len(text.encode()) <= _LONGEST_MESSAGE_BYTES:
                    message = text
        reason = "" if validation.reason == "Invalid" else f" ({validation.reason})"
        return " ".join(line.strip() for line in message.splitlines()) + reason

    def _evaluate(self, source: str, inputs: Inputs) -> Any:
        if source not in self._expanded:
            self._expanded[source] = with_variables(source, self._variables)
        try:
            return evaluate(self._expanded[source], inputs)
        except (UnknownInput, ExtraMissing):
            raise
        except (EvaluationError, CannotEvaluate) as error:
            if _holds_secret(inputs):
                raise type(error)("the cause is not shown, since it may quote a Secret") from None
            raise

    def _located(self, message: str, source: str, inputs: Inputs) -> Failure:
        """At the deepest field that holds all that the expression reads of the object."""
        obj = inputs["object"]
        reads = [read for read in reads_of(self._expanded[source]) if read.path[0] == "object"]
        paths = {tuple(map(str, takewhile(bool, read.path[1:]))) for read in reads}
        paths -= {("kind",), ("apiVersion",)}
        paths -= {path[:depth] for path in paths for depth in range(len(path))}
        present = {path for path in paths if Field(path).read(obj.value) is not None}
        levels = zip(*(present or paths), strict=False)
        common = tuple(keys[0] for keys in takewhile(lambda keys: len({*keys}) == 1, levels))
        undefaulted = replace(obj, unknown={}, from_file=False, lacks_defaults=True)
        absent = any(undefaulted.why_unknown(read.path[1:], shallow=True) for read in reads)
        return Failure(message, common, reads_absent_field=absent)
