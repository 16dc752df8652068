"""Quantities and semantic versions: the two types of Kubernetes' CEL that can be compared."""

import math
import re
from fractions import Fraction
from typing import Any

from keelhook.objects.paths import Json
from keelhook.tools.check.schema.cel.errors import BEYOND_US

_QUANTITY = re.compile(
    r"(?=.)([+-]?)(\d*)(?:\.(\d*))?(?:([KMGTPE])i|[eE]([+-]?\d+)|([numkMGTPE]?))", re.ASCII
)
_EXPONENTS = dict(zip([*"num", "", *"kMGTPE"], range(-9, 19, 3), strict=True))
_LARGEST = 2**63 - 1
_MOST_DIGITS = 300
_NUMBER = "0|[1-9][0-9]*"
_PRERELEASE = f"(?:{_NUMBER}|[0-9]*[-A-Za-z][-0-9A-Za-z]*)"
_SEMVER = re.compile(
    rf"({_NUMBER})\.({_NUMBER})\.({_NUMBER})(?:-({_PRERELEASE}(?:\.{_PRERELEASE})*))?"
    r"(?:\+[-0-9A-Za-z]+(?:\.[-0-9A-Za-z]+)*)?"
)


def quantity(text: str) -> Json:
    if not (found := _QUANTITY.fullmatch(text)):
        raise ValueError(f"{text!r} is no quantity")
    sign, whole, decimals, binary, written_exponent, suffix = found.groups("")
    if len(text) > _MOST_DIGITS or abs(int(written_exponent or 0)) > _MOST_DIGITS:
        raise ValueError(f"{BEYOND_US} a quantity of more than {_MOST_DIGITS} digits")
    digits = whole.lstrip("0") + decimals
    exponent = int(written_exponent or _EXPONENTS[suffix]) - len(decimals)
    amount = int(digits or 0) * Fraction(10) ** exponent
    most_digits = 18
    if binary:
        power = "KMGTPE".index(binary) + 1
        amount, most_digits = min(amount * 1024**power, Fraction(_LARGEST)), 14 - 3 * power
    amount = Fraction(math.ceil(amount * 10**9), 10**9)
    whole_form = exponent >= 0 and max(len(digits), 1) <= most_digits
    return _quantity(-amount if sign == "-" else amount, whole_form)


def _quantity(amount: Fraction, whole_form: bool) -> Json:
    # To Kubernetes, 1000m equals 1 and yet is no integer. So the form is told by the type of a
    # zero, which does not affect equality.
    return {"quantity": [str(amount), 0 if whole_form else 0.0]}


def _parts(value: Json | int) -> tuple[Fraction, bool]:
    if isinstance(value, int):
        return Fraction(value), True
    amount, form = value["quantity"]
    return Fraction(amount), isinstance(form, int)


def as_integer(value: Json) -> int:
    amount, whole_form = _parts(value)
    if not whole_form or abs(amount) > _LARGEST:
        raise ValueError("the quantity is no integer")
    return int(amount)


def as_float(value: Json) -> float:
    return float(_parts(value)[0])


def add(one: Json, other: Json | int, sign: int = 1) -> Json:
    (left, left_whole), (right, right_whole) = _parts(one), _parts(other)
    return _quantity(left + sign * right, left_whole and right_whole)


def subtract(one: Json, other: Json | int) -> Json:
    return add(one, other, -1)


def semver(text: str, normalize: bool = False) -> Json:
    """Normalizing forgives a `v`, leading zeros, and a missing minor or patch number."""
    if normalize:
        parts = text.removeprefix("v").split(".", 2)
        text = ".".join([*(re.sub("^0+(?=[0-9])", "", part) for part in parts), "0", "0"][:3])
    if not (found := _SEMVER.fullmatch(text)):
        raise ValueError(f"{text!r} is no semantic version")
    return {"semver": [*map(int, found.groups()[:3]), found[4] or ""]}


def compare(one: Json, other: Json) -> int:
    if one.keys() != other.keys():
        raise ValueError("values of different types cannot be compared")
    left, right = _rank(one), _rank(other)
    return int(left > right) - int(left < right)


def _rank(value: Json) -> Any:
    if "quantity" in value:
        return _parts(value)[0]
    *numbers, prerelease = value["semver"]
    words = [(0, int(word)) if word.isdigit() else (1, word) for word in prerelease.split(".")]
    return numbers, not prerelease, words
