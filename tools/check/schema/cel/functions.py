"""Kubernetes' own CEL functions, but for the authorizer's.

The library has no types of our own. So a quantity, a version, a URL, an address or a network is a
map with one key, which names its type, and equal values have equal maps.
"""

import ipaddress
import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise
from typing import Any
from urllib.parse import parse_qs, quote, unquote, urlsplit

import re2

from keelhook.objects import names
from keelhook.objects.paths import Json
from keelhook.tools.check.schema.cel import ordered
from keelhook.tools.check.schema.cel.errors import BEYOND_US
from keelhook.tools.check.schema.formats import duration_seconds, has_format

_Address = ipaddress.IPv4Address | ipaddress.IPv6Address
_Interface = ipaddress.IPv4Interface | ipaddress.IPv6Interface

_QUIET = re2.Options()
_QUIET.log_errors = False


def _succeeds(parse: Callable[..., object]) -> Callable[..., bool]:
    def succeeds(*arguments: Any) -> bool:
        try:
            parse(*arguments)
        except ValueError as error:
            if BEYOND_US in str(error):
                raise
            return False
        return True

    return succeeds


def _find_all(text: str, pattern: str, most: int = -1) -> list[str]:
    try:
        matches = re2.finditer(pattern, text, _QUIET)
    except re2.error:
        raise ValueError(f"{pattern!r} is no regular expression") from None
    found, end = [], -1
    for match in matches:
        # Go passes over an empty match that touches the one before.
        if match.end() != end:
            found.append(match[0])
        end = match.end()
    return [*islice(found, most if most >= 0 else None)]


def _same(one: Any, other: Any) -> bool:
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


def _positions(items: list[Any], wanted: Any) -> list[int]:
    return [index for index, item in enumerate(items) if _same(item, wanted)] or [-1]


def _offset(text: str, offset: int) -> int:
    if not 0 <= offset < len(text):
        # The versions of Kubernetes' CEL differ here.
        raise ValueError(f"{BEYOND_US} a search from outside the text")
    return offset


def _url(text: str) -> Json:
    if not has_format("uri", text):
        raise ValueError(f"{text!r} is no URL")
    return {"url": text}


def _host(url: Json) -> str:
    return unquote(urlsplit(url["url"]).netloc.rpartition("@")[2])


def _host_and_port(url: Json) -> tuple[str, str]:
    found = re.fullmatch(r"(.*):(\d*)", _host(url))
    host, port = found.groups() if found else (_host(url), "")
    return host.removeprefix("[").removesuffix("]"), port


def _escaped_path(url: Json) -> str:
    path = urlsplit(url["url"]).path
    if not path.startswith("/"):
        return "*" if url["url"] == "*" else ""
    escaped = re.fullmatch(r"[-\w.~!$&'()*+,;=:@\[\]%/]*", path, re.ASCII)
    return path if escaped else quote(unquote(path), safe="/$&+,:;=@")


def _query(url: Json) -> dict[str, list[str]]:
    pairs = urlsplit(url["url"]).query.split("&")
    readable = (pair for pair in pairs if not re.search(r";|%(?![0-9A-Fa-f]{2})", pair))
    return parse_qs("&".join(readable), keep_blank_values=True)


def _address(given: str | Json) -> _Address:
    address = ipaddress.ip_address(given if isinstance(given, str) else given["ip"])
    if isinstance(address, ipaddress.IPv6Address) and (address.scope_id or address.ipv4_mapped):
        raise ValueError(f"{given!r} has a zone or maps an IPv4 address, which is not allowed")
    return address


def _interface(given: str | Json) -> _Interface:
    text = given if isinstance(given, str) else given["cidr"]
    address, _, bits = text.partition("/")
    if not re.fullmatch("0|[1-9][0-9]*", bits):
        raise ValueError(f"{text!r} is no CIDR")
    return ipaddress.ip_interface(f"{_address(address)}/{bits}")


def _contains_network(outer: Json, inner: str | Json) -> bool:
    large, small = _interface(outer).network, _interface(inner).network
    return small.network_address in large and small.prefixlen >= large.prefixlen


def _is_link_local_multicast(ip: Json) -> bool:
    packed = _address(ip).packed
    if len(packed) == 4:
        return packed[:3] == b"\xe0\0\0"
    return packed[0] == 0xFF and packed[1] & 0xF == 2


def _is_global_unicast(ip: Json) -> bool:
    address = _address(ip)
    special = (address.is_unspecified, address.is_loopback, address.is_multicast)
    return not (any(special) or address.is_link_local or str(address) == "255.255.255.255")


def _schema_format(name: str) -> names.Complaint:
    return lambda text: "" if has_format(name, text) else f"must have the format {name}"


_NAMED_FORMATS: dict[str, names.Complaint] = {
    "dns1123Label": names.dns_label,
    "dns1123Subdomain": names.dns_subdomain,
    "dns1035Label": names.dns_1035_label,
    "dns1123LabelPrefix": names.as_prefix(names.dns_label),
    "dns1123SubdomainPrefix": names.as_prefix(names.dns_subdomain),
    "dns1035LabelPrefix": names.as_prefix(names.dns_1035_label),
    "qualifiedName": names.qualified_name,
    "labelValue": names.label_value,
    **{name: _schema_format(name) for name in ("uri", "uuid", "byte", "date", "datetime")},
}


def _constant(value: Json) -> Callable[[], Json]:
    return lambda: value


def _validate(named: Json, text: str) -> list[list[str]]:
    complaint = _NAMED_FORMATS[named["format"]](text)
    return [[complaint]] if complaint else []


def _as_timestamp(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(f"{BEYOND_US} the time {text!r}") from None
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _as_duration(text: str) -> timedelta:
    seconds = duration_seconds(text)
    if seconds is None or (seconds * 10**6).denominator != 1:
        raise ValueError(f"{BEYOND_US} the duration {text!r}")
    return timedelta(microseconds=int(seconds * 10**6))


#: A name that starts with a dot is called on its first parameter. A ValueError is a CEL error.
FUNCTIONS: dict[str, Callable[..., Any]] = {
    ".find(string, string) string": lambda text, pattern: "".join(_find_all(text, pattern, 1)),
    ".findAll(string, string) list": _find_all,
    ".findAll(string, string, int) list": _find_all,
    ".isSorted(list) bool": lambda items: all(one <= other for one, other in pairwise(items)),
    ".sum(list) dyn": sum,
    ".min(list) dyn": min,
    ".max(list) dyn": max,
    ".indexOfInTextOrList(list, dyn) int": lambda items, item: _positions(items, item)[0],
    ".indexOfInTextOrList(string, string) int": str.find,
    ".indexOfInTextOrList(string, string, int) int": lambda text, part, start: text.find(
        part, _offset(text, start)
    ),
    ".lastIndexOfInTextOrList(list, dyn) int": lambda items, item: _positions(items, item)[-1],
    ".lastIndexOfInTextOrList(string, string) int": str.rfind,
    ".lastIndexOfInTextOrList(string, string, int) int": lambda text, part, last: text.rfind(
        part, 0, _offset(text, last) + len(part)
    ),
    "quantity(string) dyn": ordered.quantity,
    "isQuantity(string) bool": _succeeds(ordered.quantity),
    "sign(map) int": lambda amount: ordered.compare(amount, ordered.quantity("0")),
    ".isInteger(map) bool": _succeeds(ordered.as_integer),
    ".asInteger(map) int": ordered.as_integer,
    ".asApproximateFloat(map) double": ordered.as_float,
    ".add(map, map) dyn": ordered.add,
    ".add(map, int) dyn": ordered.add,
    ".sub(map, map) dyn": ordered.subtract,
    ".sub(map, int) dyn": ordered.subtract,
    ".compareTo(map, map) int": ordered.compare,
    ".isGreaterThan(map, map) bool": lambda one, other: ordered.compare(one, other) > 0,
    ".isLessThan(map, map) bool": lambda one, other: ordered.compare(one, other) < 0,
    "semver(string) dyn": ordered.semver,
    "semver(string, bool) dyn": ordered.semver,
    "isSemver(string) bool": _succeeds(ordered.semver),
    "isSemver(string, bool) bool": _succeeds(ordered.semver),
    ".major(map) int": lambda version: version["semver"][0],
    ".minor(map) int": lambda version: version["semver"][1],
    ".patch(map) int": lambda version: version["semver"][2],
    "url(string) dyn": _url,
    "isURL(string) bool": _succeeds(_url),
    ".getScheme(map) string": lambda url: urlsplit(url["url"]).scheme,
    ".getHost(map) string": _host,
    ".getHostname(map) string": lambda url: _host_and_port(url)[0],
    ".getPort(map) string": lambda url: _host_and_port(url)[1],
    ".getEscapedPath(map) string": _escaped_path,
    ".getQuery(map) map": _query,
    "ip(string) dyn": lambda text: {"ip": str(_address(text))},
    "isIP(string) bool": _succeeds(_address),
    "ip.isCanonical(string) bool": lambda text: str(_address(text)) == text,
    ".family(map) int": lambda ip: _address(ip).version,
    ".isUnspecified(map) bool": lambda ip: _address(ip).is_unspecified,
    ".isLoopback(map) bool": lambda ip: _address(ip).is_loopback,
    ".isLinkLocalUnicast(map) bool": lambda ip: _address(ip).is_link_local,
    ".isLinkLocalMulticast(map) bool": _is_link_local_multicast,
    ".isGlobalUnicast(map) bool": _is_global_unicast,
    "cidr(string) dyn": lambda text: {"cidr": str(_interface(text))},
    "isCIDR(string) bool": _succeeds(_interface),
    ".containsIP(map, map) bool": lambda cidr, ip: _address(ip) in _interface(cidr).network,
    ".containsIP(map, string) bool": lambda cidr, ip: _address(ip) in _interface(cidr).network,
    ".containsCIDR(map, map) bool": _contains_network,
    ".containsCIDR(map, string) bool": _contains_network,
    ".ip(map) dyn": lambda cidr: {"ip": str(_interface(cidr).ip)},
    ".masked(map) dyn": lambda cidr: {"cidr": str(_interface(cidr).network)},
    ".prefixLength(map) int": lambda cidr: _interface(cidr).network.prefixlen,
    **{f"format.{name}() dyn": _constant({"format": name}) for name in _NAMED_FORMATS},
    "format.named(string) list": lambda name: [{"format": name}] if name in _NAMED_FORMATS else [],
    ".validate(map, string) list": _validate,
    # Not Kubernetes': times cannot be passed in as data, so a CRD's rule is made to call these.
    ".asTimestamp(string) timestamp": _as_timestamp,
    ".asDuration(string) duration": _as_duration,
}
