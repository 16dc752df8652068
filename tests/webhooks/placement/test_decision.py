import pytest

from keelhook.webhooks.placement.decision import Decision, Why, decide
from keelhook.webhooks.placement.machine import Machine
from keelhook.webhooks.placement.mapping import mapping_of
from tests.webhooks.placement.objects import RACKS, entry, template

GONE = None
ON_HOST = Machine(host="h", assigned_domain="rack-1", selected_domain="rack-3")

CASES = {
    "the host beats every guess": (ON_HOST, "rack-2", RACKS, "net-rack-2", "rack-2", Why.HOST),
    "the assigned domain beats the selector": (
        *(Machine(assigned_domain="rack-1", selected_domain="rack-3"), None, RACKS),
        *("net-rack-1", "rack-1", Why.FAILURE_DOMAIN),
    ),
    "the selector is the last guess": (
        *(Machine(selected_domain="rack-3"), None, RACKS),
        *("net-rack-3", "rack-3", Why.HOST_SELECTOR),
    ),
    "a worker waits": (Machine(), None, RACKS, "default", "", Why.AWAITING_HOST),
    "an unmapped assigned domain does not yield to the selector": (
        *(Machine(assigned_domain="rack-9", selected_domain="rack-3"), None, RACKS),
        *("default", "rack-9", Why.DOMAIN_UNMAPPED),
    ),
    "an unmapped host": (ON_HOST, "rack-9", RACKS, "default", "rack-9", Why.DOMAIN_UNMAPPED),
    "case matters": (ON_HOST, "Rack-2", RACKS, "default", "Rack-2", Why.DOMAIN_UNMAPPED),
    "an unlabelled host": (ON_HOST, "", RACKS, "default", "", Why.HOST_UNLABELLED),
    "an empty key is not for unlabelled hosts": (
        *(ON_HOST, "", [entry("", "net")]),
        *("default", "", Why.HOST_UNLABELLED),
    ),
    "a host that does not exist": (ON_HOST, None, RACKS, "default", "", Why.HOST_NOT_FOUND),
    "the template is gone": (ON_HOST, "rack-2", GONE, "default", "rack-2", Why.TEMPLATE_GONE),
    "a domain with two data templates": (
        *(ON_HOST, "a", [entry("a", "first"), entry("a", "second")]),
        *("default", "a", Why.MAPPING_UNUSABLE),
    ),
    "a repeated entry": (ON_HOST, "a", [entry("a"), entry("a")], "net-a", "a", Why.HOST),
    "an entry in the same namespace": (
        *(ON_HOST, "a", [entry("a", namespace="edge")]),
        *("net-a", "a", Why.HOST),
    ),
    "an entry in another namespace": (
        *(ON_HOST, "a", [entry("a", namespace="core")]),
        *("default", "a", Why.MAPPING_UNUSABLE),
    ),
    "a bad entry spoils no other": (
        *(ON_HOST, "b", [entry("a", namespace="core"), entry("b")]),
        *("net-b", "b", Why.HOST),
    ),
    "a nameless entry": (ON_HOST, "a", [entry("a", "")], "default", "a", Why.MAPPING_UNUSABLE),
    "a name that the schema would refuse": (
        *(ON_HOST, "a", [entry("a", "n" * 254)]),
        *("default", "a", Why.MAPPING_UNUSABLE),
    ),
}


@pytest.mark.parametrize("form", ["field", "annotation"])
@pytest.mark.parametrize("case", CASES)
def test_decision(case, form):
    machine, host_domain, entries, *expected = CASES[case]
    mapping = entries and mapping_of(template(entries, form=form))

    decision = decide(
        machine, home="edge", mapping=mapping, default="default", host_domain=host_domain
    )

    assert decision == Decision(*expected)
