"""The examples of the provider rules."""

from keelhook.app.explain import Example
from keelhook.webhooks.rules import RULES

EXAMPLES = {rule.id: Example.of(rule).parts for rule in RULES}
MODES = {rule.id: rule.mode for rule in RULES}
