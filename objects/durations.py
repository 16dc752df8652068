"""Go's time.Duration as text."""

import re
from fractions import Fraction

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
