"""Every provider's rules and defaults, one module to a provider or topic."""

from typing import Any

from keelhook.webhooks.rule import Mutator, Rule
from keelhook.webhooks.rules import (
    cluster_classes,
    identity_owners,
    imds,
    metal3_clusters,
    metal3_data,
    metal3_keys,
    metal3_machines,
    metal3_remediation,
    nutanix_clusters,
    nutanix_common,
    nutanix_machines,
    tenancy,
)

RULES: tuple[Rule[Any], ...] = (
    *metal3_machines.RULES,
    *metal3_clusters.RULES,
    *metal3_data.RULES,
    *metal3_remediation.RULES,
    *metal3_keys.RULES,
    *tenancy.RULES,
    *identity_owners.RULES,
    *imds.RULES,
    *nutanix_clusters.RULES,
    *nutanix_machines.RULES,
    *nutanix_common.RULES,
    *cluster_classes.RULES,
)

MUTATORS: tuple[Mutator, ...] = (
    *metal3_clusters.MUTATORS,
    *metal3_remediation.MUTATORS,
    *imds.MUTATORS,
)
