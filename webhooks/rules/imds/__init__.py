"""The rules and defaults for EC2's instance metadata service (IMDS)."""

from keelhook.webhooks.rules.imds import endpoint, options, tags
from keelhook.webhooks.rules.imds.dialects import OPENSHIFT_NODE_CLASS
from keelhook.webhooks.rules.imds.options import MUTATORS, effective_metadata_options

__all__ = ["MUTATORS", "OPENSHIFT_NODE_CLASS", "RULES", "effective_metadata_options"]

RULES = (*options.RULES, *endpoint.RULES, *tags.RULES)
