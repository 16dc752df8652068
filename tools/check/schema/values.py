"""OpenAPI value checks as Kubernetes reads them, in our own words."""

from collections.abc import Iterator
from dataclasses import replace
from math import remainder
from typing import Any

from jsonschema import Draft4Validator, ValidationError, validators

from keelhook.objects.fields import Field
from keelhook.objects.paths import Json, Path
from keelhook.tools.check.schema.cel.errors import NEEDS_EXTRA, CannotEvaluate
from keelhook.tools.check.schema.formats import UNCHECKED_FORMATS, has_format, is_known_format
from keelhook.tools.check.schema.patterns import matches
from keelhook.tools.check.unchecked import CouldNotRun
from keelhook.webhooks.model.faults import Fault, NotChecked, Reason, one_of
from keelhook.webhooks.model.wording import quote

_INT_OR_STRING = "x-kubernetes-int-or-string"
_TYPES = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "object": "a mapping",
    "array": "a list",
}
_SIZES = {
    "minLength": ("at least", "character", Reason.INVALID),
    "maxLength": ("at most", "character", Reason.TOO_LONG),
    # What is lacking may come from the object that a patch is merged with.
    "minItems": ("at least", "item", Reason.REQUIRED),
    "maxItems": ("at most", "item", Reason.TOO_MANY),
    "minProperties": ("at least", "field", Reason.REQUIRED),
    "maxProperties": ("at most", "field", Reason.TOO_MANY),
}


class _Undecided(ValidationError):
    """The keyword could not be checked."""


def value_faults(
    value: Any, schema: Json, at: Path = ()
) -> Iterator[tuple[Path, Fault | NotChecked]]:
    """Each with the path of the value that was judged. A field is reported once."""
    errors = sorted(
        _Validator(schema).iter_errors(value),
        # A wrong type explains whatever else is wrong.
        key=lambda error: (
            error.validator not in ("type", _INT_OR_STRING),
            _undecided(error) != "",
        ),
    )
    told = set()
    for error in errors:
        path = (*at, *error.absolute_path)
        result = _result(error, Field.of(path))
        if result.field.path not in told:
            told.add(result.field.path)
            yield path, result


def _undecided(error: ValidationError) -> str:
    """Why the error is not certain, or ""."""
    if isinstance(error, _Undecided):
        return error.message
    return next(filter(None, map(_undecided, error.context or ())), "")


def _result(error: Any, where: Field) -> Fault | NotChecked:
    keyword, bound, value = error.validator, error.validator_value, error.instance
    if why := _undecided(error):
        return CouldNotRun(where, why) if why.endswith(NEEDS_EXTRA) else NotChecked(where, why)
    if keyword == "required":
        return Fault(where / error.message, "is required; add it", Reason.REQUIRED)
    if keyword == "enum":
        if all(isinstance(each, str) for each in (value, *bound)):
            return next(one_of(where, value, bound))
        message = f"{quote(value)} is not supported; use one of {', '.join(map(quote, bound))}"
        return Fault(where, message, Reason.NOT_SUPPORTED)
    if keyword in _SIZES:
        limit, noun, reason = _SIZES[keyword]
        message = f"must have {limit} {bound} {noun}{'' if bound == 1 else 's'}, not {len(value)}"
        return Fault(where, message, reason)
    if keyword in ("minimum", "maximum"):
        exclusive = bool(error.schema.get(f"exclusive{keyword.title()}"))
        limits = ("at least", "more than") if keyword == "minimum" else ("at most", "less than")
        return Fault(where, f"{quote(value)} is out of range; use {limits[exclusive]} {bound}")
    if keyword in ("type", _INT_OR_STRING):
        return _wrong_type(error, where)
    if keyword in ("format", "pattern"):
        return Fault(where, f"{quote(value)} {error.message}")
    if keyword == "multipleOf":
        return Fault(where, f"{quote(value)} must be a multiple of {bound}")
    lacking = any(cause.validator == "required" for cause in error.context)
    message = f"does not satisfy the schema's {keyword}; see `kubectl explain` for this field"
    return Fault(where, message, Reason.REQUIRED if lacking else Reason.INVALID)


def _wrong_type(error: Any, where: Field) -> Fault:
    value, schema = error.instance, error.schema
    subject = f"is {quote(value)}, but" if isinstance(value, dict | list) else quote(value)
    fault = Fault(where, f"{subject} {error.message}", Reason.WRONG_TYPE)
    formatted = schema.get("type") == "string" and is_known_format(schema.get("format", ""))
    if isinstance(value, list) and formatted and "enum" not in schema:
        return replace(fault, excuse="the API server overlooks this where text has a format")
    return fault


def _is_integer(value: Any) -> bool:
    if type(value) is float:
        return value.is_integer() and abs(value) < 2**53
    return type(value) is int and -(2**63) <= value < 2**63


def _type(validator: Any, wanted: Any, value: Any, schema: Json) -> Iterator[ValidationError]:
    if (value is None and schema.get("nullable")) or str(wanted) not in _TYPES:
        return
    if not (_is_integer(value) if wanted == "integer" else validator.is_type(value, wanted)):
        advice = ""
        if wanted == "string" and isinstance(value, int | float):
            advice = "; put it in quotes"
        elif wanted == "integer" and type(value) in (int, float) and abs(value) >= 2**53:
            advice = " of at most 64 bits"
        yield ValidationError(f"must be {_TYPES[wanted]}{advice}")


def _int_or_string(_: Any, wanted: Any, value: Any, schema: Json) -> Iterator[ValidationError]:
    allowed_null = value is None and schema.get("nullable")
    if wanted and not (isinstance(value, str) or _is_integer(value) or allowed_null):
        yield ValidationError("must be a whole number or text")


def _required(_: Any, names: list[str], value: Any, schema: Json) -> Iterator[ValidationError]:
    if isinstance(value, dict):
        yield from (ValidationError(name) for name in names if name not in value)


def _format(_: Any, name: str, value: Any, schema: Json) -> Iterator[ValidationError]:
    if not isinstance(value, str):
        return
    if name in UNCHECKED_FORMATS:
        yield _Undecided(f"Keelhook does not know the format {name}")
    elif not has_format(name, value):
        yield ValidationError(f"must have the format {name}")


def _pattern(_: Any, pattern: str, value: Any, schema: Json) -> Iterator[ValidationError]:
    try:
        if isinstance(value, str) and not matches(pattern, value):
            yield ValidationError(f"must match {pattern}")
    except CannotEvaluate as error:
        yield _Undecided(str(error))


def _multiple_of(_: Any, factor: float, value: Any, schema: Json) -> Iterator[ValidationError]:
    if type(value) is int and type(factor) is int:
        exact = value % factor == 0
    else:
        # The API server forgives rounding, so that 0.3 is a multiple of 0.1.
        exact = type(value) not in (int, float) or abs(remainder(value / factor, 1)) < 1e-9
    if not exact:
        yield ValidationError("")


def _enum(validator: Any, allowed: list[Any], value: Any, schema: Any) -> Any:
    """To the API server, an empty list is no enum."""
    check: Any = Draft4Validator.VALIDATORS["enum"]
    return check(validator, allowed, value, schema) if allowed else ()


def _unless_null(keyword: str) -> Any:
    """The API server holds a null against its type and its enum alone."""
    check: Any = Draft4Validator.VALIDATORS[keyword]
    return lambda validator, parts, value, schema: (
        () if value is None else check(validator, parts, value, schema)
    )


# Only what a CRD may use. Above all there is no `$ref`, which could name a URL.
_STOCK = (*_SIZES, "properties", "additionalProperties", "items", "minimum", "maximum")
_KEYWORDS: dict[str, Any] = {
    **{keyword: Draft4Validator.VALIDATORS[keyword] for keyword in _STOCK},
    **{keyword: _unless_null(keyword) for keyword in ("allOf", "anyOf", "oneOf", "not")},
    "type": _type,
    "enum": _enum,
    "required": _required,
    "format": _format,
    "pattern": _pattern,
    "multipleOf": _multiple_of,
    _INT_OR_STRING: _int_or_string,
}
_Validator = validators.create({}, _KEYWORDS, type_checker=Draft4Validator.TYPE_CHECKER)
