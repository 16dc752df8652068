"""Regular expressions as Kustomize reads them."""

from functools import lru_cache

from pydantic_core import SchemaError, SchemaValidator, core_schema


def occurs_in(pattern: str, text: str) -> bool:
    """False too for a pattern that is not valid, which the build will refuse."""
    validator = _compiled(pattern)
    return validator is not None and validator.isinstance_python(text)


def matches_whole(pattern: str, text: str) -> bool:
    return occurs_in(f"^(?:{pattern})$", text)


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> SchemaValidator | None:
    # Python's own engine backtracks, and has no [[:alpha:]]. Pydantic brings Rust's, which has
    # RE2's syntax and linear time, and unlike RE2 has a wheel for every platform.
    try:
        return SchemaValidator(core_schema.str_schema(pattern=pattern, regex_engine="rust-regex"))
    except (SchemaError, ValueError):
        return None
