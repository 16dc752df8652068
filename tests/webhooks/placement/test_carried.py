"""The mapping that a machine carries, and `$(CLUSTER_NAME)`."""

import json

import pytest

from tests.support.judging import mutate, mutated
from tests.webhooks.placement.objects import (
    CARRIED,
    HOST,
    chosen,
    entry,
    in_cluster,
    machine,
    record,
    template,
)
from tests.webhooks.placement.test_placing import (
    CLAIMED,
    CLUSTER,
    HOSTS,
    create,
    edited,
    events,
    guessed,
    placed,
    update,
)

PER_CLUSTER = [entry(rack, f"$(CLUSTER_NAME)-{rack}") for rack in ("rack-1", "rack-2")]


def carried(obj):
    return obj["metadata"]["annotations"].get(CARRIED)


def carrying(names, template="workers", version=1):
    return json.dumps({"version": version, "template": template, "dataTemplates": names})


def test_the_carried_mapping_keeps_its_format():
    assert carried(guessed()) == (
        '{"version":1,"template":"workers","dataTemplates":'
        '{"rack-1":"net-rack-1","rack-2":"net-rack-2","rack-3":"net-rack-3"}}'
    )


def test_the_event_says_that_the_carried_mapping_decided():
    mutation = mutate(edited(guessed(), {HOST: "edge/h2"}), old=guessed(), cluster=HOSTS)

    message = (
        'using data template "net-rack-2": host "h2" is in failure domain "rack-2" '
        '(by the mapping last seen, as "workers" is gone)'
    )
    assert (events(mutation), mutation.findings) == ([("PlacedByHost", message, False)], [])


def test_the_template_wins_while_it_exists_and_is_then_the_one_last_seen():
    changed = [template([entry("rack-1", "new-1"), entry("rack-2", "new-2")]), *HOSTS]

    on_h2 = update(guessed(), {HOST: "edge/h2"}, changed)

    assert (chosen(on_h2), chosen(update(on_h2, {HOST: "edge/h1"}, HOSTS))) == ("new-2", "new-1")


def test_a_mapping_that_was_removed_is_not_carried_on():
    without = update(guessed(), {HOST: "edge/h2"}, [template([]), *HOSTS])

    assert (chosen(without), carried(without)) == ("net-default", None)


def test_it_is_dropped_once_the_machine_is_frozen_but_never_by_a_write_of_its_own():
    rendered = placed() | {"status": {"renderedData": {"name": "d"}}}

    assert carried(update(placed(), {"a": "b"})) is not None
    assert carried(update(placed(), {"a": "b"}, CLAIMED)) is None
    assert carried(update(rendered, providerID="id")) is None
    assert update(placed(), cluster=CLAIMED) == placed()


@pytest.mark.parametrize("sent", [None, carrying({"rack-2": "forged"})])
def test_an_update_can_neither_drop_nor_forge_it(sent):
    assert chosen(update(guessed(), {HOST: "edge/h2", CARRIED: sent}, HOSTS)) == "net-rack-2"


def test_a_waiting_machine_that_is_moved_brings_it_along():
    arrived = create(guessed(), HOSTS, uid="uid-2")

    assert chosen(update(arrived, {HOST: "edge/h2"}, HOSTS)) == "net-rack-2"
    assert chosen(update(arrived, {HOST: "edge/h9"}, HOSTS)) == "net-default"


def test_a_foreign_entry_does_not_become_a_local_one_by_being_carried():
    guess = create(machine(), [template([entry("rack-2", namespace="core")])])

    (refusal,) = mutate(edited(guess, {HOST: "edge/h2"}), old=guess, cluster=HOSTS).findings

    assert refusal.refuses
    assert refusal.message.endswith(
        '"workers" maps failure domain "rack-2" to no usable data template; '
        "the template is gone, so create it again, corrected, or replace the machine"
    )


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(carrying({"rack-2": "core/net"}), id="namespace/name"),
        pytest.param(carrying({"rack-2": {"name": "net", "namespace": "core"}}), id="a reference"),
        pytest.param(carrying({"rack-2": "n" * 254}), id="an overlong name"),
        pytest.param(carrying({"rack-2": "net"}, template="other"), id="of another template"),
        pytest.param(carrying({"rack-2": "net"}, version=2), id="of a later version"),
        pytest.param(carrying({"rack-2": "net", "x": "x" * 40000}), id="too long"),
        pytest.param('{"x":' + "[" * 15000, id="deep"),
    ],
)
def test_a_faulty_one_on_a_new_machine_is_not_followed(text):
    after = create(machine(annotations={HOST: "edge/h2", CARRIED: text}), HOSTS)

    assert after["spec"]["dataTemplate"] == {"name": "net-default"}


def test_the_cluster_name_is_filled_in_when_the_entry_is_used():
    guess = create(in_cluster("west", machine(failureDomain="rack-1")), [template(PER_CLUSTER)])

    assert chosen(guess) == "west-rack-1"
    assert chosen(update(guess, {HOST: "edge/h2"}, HOSTS)) == "west-rack-2"


def test_an_earlier_guess_with_the_cluster_name_cannot_become_the_default():
    cluster = [template(PER_CLUSTER), *HOSTS]
    bare = create(in_cluster("west", machine(annotations={HOST: "edge/bare"})), cluster)

    after = update(bare, cluster=cluster, dataTemplate={"name": "west-rack-1"})

    assert (chosen(after), record(after)["default"]) == ("net-default", "net-default")


def test_a_cluster_label_that_comes_late_renews_the_guess():
    cluster = [template(PER_CLUSTER), *CLUSTER[1:]]
    old = create(machine(failureDomain="rack-1"), cluster)

    after = mutated(in_cluster("west", old), old=old, cluster=cluster)

    assert (chosen(old), chosen(after)) == ("net-default", "west-rack-1")


def test_a_stale_update_is_still_corrected_but_in_silence():
    old = placed()
    old["metadata"]["resourceVersion"] = "8"
    new = edited(old, dataTemplate={"name": "mine"})
    new["metadata"]["resourceVersion"] = "7"

    mutation = mutate(new, old=old, cluster=CLAIMED)

    assert (mutation.findings, mutation.events) == ([], [])
    assert chosen(mutated(new, old=old, cluster=CLAIMED)) == "net-rack-2"
