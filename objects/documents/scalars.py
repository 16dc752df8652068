"""Unquoted YAML scalars, read as kubectl reads them.

That is neither YAML 1.1 nor 1.2: `y` is true and `0755` is octal, but a MAC address and a
date stay text.
"""

import base64
import math
import re
from decimal import Decimal

Scalar = str | int | float | bool | None

_WORDS: dict[str, Scalar] = {
    spelling: value
    for value, words in ((True, "y yes on true"), (False, "n no off false"), (None, "~ null"))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
}
_WORDS[""] = None
_INTEGER = re.compile(r"[-+]?(?:0x[0-9a-f]+|0b[01]+|0o?[0-7]+|0|[1-9][0-9]{0,19})", re.I | re.A)
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]++|[0-9]++(?:\.[0-9]*+)?)(?:[eE][-+]?[0-9]++)?")
_NOT_FINITE = re.compile(r"[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)")
_TAG = "tag:yaml.org,2002:"
_TAGGED_TYPES: dict[str, tuple[type, ...]] = {
    f"{_TAG}bool": (bool,),
    f"{_TAG}int": (int,),
    f"{_TAG}float": (int, float),
    f"{_TAG}null": (type(None),),
}


def read_plain(text: str) -> Scalar:
    """The value of an unquoted scalar. Raises ValueError for one that JSON cannot hold."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "0123456789+-.":
        return text
    if _NOT_FINITE.fullmatch(text):
        raise ValueError(f"{text} is not a number that Kubernetes can store; put it in quotes")
    digits = text if text.startswith("._") else text.replace("_", "")
    if _INTEGER.fullmatch(digits):
        whole = int(digits, 8 if digits.lstrip("+-")[0] == "0" and digits[1:].isdigit() else 0)
        if -(2**63) <= whole < 2**63:
            return whole
        if 0 < whole < 2**64:
            return _as_json_number(float(whole))
    if _FLOAT.fullmatch(digits) and math.isfinite(number := float(digits)):
        return _as_json_number(number)
    return text


def read_tagged(text: str, tag: str) -> Scalar:
    """The value of a scalar with an explicit tag. Unknown tags leave it as text."""
    if tag == f"{_TAG}binary":
        try:
            return base64.b64decode("".join(text.split()), validate=True).decode(errors="replace")
        except ValueError:
            raise ValueError("this !!binary value is not base64") from None
    if tag not in _TAGGED_TYPES:
        return text
    value = read_plain(text)
    if type(value) not in _TAGGED_TYPES[tag]:
        raise ValueError(f"this value is not a !!{tag.removeprefix(_TAG)}; remove the tag")
    return value


def needs_quotes(text: str) -> bool:
    """Whether kubectl would take this text for something else if it were not quoted."""
    try:
        return not isinstance(read_plain(text), str) or text == "<<"
    except ValueError:
        return True


def _as_json_number(number: float) -> int | float:
    # Go writes a whole number below 1e21 with neither a fraction nor an exponent.
    return int(Decimal(repr(number))) if number.is_integer() and abs(number) < 1e21 else number
