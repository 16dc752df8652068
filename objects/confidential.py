"""What must reach no log: a Secret's values, and the passwords in URLs."""

import re
from collections.abc import Iterator
from typing import Any

from keelhook.objects.paths import Path

HIDDEN = "<hidden>"

#: A user alone may be a token. People leave a / in a password, so only a port ends the search.
_USER_AND_PASSWORD = re.compile(
    r"""(?<=://)(?:[^\s"/:]{0,200}+:(?!\d++/|//)(?:(?!://)[^\s"]){0,2000}|[^\s"/]{1,2000})(?=@)"""
)
_TOKEN_IN_QUERY = re.compile(
    r"""([?&][\w-]{0,40}(?:token|password|secret|key|sig|signature)=)[^\s"'&]++""", re.I
)
_SECRET_IN_TEXT = re.compile(r"""\bkind\W{1,8}Secret\b|\bstringData\b""")
_DATA_IN_TEXT = re.compile(r"""\b(?:data|stringData)\b""")
_CREDENTIALS = frozenset({"passwd", "password", "token", "tlsBootstrapToken", "literals"})


def without_passwords(text: str) -> str:
    """Each URL keeps all but what may let its reader in."""
    if "://" not in text:
        return text
    return _TOKEN_IN_QUERY.sub(rf"\1{HIDDEN}", _USER_AND_PASSWORD.sub(HIDDEN, text))


def confidential_paths(value: Any, at: Path = (), *, is_secret: bool = False) -> Iterator[Path]:
    """The parts that are a Secret's, also of one inside another object or inside a string."""
    if isinstance(value, str):
        if _SECRET_IN_TEXT.search(value) and _DATA_IN_TEXT.search(value):
            yield at
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from confidential_paths(item, (*at, index), is_secret=is_secret)
    elif isinstance(value, dict):
        kind = str(value.get("kind")).casefold()
        if is_secret or kind == "secret" or "stringData" in value:
            # The annotations may repeat the data, as kubectl's last-applied-configuration does.
            yield (*at, "metadata", "annotations")
            data = (key for key in value if key != "metadata" and "data" in key.casefold())
            yield from ((*at, key) for key in data)
        for key, child in value.items():
            if key in _CREDENTIALS and not isinstance(child, dict):
                yield (*at, key)
            else:
                # The items of a SecretList need not name their kind.
                inherits = (kind, key) == ("secretlist", "items")
                yield from confidential_paths(child, (*at, key), is_secret=inherits)


def concealed(value: Any) -> Any:
    """A copy of the same shape that is safe to print."""
    hidden = set(confidential_paths(value))

    def copy(part: Any, at: Path, is_hidden: bool) -> Any:
        is_hidden = is_hidden or at in hidden
        if isinstance(part, dict):
            return {key: copy(child, (*at, key), is_hidden) for key, child in part.items()}
        if isinstance(part, list):
            return [copy(item, (*at, index), is_hidden) for index, item in enumerate(part)]
        if is_hidden:
            return HIDDEN
        return without_passwords(part) if isinstance(part, str) else part

    return copy(value, (), False)
