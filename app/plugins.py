"""Adds the rules of installed packages to the built-in ones."""

from collections.abc import Sequence
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from keelhook.objects.errors import UserError
from keelhook.webhooks.catalog import BUILT_IN
from keelhook.webhooks.model.catalog import Catalog
from keelhook.webhooks.model.rule import Rule
from keelhook.webhooks.model.views import View

ENTRY_POINT_GROUP = "keelhook.rules"


def load_catalog() -> Catalog:
    """Raises UserError for a faulty plug-in: going on without its rules would admit too much."""
    catalog = BUILT_IN
    for plug_in in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda each: each.name):
        try:
            catalog = catalog.with_rules(_rules_of(plug_in))
        except (Exception, SystemExit) as error:
            cause = error if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
            raise UserError(
                f'the plug-in "{plug_in.name}" ({plug_in.value}) cannot be used: {cause}'
            ) from error
    return catalog


def _rules_of(plug_in: EntryPoint) -> Sequence[Rule[Any]]:
    rules = plug_in.load()
    if not isinstance(rules, Sequence) or not all(isinstance(rule, Rule) for rule in rules):
        raise UserError("its entry point must name a sequence of Rule")
    for rule in rules:
        if not issubclass(rule.view, View):
            raise UserError(f'the view of "{rule.id}" must be a subclass of View')
        # Built now, so that a broken view stops the command and not a later write.
        rule.view.model_rebuild()
    return rules
