"""clusterctl's ${VARIABLES}, which a file may hold in place of any value."""

import re
from typing import Any

#: A default may hold one more level of braces. `${#A}` is a length.
VARIABLE = re.compile(r"\$\{(?:\w(?:[^{}\r\n]++|\{[^{}\r\n]*+\})*+| ++\w++ *+|#\w++)\}")


def holds_variable(value: Any) -> bool:
    """Whether this is text with a clusterctl ${VARIABLE} in it."""
    return isinstance(value, str) and VARIABLE.search(value) is not None


def is_unclosed_variable(value: Any) -> bool:
    return isinstance(value, str) and re.fullmatch(r"\$\{\w+", value) is not None
