"""What holds for every rule, tried on each rule's own example."""

import copy

import pytest

from tests.support.judging import mutate, validate
from tests.webhooks.rules.examples import EXAMPLES

ODD_VALUES = (None, "text", "", 1.5, 10**30, True, [], [None, [], "x", "x"], {}, {"name": []})


def example(rule):
    parts = EXAMPLES[rule]
    world = {"cluster": parts.get("cluster", []), "configuration": parts.get("configuration")}
    return parts["failing"], world


def with_each_field_replaced(value):
    yield from ODD_VALUES
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            for replacement in with_each_field_replaced(value[key]):
                changed = copy.copy(value)
                changed[key] = replacement
                yield changed


@pytest.mark.parametrize("rule", EXAMPLES)
def test_no_shape_crashes_a_rule(rule, caplog):
    failing, world = example(rule)

    for spec in with_each_field_replaced(failing["spec"]):
        odd = {**failing, "spec": spec}
        mutate(odd, **world)
        validate(odd, from_file=True, **world)
        validate(odd, old=failing, **world)
        validate(failing, old=odd, **world)

    assert caplog.text == ""


@pytest.mark.parametrize("rule", EXAMPLES)
def test_a_faulty_object_can_be_labelled_even_if_every_rule_denies(rule):
    failing, world = example(rule)
    world["configuration"] = {**(world["configuration"] or {}), "rules": {"*": "deny"}}
    labelled = {**failing, "metadata": {**failing["metadata"], "labels": {"team": "shop"}}}

    assert validate(labelled, old=failing, **world).allowed
