"""Request to verdict or patch. Nothing here does I/O.

The names in `__all__` are public, and docs/python.md shows how to use them.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from keelhook.objects.fields import Field
    from keelhook.objects.kinds import Kind
    from keelhook.webhooks.catalog import BUILT_IN
    from keelhook.webhooks.engine import Engine
    from keelhook.webhooks.model.catalog import Catalog
    from keelhook.webhooks.model.cluster import Cluster, ObjectSet, Reads
    from keelhook.webhooks.model.faults import Fault, Mode, NotChecked, Reason
    from keelhook.webhooks.model.inputs import Inputs
    from keelhook.webhooks.model.rule import Context, Request, Rule, Target
    from keelhook.webhooks.model.settings import Settings
    from keelhook.webhooks.model.verdict import Finding, Severity, Verdict
    from keelhook.webhooks.model.views import View
    from keelhook.webhooks.model.wording import quote

# Imported on first use, so that a command that judges nothing does not load every rule.
_HOMES = {
    "BUILT_IN": "webhooks.catalog",
    "Catalog": "webhooks.model.catalog",
    "Cluster": "webhooks.model.cluster",
    "Context": "webhooks.model.rule",
    "Engine": "webhooks.engine",
    "Fault": "webhooks.model.faults",
    "Field": "objects.fields",
    "Finding": "webhooks.model.verdict",
    "Inputs": "webhooks.model.inputs",
    "Kind": "objects.kinds",
    "Mode": "webhooks.model.faults",
    "NotChecked": "webhooks.model.faults",
    "ObjectSet": "webhooks.model.cluster",
    "Reads": "webhooks.model.cluster",
    "Reason": "webhooks.model.faults",
    "Request": "webhooks.model.rule",
    "Rule": "webhooks.model.rule",
    "Settings": "webhooks.model.settings",
    "Severity": "webhooks.model.verdict",
    "Target": "webhooks.model.rule",
    "Verdict": "webhooks.model.verdict",
    "View": "webhooks.model.views",
    "quote": "webhooks.model.wording",
}

__all__ = [
    "BUILT_IN",
    "Catalog",
    "Cluster",
    "Context",
    "Engine",
    "Fault",
    "Field",
    "Finding",
    "Inputs",
    "Kind",
    "Mode",
    "NotChecked",
    "ObjectSet",
    "Reads",
    "Reason",
    "Request",
    "Rule",
    "Settings",
    "Severity",
    "Target",
    "Verdict",
    "View",
    "quote",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"keelhook.{_HOMES[name]}"), name)
