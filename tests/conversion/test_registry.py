"""A provider is a module of tables: any versions, any number of old ones, and kinds that repeat."""

import pytest

from keelhook.conversion import Api, Registry, Table
from keelhook.conversion.steps.structure import Move, Within
from keelhook.conversion.zeros import ZeroRule

ZEROS = ZeroRule(kept=("devices.routes.metric",), empty_lists_hold_blocks=True)
FROM_BETA = Within("spec", Move("size", to="capacity"))
FROM_ALPHA = Within("spec", Move("agent.version", to="version"))


def table(old, *steps, group="acme.io", new="v1beta2"):
    return Table(Api("Acme", group, old, new, zeros=ZEROS), "Widget", *steps)


BETA, ALPHA = table("v1beta1", FROM_BETA), table("v1alpha1", FROM_ALPHA, FROM_BETA)
NAMESAKE = table("v1alpha1", group="other.io")
REGISTRY = Registry([BETA, ALPHA, NAMESAKE])


def widget(api_version, **spec):
    return {"apiVersion": api_version, "kind": "Widget", "spec": spec}


def test_each_old_version_converts_by_its_own_table_and_the_latest_comes_back():
    alpha = widget("acme.io/v1alpha1", agent={"version": "1"}, size=2)
    beta = widget("acme.io/v1beta1", version="1", size=2)
    new = widget("acme.io/v1beta2", version="1", capacity=2)

    for old in (alpha, beta):
        assert REGISTRY.convert(old, "acme.io/v1beta2").object == new
    assert REGISTRY.convert(new, "acme.io/v1beta1").object == beta
    with pytest.raises(ValueError, match="cannot convert apiVersion"):
        REGISTRY.convert(new, "acme.io/v1alpha1")


def test_a_kind_is_found_by_its_group():
    assert [REGISTRY.get(group, "Widget") for group in ("acme.io", "other.io")] == [BETA, NAMESAKE]


def test_the_versions_to_convert_to_are_the_tables():
    assert REGISTRY.versions == ["v1alpha1", "v1beta1", "v1beta2"]
    assert list(REGISTRY.towards("v1beta1")) == [BETA]
    assert list(REGISTRY.towards("v1alpha1")) == [NAMESAKE]


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (table("v1beta1"), "has two conversion tables for v1beta1"),
        (table("v1alpha1", new="v1beta1"), "lead to different versions"),
    ],
)
def test_tables_that_contradict_are_refused(other, cause):
    with pytest.raises(ValueError, match=cause):
        Registry([BETA, other])


def test_the_zero_rule_needs_only_what_is_kept():
    routes = {"routes": [{"metric": 0}]}
    old = widget("acme.io/v1beta1", devices=[routes], **routes, a={"b": False}, c={"d": {"e": []}})

    spec = BETA.convert(old, "acme.io/v1beta2").object["spec"]

    assert spec == {"devices": [routes], "routes": [{}], "c": {"d": {}}}
