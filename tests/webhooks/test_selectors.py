import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from keelhook.objects import names
from keelhook.objects.fields import ROOT
from keelhook.webhooks.model.selectors import LabelSelector, is_label_key, is_label_value


def expression(operator, *values, key="tier"):
    return {"matchExpressions": [{"key": key, "operator": operator, "values": list(values)}]}


@pytest.mark.parametrize(
    ("selector", "gold", "silver", "unlabelled"),
    [
        ({}, True, True, True),
        ({"matchLabels": {"tier": "gold"}}, True, False, False),
        (expression("In", "gold"), True, False, False),
        (expression("NotIn", "gold"), False, True, True),
        (expression("Exists"), True, True, False),
        (expression("DoesNotExist"), False, False, True),
        ({"matchLabels": {"tier": "gold"}, **expression("NotIn", "gold")}, False, False, False),
    ],
)
def test_matching(selector, gold, silver, unlabelled):
    matches = LabelSelector.model_validate(selector).matches

    assert [*map(matches, [{"tier": "gold"}, {"tier": "silver"}, {}])] == [gold, silver, unlabelled]


@pytest.mark.parametrize(
    ("selector", "blamed"),
    [
        (expression("In", "", key="example.com/tier"), []),
        (expression("in", "gold"), ["matchExpressions[0].operator"]),
        (expression("In"), ["matchExpressions[0].values"]),
        (expression("Exists", "gold"), ["matchExpressions[0].values"]),
        (expression("In", "a b"), ["matchExpressions[0].values[0]"]),
        (expression("Exists", key="/tier"), ["matchExpressions[0].key"]),
        (expression("Exists", key="a/b/c"), ["matchExpressions[0].key"]),
        ({"matchLabels": {"tier": "x" * 64}}, ["matchLabels.tier"]),
        ({"matchLabels": {"tier": "gold\n"}}, ["matchLabels.tier"]),
    ],
)
def test_validity(selector, blamed):
    faults = LabelSelector.model_validate(selector).faults(ROOT)

    assert [str(fault.field) for fault in faults] == blamed


_ALMOST_LABELS = st.lists(
    st.sampled_from(["a", "Z", "0", "-", "_", ".", "/", "\n", "é", "a" * 31, "b" * 62, "c." * 95]),
    max_size=6,
).map("".join)


@settings(max_examples=1000)
@given(_ALMOST_LABELS)
@example("a" * 63 + "/" + "b" * 63)
@example("a" * 253 + "/b")
@example("a" * 254 + "/b")
@example("a" * 64)
def test_a_label_matches_its_pattern_exactly_when_nothing_is_said_against_it(text):
    assert is_label_key(text) == (names.qualified_name(text) == "")
    assert is_label_value(text) == (names.label_value(text) == "")
