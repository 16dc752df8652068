"""The examples of the provider rules."""

from keelhook.tools.explain import Example
from keelhook.webhooks.rules import RULES

EXAMPLES = {rule.id: Example.of(rule).parts for rule in RULES}
#: What each failing example meets. It has no writer, so a rule that asks for one only warns.
MODES = {rule.id: "warn" if rule.reviews_access else rule.mode for rule in RULES}
#: The rules that an administrator's write meets in a cluster.
AT_ADMISSION = [
    rule.id
    for rule in RULES
    if not rule.reviews_access and (rule.adopts or any(each.registered for each in rule.targets))
]
