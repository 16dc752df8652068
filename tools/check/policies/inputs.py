"""Evaluates an expression on inputs of which parts are not known."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from keelhook.objects.paths import walk
from keelhook.objects.variables import holds_variable
from keelhook.tools.check.policies.reads import Read, ReadPath, reads_of
from keelhook.tools.check.schema.cel.errors import CannotEvaluate, EvaluationError, UnknownInput
from keelhook.tools.check.schema.cel.expressions import compile_expression

READS_VARIABLE = "it reads a value that holds a ${VARIABLE}"
READS_FRAGMENT = "it reads a field that this fragment may lack"
READS_DEFAULT = "it reads a field that Kubernetes may default, which only a dry run can show"

#: Declared and never given a value, so an expression fails only if its result depends on it.
_UNKNOWN = "keelhookUnknown"
#: Selecting from null behaves in Kubernetes as selecting from an empty map does.
_EMPTY = "keelhookEmpty"


@dataclass(frozen=True, slots=True)
class PolicyInput:
    """The value of one name in an expression, such as `object`."""

    value: Any = None
    #: Why the field at each of these paths is not known.
    unknown: Mapping[tuple[str, ...], str] = field(default_factory=dict)
    #: A ${VARIABLE} in it is still to be filled.
    from_file: bool = False
    #: Any field may be missing.
    partial: bool = False
    #: Outside `metadata`, a field that is missing or zero may be otherwise in the cluster.
    lacks_defaults: bool = False

    def why_unknown(self, path: ReadPath, *, shallow: bool = False) -> str:
        """Why the field at `path` is not known, or "" if it is."""
        for unknown, why in self.unknown.items():
            overlaps = all(step in (key, None) for step, key in zip(path, unknown, strict=False))
            if overlaps and (len(path) >= len(unknown) or not shallow):
                return why
        return next(self._doubts(self.value, path, shallow, self._incomplete(path)), "")

    def _incomplete(self, path: ReadPath) -> str:
        if self.partial:
            return READS_FRAGMENT
        return READS_DEFAULT if self.lacks_defaults and path[:1] != ("metadata",) else ""

    def _doubts(self, value: Any, path: ReadPath, shallow: bool, incomplete: str) -> Iterator[str]:
        if not (self.from_file or incomplete):
            return
        keys = value if path and isinstance(value, dict) else ()
        if self.from_file and any(map(holds_variable, (value, *keys))):
            yield READS_VARIABLE
        if not path:
            if not shallow:
                yield from self._doubts_below(value, incomplete)
        elif path[0] is None:
            if self.partial:
                yield READS_FRAGMENT
            for item in value if isinstance(value, list) else ():
                yield from self._doubts(item, path[1:], shallow, incomplete)
        elif isinstance(value, dict):
            below = value.get(path[0])
            # Kubernetes' own kinds drop most zeros, which changes what `has` says.
            if incomplete and (below is None or (self.lacks_defaults and not below)):
                yield incomplete
            yield from self._doubts(below, path[1:], shallow, incomplete)
        else:  # Such as `'a' in list`.
            yield from self._doubts_below(value, incomplete)

    def _doubts_below(self, value: Any, incomplete: str) -> Iterator[str]:
        for path, each in walk(value):
            if self.from_file and any(map(holds_variable, (*path[-1:], each))):
                yield READS_VARIABLE
            if incomplete and isinstance(each, dict):
                yield incomplete


def evaluate(source: str, inputs: Mapping[str, PolicyInput]) -> Any:
    """Raises EvaluationError as the API server would, or CannotEvaluate."""
    reads = reads_of(source)
    doubts = []
    for read in reversed(reads):
        name = str(read.path[0])
        if why := _why_unknown(read, inputs):
            doubts.append(why)
            source = source[: read.start] + _UNKNOWN + source[read.end :]
        elif read.selects_at is not None and inputs[name].value is None:
            source = source[: read.selects_at] + _EMPTY + source[read.selects_at + len(name) :]
    used = {read.path[0] for read in reads}
    values = {name: each.value for name, each in inputs.items() if name in used}
    expression = compile_expression(source, (*inputs, _UNKNOWN, _EMPTY))
    try:
        return expression.evaluate(values | {_EMPTY: {}})
    except RecursionError:
        raise CannotEvaluate("the object nests too deeply") from None
    except (EvaluationError, CannotEvaluate):
        # In `error || unknown`, the error does not count if the unknown part is true.
        if doubts:
            raise UnknownInput(doubts[-1]) from None
        raise


def _why_unknown(read: Read, inputs: Mapping[str, PolicyInput]) -> str:
    name = str(read.path[0])
    if name not in inputs:
        raise CannotEvaluate(f'it reads "{name}", which the policy does not have')
    return inputs[name].why_unknown(read.path[1:], shallow=read.shallow)
