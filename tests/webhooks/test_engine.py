"""The engine's own behaviour, shown on a made-up kind."""

import itertools
from dataclasses import replace

import jsonpatch
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keelhook.objects.fields import Field
from keelhook.objects.kinds import Kind
from keelhook.webhooks.engine import Engine
from keelhook.webhooks.model.catalog import Catalog
from keelhook.webhooks.model.checks import repeats
from keelhook.webhooks.model.cluster import NoCluster, ObjectSet, ReadFailed
from keelhook.webhooks.model.faults import Fault, Mode, Reason
from keelhook.webhooks.model.kinds import NAMESPACE_KIND
from keelhook.webhooks.model.rule import Event, Mutator, Rule, Target
from keelhook.webhooks.model.settings import Settings
from keelhook.webhooks.model.views import View
from tests.support.judging import request_for

RACK = Kind("example.test", "Rack", "racks", ("v1",))
SPEC = (Target(RACK, Field.at("spec")),)
SLOTS = Field.at("slots")
TOLERATED = " (allowed, as it was already so)"


class Slot(View):
    name: str = ""
    watts: int = 0


class RackSpec(View):
    slots: list[Slot] = []


def within_power(spec, context):
    for index, slot in enumerate(spec.slots):
        if slot.watts > 500:
            yield Fault(SLOTS.item(index, slot.name) / "watts", "too much")


def named_once(spec, context):
    for index, slot in enumerate(spec.slots):
        if not slot.name:
            yield Fault(SLOTS.item(index) / "name", "missing", Reason.REQUIRED)
    for index, _ in repeats(slot.name or None for slot in spec.slots):
        name = spec.slots[index].name
        yield Fault(SLOTS.item(index, name), "repeated", Reason.DUPLICATE, name)


def asks_the_cluster(spec, context):
    context.cluster.get(NAMESPACE_KIND, "edge")
    return ()


POWER = Rule("power", RackSpec, within_power, SPEC)
NAMES = Rule("names", RackSpec, named_once, SPEC)


class Unreachable(NoCluster):
    def get(self, *_, **__):
        raise ReadFailed("the server is down")


def rack(*slots, spec=None):
    slots = [{"name": slot[0], "watts": slot[1]} if type(slot) is tuple else slot for slot in slots]
    return {
        "apiVersion": "example.test/v1",
        "kind": "Rack",
        "metadata": {"name": "r", "namespace": "edge"},
        "spec": spec or {"slots": slots},
    }


def judge(obj, rules=(POWER, NAMES), *, settings=None, cluster=None, **details):
    engine = Engine(Settings.model_validate(settings or {}), catalog=Catalog(rules))
    verdict = engine.validate(request_for(obj, **details), cluster or NoCluster())
    return [f"{found.severity} {found.field}: {found.message}" for found in verdict.findings]


def test_every_fault_is_reported_at_once():
    assert judge(rack(("a", 600), ("a", 1))) == [
        "deny spec.slots[0].watts: too much",
        "deny spec.slots[1]: repeated",
    ]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        pytest.param(
            [("a", 600), ("b", 1)],
            [("b", 1), ("a", 600)],
            ["warn spec.slots[1].watts: too much" + TOLERATED],
            id="reordered",
        ),
        pytest.param(
            [("a", 600)], [("a", 700)], ["deny spec.slots[0].watts: too much"], id="another value"
        ),
        pytest.param(
            [("a", 600)], [("b", 600)], ["deny spec.slots[0].watts: too much"], id="another key"
        ),
        pytest.param(
            [("a", 1), ("a", 2)],
            [("a", 2), ("a", 1), ("a", 3)],
            ["warn spec.slots[1]: repeated" + TOLERATED, "deny spec.slots[2]: repeated"],
            id="one more duplicate",
        ),
        pytest.param([("a", 600)], [("a", 1)], [], id="mended"),
        pytest.param(
            [("a", "x"), ("b", 1)],
            [("b", 600), ("a", "x")],
            [
                'warn spec.slots[1].watts: "x" is not a whole number; write a whole number here'
                + TOLERATED,
                "deny spec.slots[0].watts: too much",
            ],
            id="an old wrong type hides no new fault",
        ),
    ],
)
def test_ratchet(old, new, expected):
    assert judge(rack(*new), old=rack(*old)) == expected


def too_much_unless_off(spec, context):
    excuse = "it is switched off" if context.part.get("off") else ""
    return (replace(fault, excuse=excuse) for fault in POWER.check(spec, context))


@pytest.mark.parametrize(
    ("was_off", "is_off", "verdict"),
    [
        (True, False, "deny {} (it was allowed only as it is switched off)"),
        (True, True, "warn {} (allowed, as it is switched off)"),
        (False, True, "warn {} (allowed, as it is switched off)"),
        (False, False, "warn {}" + TOLERATED),
    ],
)
def test_a_fault_is_new_again_once_its_excuse_is_gone(was_off, is_off, verdict):
    old, new = (rack(spec={"slots": [{"watts": 600}], "off": off}) for off in (was_off, is_off))

    found = judge(new, [replace(POWER, check=too_much_unless_off)], old=old)

    assert found == [verdict.format("spec.slots[0].watts: too much")]


def test_an_old_warning_is_not_repeated():
    obj = rack(("a", 600))

    assert judge(obj, old=obj, settings={"rules": {"power": "warn"}}) == []


@pytest.mark.parametrize(
    ("obj", "expected"),
    [
        pytest.param(
            rack(spec="big"),
            ['deny spec: "big" is not a mapping; write a mapping here'],
            id="the target",
        ),
        pytest.param(
            rack(7, ("b", 600)),
            [
                "deny spec.slots[0]: 7 is not a mapping; write a mapping here",
                "deny spec.slots[1].watts: too much",
            ],
            id="an item, whose neighbour keeps its index",
        ),
        pytest.param(
            rack((1, 1)),
            ["deny spec.slots[0].name: 1 is not a string; put it in quotes"],
            id="not also missing",
        ),
        pytest.param(rack(("a", None)), [], id="null is absent"),
    ],
)
def test_wrong_types(obj, expected):
    assert judge(obj) == expected


def test_a_wrong_type_above_the_target_is_blamed_once():
    deep = (Target(RACK, Field.at("spec.template.spec")),)
    rules = [Rule("a", RackSpec, named_once, deep), Rule("b", Slot, asks_the_cluster, deep)]

    assert judge(rack(spec={"template": [1]}), rules) == [
        "deny spec.template: a list is not a mapping; write a mapping here"
    ]


def test_a_variable_is_spared_only_in_a_file():
    obj = rack(("a", "${WATTS}"))

    assert judge(obj, from_file=True) == [
        "not-checked spec.slots[0].watts: not checked: its value holds a ${VARIABLE}"
    ]
    assert judge(obj)[0].startswith("deny spec.slots[0].watts")


def test_a_partial_object_may_lack_fields_but_not_break_them():
    assert judge(rack({"watts": 600}), partial=True) == ["deny spec.slots[0].watts: too much"]


GOLD = {"selector": {"matchLabels": {"tier": "gold"}}}
EDGE = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "edge"}}
GOLD_EDGE = {**EDGE, "metadata": {"name": "edge", "labels": {"tier": "gold"}}}


def in_namespaces(*entries):
    return {"namespaces": [{**where, "rules": {"power": mode}} for where, mode in entries]}


@pytest.mark.parametrize(
    ("settings", "cluster", "expected"),
    [
        pytest.param({"rules": {"power": "audit"}}, None, "audit", id="by rule"),
        pytest.param({"rules": {"power": "off"}}, None, None, id="off"),
        pytest.param({"rules": {"*": "warn"}}, None, "warn", id="every rule"),
        pytest.param({"rules": {"power": "deny", "*": "off"}}, None, "deny", id="id beats star"),
        pytest.param(in_namespaces(({"names": ["edge"]}, "warn")), None, "warn", id="by name"),
        pytest.param(in_namespaces(({"names": ["core"]}, "warn")), None, "deny", id="other name"),
        pytest.param(in_namespaces((GOLD, "warn")), ObjectSet([GOLD_EDGE]), "warn", id="by label"),
        pytest.param(in_namespaces((GOLD, "warn")), ObjectSet([EDGE]), "deny", id="other label"),
        pytest.param(
            in_namespaces((GOLD, "warn"), ({"names": ["edge"]}, "audit")),
            ObjectSet([GOLD_EDGE]),
            "audit",
            id="the later entry wins",
        ),
        pytest.param(in_namespaces((GOLD, "off")), Unreachable(), "deny", id="outage, loosening"),
        pytest.param(
            {"rules": {"power": "off"}, **in_namespaces((GOLD, "deny"))},
            Unreachable(),
            "deny",
            id="outage, tightening",
        ),
        pytest.param({"exemptions": [{"users": ["mover"]}]}, None, None, id="exempt user"),
        pytest.param({"exemptions": [{"groups": ["admins"]}]}, None, None, id="exempt group"),
        pytest.param({"exemptions": [{"users": ["admins"]}]}, None, "deny", id="somebody else"),
        pytest.param(
            {"exemptions": [{"users": ["mover"], "rules": ["names"]}]},
            None,
            "deny",
            id="exempt from another rule",
        ),
    ],
)
def test_modes(settings, cluster, expected):
    found = judge(
        rack(("a", 600)), settings=settings, cluster=cluster, user="mover", groups=["admins"]
    )

    assert found == ([f"{expected} spec.slots[0].watts: too much"] if expected else [])


@pytest.mark.parametrize(
    ("cluster", "mode", "expected"),
    [
        (NoCluster(), Mode.DENY, "not-checked spec: not checked: there is no cluster to read"),
        (Unreachable(), Mode.DENY, "error spec: the server is down"),
        (Unreachable(), Mode.WARN, "not-checked spec: not checked: the server is down"),
    ],
)
def test_a_rule_without_its_facts(cluster, mode, expected):
    rule = Rule("asks", RackSpec, asks_the_cluster, SPEC, mode=mode)

    assert judge(rack(), [rule], cluster=cluster) == [expected]


def test_an_unchanged_target_needs_no_cluster():
    rule = Rule("asks", RackSpec, asks_the_cluster, SPEC, only_when_changed=True)

    assert judge(rack(), [rule], cluster=Unreachable(), old=rack()) == []
    assert judge(rack(("a", 1)), [rule], cluster=Unreachable(), old=rack()) != []


def test_a_crashing_rule_refuses_and_the_others_still_run():
    crashing = Rule("crash", RackSpec, lambda spec, context: [1 / 0], SPEC)

    assert judge(rack(("a", 600)), [crashing, POWER]) == [
        "error spec: internal error (ZeroDivisionError); see Keelhook's log",
        "deny spec.slots[0].watts: too much",
    ]


def paint(obj, context):
    obj["spec"]["colour"] = "red"
    yield Event("Painted", "red")


def fail_half_way(obj, context):
    obj["spec"]["slots"] = "ruined"
    raise ReadFailed("the server is down")


def mutate(*mutators, **details):
    return Engine(catalog=Catalog((), mutators)).mutate(request_for(rack(), **details), NoCluster())


PAINT = Mutator("paint", paint, (RACK,))
PAINTED = [{"op": "add", "path": "/spec/colour", "value": "red"}]


def test_a_dry_run_gets_the_same_patch_and_no_event():
    real, dry = mutate(PAINT), mutate(PAINT, dry_run=True)

    assert (real.patch, real.events) == (PAINTED, [("paint", Event("Painted", "red"))])
    assert (dry.patch, dry.events) == (PAINTED, [])


@pytest.mark.parametrize(("fails_open", "patch"), [(True, PAINTED), (False, [])])
def test_a_failed_mutator_leaves_no_trace(fails_open, patch):
    mutation = mutate(PAINT, Mutator("fail", fail_half_way, (RACK,), fails_open=fails_open))

    assert (mutation.allowed, mutation.patch) == (fails_open, patch)


def capped(obj, rule, **details):
    engine = Engine(catalog=Catalog([rule]), most_findings=3)
    findings = engine.validate(request_for(obj, **details), NoCluster()).findings
    return [f"{found.severity} {found.field}: {found.message}" for found in findings]


def test_a_rule_is_stopped_at_the_cap_and_says_that_there_are_more():
    def endless(spec, context):
        return (Fault(SLOTS.item(index), "wrong") for index in itertools.count())

    assert capped(rack(), Rule("endless", RackSpec, endless, SPEC)) == [
        *(f"deny spec.slots[{index}]: wrong" for index in range(3)),
        "deny : there are more faults than are listed; mend these first",
    ]


def test_a_new_fault_cannot_hide_behind_many_old_ones():
    old = [(f"s{index}", 600) for index in range(10)]

    found = capped(rack(*old, ("new", 600)), POWER, old=rack(*old))

    assert found[-1] == "deny spec.slots[10].watts: too much"
    assert len(found) == 5


@pytest.mark.parametrize(
    ("own", "other", "expected"),
    [
        (Mode.WARN, Mode.DENY, ["deny"]),
        (Mode.WARN, Mode.OFF, ["warn"]),
        (Mode.DENY, Mode.WARN, ["warn", "deny"]),
    ],
)
def test_a_deferring_rule_gives_way_but_never_lets_a_write_through(own, other, expected):
    rules = [replace(POWER, mode=other), replace(POWER, id="echo", mode=own, defers=True)]

    assert [found.split()[0] for found in judge(rack(("a", 600)), rules)] == expected


JSON_VALUES = st.recursive(
    st.none() | st.integers(2, 4) | st.sampled_from(["a", ""]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["a", "b/c", "~1", "", "0"]), inner, max_size=3)
    ),
    max_leaves=8,
)


@given(JSON_VALUES, JSON_VALUES)
def test_a_patch_gives_exactly_what_the_mutator_made(before, after):
    def rewrite(obj, context):
        obj["spec"]["value"] = after

    obj = rack(spec={"value": before})
    engine = Engine(catalog=Catalog((), [Mutator("rewrite", rewrite, (RACK,))]))

    patch = engine.mutate(request_for(obj), NoCluster()).patch

    assert obj == rack(spec={"value": before})
    assert jsonpatch.apply_patch(obj, patch) == rack(spec={"value": after})
