"""Regular expressions as Kustomize reads them."""

import re
from functools import lru_cache

from pydantic_core import SchemaError, SchemaValidator, core_schema

#: Quoted text, what has braces by right, and any other brace.
_TOKEN = re.compile(r"\\Q(.*?)(?:\\E|\Z)|\\[pPx]\{\w+\}|\\.|\{\d+(?:,\d*)?\}|([{}])", re.S)


def occurs_in(pattern: str, text: str) -> bool:
    """False too for a pattern that is not valid, which the build will refuse."""
    validator = _compiled(pattern)
    return validator is not None and validator.isinstance_python(text)


def matches_whole(pattern: str, text: str) -> bool:
    return occurs_in(f"^(?:{pattern})$", text)


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> SchemaValidator | None:
    # Python's own engine backtracks, and has no [[:alpha:]]. Pydantic brings Rust's, which has
    # linear time, and unlike RE2 has a wheel for every platform.
    pattern = _TOKEN.sub(_in_rust_syntax, pattern)
    try:
        return SchemaValidator(core_schema.str_schema(pattern=pattern, regex_engine="rust-regex"))
    except (SchemaError, ValueError):
        return None


def _in_rust_syntax(token: re.Match[str]) -> str:
    """Rust has no \\Q, and refuses a brace that RE2 takes as text, as in `\\${NAME}`."""
    literal = token[1] if token[2] is None else token[2]
    return token[0] if literal is None else re.escape(literal)
