"""Kubernetes quantities, such as `2048Mi` or `2e9`."""

import math
import re
from fractions import Fraction
from typing import Any

GIB = 2**30

_QUANTITY = re.compile(
    r"(?P<number>[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+$)?)(?P<suffix>[KMGTPE]i|[numkMGTPE])?",
    re.ASCII,
)
_FACTORS: dict[str | None, float] = {
    None: 1,
    **{f"{letter}i": 1024**power for power, letter in enumerate("KMGTPE", 1)},
    **{letter: 1000**power for power, letter in enumerate("kMGTPE", 1)},
    **{letter: 1000**-power for power, letter in enumerate("mun", 1)},
}
_DECIMAL_SUFFIXES = dict(zip(range(-9, 19, 3), [*"num", "", *"kMGTPE"], strict=True))
#: Far beyond any amount of anything. Exact arithmetic on more would be slow.
_LONGEST, _LARGEST_EXPONENT = 64, 99


def parse_quantity(value: Any) -> float | None:
    """The amount, exact to the byte up to petabytes. None for what is no quantity."""
    if isinstance(value, bool):
        return None
    if isinstance(value, int | float):
        return value
    match = _QUANTITY.fullmatch(value) if isinstance(value, str) else None
    return float(match["number"]) * _FACTORS[match["suffix"]] if match else None


def canonical(value: Any) -> str | None:
    """As Kubernetes writes it, such as `1536Mi` for `1.5Gi`. None for what is no quantity."""
    text = str(value) if isinstance(value, int | str) else ""
    if len(text) > _LONGEST or not (match := _QUANTITY.fullmatch(text)):
        return None
    number, suffix = match["number"], match["suffix"] or ""
    _, has_exponent, exponent = number.lower().partition("e")
    if abs(int(exponent or 0)) > _LARGEST_EXPONENT:
        return None
    amount = Fraction(number) * Fraction(str(_FACTORS[suffix or None]))
    sign, billionths = "-" * (amount < 0), math.ceil(abs(amount) * 10**9)
    if not billionths:
        return "0"
    whole, rest = divmod(billionths, 10**9)
    if suffix.endswith("i") and whole >= 1024 and not rest:
        power = max(power for power in range(7) if whole % 1024**power == 0)
        return f"{sign}{whole // 1024**power}{'KMGTPE'[power - 1] + 'i' if power else ''}"
    scale = max(scale for scale in _DECIMAL_SUFFIXES if billionths % 10 ** (scale + 9) == 0)
    unit = f"e{scale}" if has_exponent and scale else _DECIMAL_SUFFIXES[scale]
    return f"{sign}{billionths // 10 ** (scale + 9)}{unit}"
