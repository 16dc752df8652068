"""Which mode each rule has for one request."""

from collections.abc import Iterable, Mapping

from keelhook.objects.fields import LABELS, map_at
from keelhook.webhooks.model.cluster import Cluster, FactsMissing, ReadFailed
from keelhook.webhooks.model.faults import Mode
from keelhook.webhooks.model.kinds import NAME_LABEL, NAMESPACE_KIND
from keelhook.webhooks.model.rule import AnyRule, Request
from keelhook.webhooks.model.settings import EVERY_RULE, NamespaceModes, Settings

Modes = Mapping[str, Mode]

BY_STRICTNESS = (Mode.OFF, Mode.AUDIT, Mode.WARN, Mode.DENY)


class ModeTable:
    """Defaults, then `rules`, then each matching entry of `namespaces`, then exemptions."""

    def __init__(self, rules: Iterable[AnyRule], settings: Settings) -> None:
        self._base = _overlay({rule.id: rule.mode for rule in rules}, settings.rules)
        self._namespaces = settings.namespaces
        self._exemptions = settings.exemptions

    def modes(self, request: Request, cluster: Cluster) -> Modes:
        modes = self._base
        if request.namespace:
            for entry in self._namespaces:
                modes = _for_namespace(modes, entry, request.namespace, cluster)
        for exemption in self._exemptions:
            if request.user in exemption.users or any(
                group in exemption.groups for group in request.groups
            ):
                modes = _overlay(modes, dict.fromkeys(exemption.rules, Mode.OFF))
        return modes


def _overlay(modes: Modes, changes: Modes) -> Modes:
    rest = changes.get(EVERY_RULE)
    return {rule: changes.get(rule) or rest or mode for rule, mode in modes.items()}


def _for_namespace(modes: Modes, entry: NamespaceModes, name: str, cluster: Cluster) -> Modes:
    if name in entry.names:
        return _overlay(modes, entry.rules)
    if entry.selector is None:
        return modes
    try:
        namespace = cluster.get(NAMESPACE_KIND, name)
    except FactsMissing:
        namespace = None
    except ReadFailed:
        # The entry may or may not apply, and an outage must not loosen a rule.
        matched = _overlay(modes, entry.rules)
        return {rule: max(modes[rule], matched[rule], key=BY_STRICTNESS.index) for rule in modes}
    labels = {**map_at(LABELS, namespace), NAME_LABEL: name}
    return _overlay(modes, entry.rules) if entry.selector.matches(labels) else modes
