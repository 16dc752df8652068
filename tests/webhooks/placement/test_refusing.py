"""A faulty mapping keeps a machine from its host, and from nothing else."""

import pytest

from tests.support.judging import mutate
from tests.webhooks.placement.objects import (
    HOST,
    PAUSED,
    chosen,
    entry,
    machine,
    template,
)
from tests.webhooks.placement.test_placing import HOSTS, create, edited, events, placed, update

MAPS = 'maps failure domain "rack-2" to '
FAULTS = {
    MAPS + "a data template in another namespace": template([entry("rack-2", namespace="core")]),
    MAPS + "no usable data template": template([entry("rack-2", "")]),
    MAPS + "a name of more than 253 characters": template(
        [entry("rack-2", "n" * 254)], form="annotation"
    ),
    MAPS + '"$(RACK)", which holds an unknown variable': template([entry("rack-2", "$(RACK)")]),
    MAPS + "more than one data template": template([entry("rack-2"), entry("rack-2", "other")]),
    "has a mapping that cannot be read (line 1: a mapping is not a list)": template(
        "rack-2: net", form="annotation"
    ),
    "has a mapping that is too long to read to its end": template(
        "[" + "{}," * 8000 + "{}]", form="annotation"
    ),
}
EARLIER = {
    "being created": lambda cluster: None,
    "waiting": lambda cluster: create(machine(), cluster),
    "older than the mapping": lambda cluster: machine(),
    "paused": lambda cluster: machine(annotations={PAUSED: ""}),
    "on another host": lambda cluster: update(placed(), {HOST: "edge/h1"}),
}
every_fault = pytest.mark.parametrize("fault", FAULTS)


@every_fault
@pytest.mark.parametrize("earlier", EARLIER)
def test_the_write_that_brings_the_host_is_refused_until_the_template_is_mended(fault, earlier):
    cluster = [FAULTS[fault], *HOSTS]
    old = EARLIER[earlier](cluster)
    new = edited(old or machine(), {HOST: "edge/h2"})

    mutation = mutate(new, old=old, cluster=cluster)

    message = (
        'host "h2" could boot on the wrong network: '
        f'Metal3MachineTemplate "workers" {fault}; correct the template\'s mapping'
    )
    assert [(each.refuses, each.message) for each in mutation.findings] == [(True, message)]
    assert events(mutation) == [("PlacementRefused", message, True)]
    assert mutate(new, old=old, cluster=cluster, dry_run=True).events == []
    assert mutate(new, old=old, cluster=[template(), *HOSTS]).allowed


@every_fault
def test_no_other_write_is_refused(fault):
    cluster = [FAULTS[fault], *HOSTS]
    waiting = create(machine(failureDomain="rack-2"), cluster)
    deleted = waiting | {"metadata": waiting["metadata"] | {"deletionTimestamp": "now"}}

    for old, annotations in [
        (waiting, {"a": "b"}),
        (waiting, {HOST: "edge/bare"}),
        (deleted, {HOST: "edge/h2"}),
        (placed(), {"a": "b"}),
        (placed(), {HOST: None}),
    ]:
        assert mutate(edited(old, annotations), old=old, cluster=cluster).allowed


@every_fault
def test_an_unlabelled_host_gets_the_default_and_a_placed_one_keeps_its_own(fault):
    cluster = [FAULTS[fault], *HOSTS]

    assert chosen(update(placed(), {HOST: "edge/bare"}, cluster)) == "net-default"
    assert chosen(update(placed(), {"a": "b"}, cluster)) == "net-rack-2"


def test_a_faulty_entry_holds_up_no_other_host():
    cluster = [template([entry("rack-1"), entry("rack-2", "")]), *HOSTS]
    waiting = create(machine(failureDomain="rack-2"), cluster)

    assert chosen(update(waiting, {HOST: "edge/h1"}, cluster)) == "net-rack-1"
    assert mutate(edited(waiting, {HOST: "edge/h9"}), old=waiting, cluster=cluster).allowed


@every_fault
def test_a_move_of_a_machine_with_its_host_is_not_stopped(fault):
    moved = machine(annotations={HOST: "edge/h2"})
    moved["metadata"]["managedFields"] = [{"manager": "clusterctl"}]

    mutation = mutate(moved, cluster=[FAULTS[fault], *HOSTS])

    assert (mutation.findings, mutation.patch) == ([], [])
