"""A machine's data template follows the failure domain of its host."""

from keelhook.webhooks.placement.mutators import MUTATORS
from keelhook.webhooks.placement.rules import RULES

__all__ = ["MUTATORS", "RULES"]
