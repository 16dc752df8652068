"""Kubernetes quantities, such as `2048Mi` or `2e9`."""

import re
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


def parse_quantity(value: Any) -> float | None:
    """The amount, exact to the byte up to petabytes. None for what is no quantity."""
    if isinstance(value, bool):
        return None
    if isinstance(value, int | float):
        return value
    match = _QUANTITY.fullmatch(value) if isinstance(value, str) else None
    return float(match["number"]) * _FACTORS[match["suffix"]] if match else None
