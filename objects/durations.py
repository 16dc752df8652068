"""Go's time.Duration as text."""

import re
from fractions import Fraction
from typing import Any

_SECONDS = {
    "ns": Fraction(1, 10**9),
    "us": Fraction(1, 10**6),
    "\N{MICRO SIGN}s": Fraction(1, 10**6),
    "\N{GREEK SMALL LETTER MU}s": Fraction(1, 10**6),
    "ms": Fraction(1, 10**3),
    "s": Fraction(1),
    "m": Fraction(60),
    "h": Fraction(3600),
}
_TERM = re.compile(rf"([0-9]+(?:\.[0-9]*)?|\.[0-9]+)({'|'.join(_SECONDS)})")
_DURATION = re.compile(rf"[+-]?(?:0|(?:{_TERM.pattern})+)")
_LONGEST = 200


def parse(text: str) -> Fraction | None:
    """The length in seconds, or None where Go would refuse the text."""
    if len(text) > _LONGEST or not _DURATION.fullmatch(text):
        return None
    terms = (Fraction(number) * _SECONDS[unit] for number, unit in _TERM.findall(text))
    total = sum(terms, Fraction(0))
    return -total if text.startswith("-") else total


def spell(seconds: int) -> str:
    minutes, rest = divmod(abs(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    larger = f"{hours}h{minutes}m" if hours else f"{minutes}m" if minutes else ""
    return f"{'-' if seconds < 0 else ''}{larger}{rest}s"


def canonical(value: Any) -> str | None:
    """As Go writes it, such as `1m30s` for `90s`. None for what is no duration."""
    length = parse(value) if isinstance(value, str) else None
    if length is None:
        return None
    nanoseconds = int(abs(length) * 10**9)
    if not nanoseconds:
        return "0s"
    units = ((9, "s"), (6, "ms"), (3, "\N{MICRO SIGN}s"), (0, "ns"))
    digits, unit = next(each for each in units if nanoseconds >= 10 ** each[0])
    whole, rest = divmod(nanoseconds, 10**digits)
    number = spell(whole).removesuffix("s") if unit == "s" else whole
    fraction = f".{rest:0{digits}}".rstrip("0") if rest else ""
    return f"{'-' if length < 0 else ''}{number}{fraction}{unit}"
