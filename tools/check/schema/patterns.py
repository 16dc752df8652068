"""A schema's `pattern`, matched as the API server matches it."""

import re
from collections.abc import Callable
from functools import cache

from keelhook.tools.check.schema.cel.errors import NEEDS_EXTRA, CannotEvaluate

#: What Python's `re` would read in another way than RE2, or would refuse.
_ONLY_RE2 = re.compile(r"\[:\^?[a-z]+:\]|\\[pPQzsSC]|\\x\{|\(\?[^:]|\{,")


def matches(pattern: str, text: str) -> bool:
    """Raises CannotEvaluate."""
    return bool(_searcher(pattern)(text))


@cache
def _searcher(pattern: str) -> Callable[[str], object]:
    try:
        import re2
    except ImportError:
        return _without_re2(pattern)
    options = re2.Options()
    options.log_errors = False
    try:
        search = re2.compile(pattern.encode(errors="replace"), options).search
    except re2.error:
        raise CannotEvaluate(f"RE2 cannot compile the pattern {pattern}") from None
    return lambda text: search(text.encode(errors="replace"))


def _without_re2(pattern: str) -> Callable[[str], object]:
    """RE2 is optional, and most patterns mean the same to Python."""
    if not _ONLY_RE2.search(pattern):
        # Python's `$` also matches before a final line end.
        exact = re.sub(
            r"\\.|\[\^?\]?(?:\\.|[^]\\])*\]|(\$)", lambda at: r"\Z" if at[1] else at[0], pattern
        )
        try:
            return re.compile(exact, re.ASCII).search
        except (re.error, OverflowError):
            pass
    raise CannotEvaluate(f"the pattern {pattern} {NEEDS_EXTRA}")
