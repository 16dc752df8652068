"""The rules and defaults of the Metal3 provider."""

from typing import Any

from keelhook.webhooks.model.rule import Rule
from keelhook.webhooks.rules.metal3 import (
    bonds,
    clusters,
    data,
    hosts,
    images,
    interfaces,
    keys,
    limits,
    links,
    machines,
    meta_data,
    packed_notes,
    pools,
    remediation,
    routes,
)

RULES: tuple[Rule[Any], ...] = (
    *machines.RULES,
    *images.RULES,
    *clusters.RULES,
    *hosts.RULES,
    *data.RULES,
    *meta_data.RULES,
    *links.RULES,
    *interfaces.RULES,
    *bonds.RULES,
    *routes.RULES,
    *pools.RULES,
    *remediation.RULES,
    *keys.RULES,
    *limits.RULES,
    *packed_notes.RULES,
)
MUTATORS = (*clusters.MUTATORS, *data.MUTATORS, *remediation.MUTATORS)
