"""Which namespaces an identity admits. Each provider reads the same fields its own way."""

from collections.abc import Callable, Mapping

import pydantic
from msgspec import Struct

from keelhook.webhooks.model.kinds import NAME_LABEL
from keelhook.webhooks.model.selectors import LabelSelector
from keelhook.webhooks.model.views import View

MATCH_ALL = "MatchAll"
MATCH_NONE = "MatchNone"


class IdentityRef(View):
    kind: str = ""
    #: OpenStack's word for the kind.
    type: str = ""
    name: str = ""
    namespace: str = ""


class AllowedNamespaces(View):
    #: None and [] mean different things to AWS and Azure.
    names: list[str] | None = pydantic.Field(default=None, alias="list")
    selector: LabelSelector | None = None
    empty_selector_match: str = ""


class IdentitySpec(View):
    allowed_namespaces: AllowedNamespaces | None = None
    namespace_selector: LabelSelector | None = None
    source_identity_ref: IdentityRef | None = None


class Audience(Struct, frozen=True):
    """The namespaces that are named, and those that the selector matches."""

    everyone: bool = False
    names: tuple[str, ...] = ()
    #: Valid, and not empty.
    selector: LabelSelector | None = None

    def admits(self, namespace: str, labels: Callable[[str], Mapping[str, str]]) -> bool:
        """`labels` is called only where the name does not settle it."""
        if self.everyone or namespace in self.names:
            return True
        if self.selector is None:
            return False
        others = {} if self.selector.keys == {NAME_LABEL} else labels(namespace)
        return self.selector.matches({**others, NAME_LABEL: namespace})


EVERYONE = Audience(everyone=True)
NOBODY = Audience()


def aws_audience(spec: IdentitySpec) -> Audience:
    allowed = spec.allowed_namespaces
    if allowed is None:
        return NOBODY
    # CAPA compares with Go's zero value, which `{matchLabels: {}}` is not.
    if allowed.names is None and not (allowed.selector and allowed.selector.model_fields_set):
        return EVERYONE
    return _union(allowed.names, allowed.selector)


def azure_audience(spec: IdentitySpec) -> Audience:
    allowed = spec.allowed_namespaces
    if allowed is None:
        return NOBODY
    if allowed.names is None and allowed.selector is None:
        return EVERYONE
    return _union(allowed.names, allowed.selector)


def vsphere_audience(spec: IdentitySpec) -> Audience:
    allowed = spec.allowed_namespaces
    return NOBODY if allowed is None else _selected(allowed.selector)


def openstack_audience(spec: IdentitySpec) -> Audience:
    return _selected(spec.namespace_selector)


def contract_audience(spec: IdentitySpec) -> Audience:
    allowed = spec.allowed_namespaces
    if allowed is None:
        return NOBODY
    if allowed.names:
        return _union(allowed.names, None)
    if allowed.empty_selector_match == MATCH_ALL:
        return _selected(allowed.selector)
    return _union(None, allowed.selector)


def _selected(selector: LabelSelector | None) -> Audience:
    """By Kubernetes' own reading, in which an empty selector matches everything."""
    return EVERYONE if selector is None or selector.is_empty else _union(None, selector)


def _union(names: list[str] | None, selector: LabelSelector | None) -> Audience:
    if selector is None or selector.is_empty or not selector.is_valid:
        return Audience(names=tuple(names or ()))
    terms = {(term.key, term.operator) for term in selector.match_expressions}
    if not selector.match_labels and terms == {(NAME_LABEL, "Exists")}:
        return EVERYONE
    return Audience(names=tuple(names or ()), selector=selector)
