"""Rules that need a file's text or a CRD. `check` runs them; no webhook could."""

from typing import Any

from keelhook.webhooks import catalog
from keelhook.webhooks.rule import Context, Rule
from keelhook.webhooks.views import View


def keys_are_given_once(view: View, context: Context) -> tuple[()]:
    """A mapping gives each key once.

    kubectl keeps the last value and drops the others before any webhook sees them.
    """
    return ()  # The reader finds these.


def fields_are_in_the_schema(view: View, context: Context) -> tuple[()]:
    """A manifest uses only the fields that its CRD declares.

    The API server refuses any other field, or drops it without a word if the client is not strict.
    """
    return ()  # Found with the CRD.


def values_fit_the_schema(view: View, context: Context) -> tuple[()]:
    """A manifest's version is served, and its values satisfy the schema of its CRD."""
    return ()  # Found with the CRD.


REPEATED_KEY = Rule("repeated-key", View, keys_are_given_once, targets=())
UNKNOWN_FIELD = Rule("unknown-field", View, fields_are_in_the_schema, targets=())
SCHEMA = Rule("schema", View, values_fit_the_schema, targets=())

FILE_RULES = (REPEATED_KEY, UNKNOWN_FIELD, SCHEMA)
ALL_RULES: tuple[Rule[Any], ...] = (*catalog.RULES, *FILE_RULES)
