"""The `format`s of text that the API server checks, read as its Go libraries read them."""

import ipaddress
import re
from collections.abc import Callable
from datetime import date
from fractions import Fraction

from keelhook.objects import durations, names
from keelhook.webhooks.model.urls import url_problem

#: The API server checks these too, by rules that are not repeated here.
UNCHECKED_FORMATS = frozenset(("email", "isbn", "isbn10", "isbn13", "creditcard", "rgbcolor"))

_TIME = re.compile(r"([01]\d|2[0-3])(:[0-5]\d){2}(.\d+)?(z|[+-]\d\d:\d\d)", re.ASCII)
_LEADING_ZEROS = re.compile(r"(?<![0-9A-Fa-f])0+(?=[0-9A-Fa-f])")
_HOST_CHARACTER = r"[a-z0-9$+<=>^`|~\x80-\U0010ffff]"
_HOSTNAME = re.compile(
    rf"{_HOST_CHARACTER}-?{_HOST_CHARACTER}*"
    rf"|({_HOST_CHARACTER}(({_HOST_CHARACTER}|-)*{_HOST_CHARACTER})?\.)+[^\W\d_]{{2,}}",
    re.IGNORECASE,
)
_LOOSE_DURATION = re.compile(r"([0-9]{1,18})\s*([A-Za-zµ]+)")
_LOOSE_UNITS = {
    "ns|nano.*": Fraction(1, 10**9),
    "us|µs|micro.*": Fraction(1, 10**6),
    "ms|milli.*": Fraction(1, 10**3),
    "s|sec.*": Fraction(1),
    "m|min.*": Fraction(60),
    "h|hr|hour.*": Fraction(3600),
    "d|day.*": Fraction(24 * 3600),
    "w|wk|week.*": Fraction(7 * 24 * 3600),
}


def has_format(name: str, text: str) -> bool:
    """True for a format that is not known: the API server ignores those."""
    check = _FORMATS.get(name.replace("-", ""))
    try:
        return check is None or bool(check(text))
    except ValueError:
        return False


def is_known_format(name: str) -> bool:
    return name.replace("-", "") in (*_FORMATS, *UNCHECKED_FORMATS, "password")


def duration_seconds(text: str) -> Fraction | None:
    """Besides Go's `1h30m`, the format allows words, as in `3 days`."""
    if (seconds := durations.parse(text)) is not None:
        return seconds
    terms = [
        int(number) * length
        for number, unit in _LOOSE_DURATION.findall(text)
        for spellings, length in _LOOSE_UNITS.items()
        if re.fullmatch(spellings, unit.lower())
    ]
    return sum(terms, Fraction(0)) if terms else None


def _date(text: str) -> object:
    # Go has a year 0, which is a leap year.
    known = re.sub("^0000", "2000", text)
    return re.fullmatch(r"\d{4}-\d\d-\d\d", text) and date.fromisoformat(known)


def _date_time(text: str) -> object:
    day, time, *_ = text.lower().split("t")
    return _date(day) and _TIME.fullmatch(time)


def _address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    if "%" in text:
        raise ValueError("an address has no zone")
    return ipaddress.ip_address(text)


def _cidr(text: str) -> bool:
    address, bits = _LEADING_ZEROS.sub("", text).split("/")
    return bits.isascii() and bits.isdigit() and int(bits) <= _address(address).max_prefixlen


def _hostname(text: str) -> object:
    encoded = text.encode(errors="replace")
    short = len(encoded) <= 255 and all(len(part) <= 63 for part in encoded.split(b"."))
    return short and _HOSTNAME.fullmatch(text)


def _matching(pattern: str) -> Callable[[str], object]:
    """In `pattern`, an `X` stands for a hexadecimal digit."""
    return lambda text: re.fullmatch(pattern.replace("X", "[0-9a-f]"), text, re.I | re.ASCII)


#: Each raises ValueError, or returns something false, for a bad value.
_FORMATS: dict[str, Callable[[str], object]] = {
    "uri": lambda text: text == "*" or not url_problem(text),
    "hostname": _hostname,
    "ipv4": lambda text: "." in text and _address(_LEADING_ZEROS.sub("", text)),
    "ipv6": lambda text: ":" in text and _address(text),
    "cidr": _cidr,
    "mac": _matching(
        r"XX([:-])XX(\1XX){4}((\1XX){2}|(\1XX){14})?|X{4}(\.X{4}){2}(\.X{4}|(\.X{4}){7})?"
    ),
    "uuid": _matching("X{8}(-?X{4}){3}-?X{12}"),
    "uuid3": _matching("X{8}-?X{4}-?3X{3}-?X{4}-?X{12}"),
    "uuid4": _matching("X{8}-?X{4}-?4X{3}-?[89ab]X{3}-?X{12}"),
    "uuid5": _matching("X{8}-?X{4}-?5X{3}-?[89ab]X{3}-?X{12}"),
    "bsonobjectid": _matching("X{24}"),
    "hexcolor": _matching("#?(X{3}|X{6})"),
    "ssn": _matching(r"\d{3}[- ]\d\d[- ]\d{4}"),
    "byte": _matching("([a-z0-9+/]{4})*[a-z0-9+/]{2}(==|[a-z0-9+/][a-z0-9+/=])"),
    "date": _date,
    "datetime": _date_time,
    "duration": lambda text: duration_seconds(text) is not None,
    "k8sshortname": lambda text: not names.dns_label(text),
    "k8slongname": lambda text: not names.dns_subdomain(text),
}
