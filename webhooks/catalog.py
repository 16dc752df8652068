"""The catalog of the built-in rules and mutators. Commands add the plug-ins' rules to it."""

from dataclasses import replace
from typing import Any

from keelhook.webhooks import old_clients, placement, rules
from keelhook.webhooks.model.catalog import Catalog
from keelhook.webhooks.model.inputs import Inputs
from keelhook.webhooks.model.rule import Mutator, Rule
from keelhook.webhooks.placement import cluster_names

# A built-in rule reads only its target unless it says otherwise, and a test holds it to that.
RULES: tuple[Rule[Any], ...] = tuple(
    replace(rule, inputs=rule.inputs or Inputs())
    for rule in (*rules.RULES, *placement.RULES, *cluster_names.RULES)
)
# What an old client dropped is put back first, so that the others see the whole object.
MUTATORS: tuple[Mutator, ...] = (*old_clients.MUTATORS, *rules.MUTATORS, *placement.MUTATORS)

BUILT_IN = Catalog(RULES, MUTATORS, rules.DETAILS, placement.CHECKS)
