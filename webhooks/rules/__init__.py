"""Every provider's rules and defaults, one module to a provider or topic."""

from typing import Any

from keelhook.webhooks.rule import Mutator, Rule
from keelhook.webhooks.rules import (
    imds,
    metal3_clusters,
    metal3_data,
    metal3_machines,
    metal3_remediation,
)

RULES: tuple[Rule[Any], ...] = (
    *metal3_machines.RULES,
    *metal3_clusters.RULES,
    *metal3_data.RULES,
    *metal3_remediation.RULES,
    *imds.RULES,
)

MUTATORS: tuple[Mutator, ...] = (
    *metal3_clusters.MUTATORS,
    *metal3_remediation.MUTATORS,
    *imds.MUTATORS,
)
