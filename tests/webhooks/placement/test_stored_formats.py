"""What release 6b0546c stored must still be read, and its replicas must read what is stored now."""

import json
from typing import Literal

import msgspec
import pytest

from tests.support.judging import findings, mutate, validate
from tests.webhooks.placement.objects import (
    CARRIED,
    HOST,
    RECORD,
    chosen,
    entry,
    host,
    in_cluster,
    machine,
    template,
)
from tests.webhooks.placement.test_placing import CLUSTER, HOSTS, create, guessed, placed, update

# As the release wrote them.
GUESS = (
    '{"version":1,"reason":"PlacedByFailureDomain","domain":"rack-1","dataTemplate":"net-rack-1",'
    '"default":"net-default","template":"workers"}'
)
WAITING = (
    '{"version":1,"reason":"AwaitingHost","dataTemplate":"net-default","default":"net-default",'
    '"template":"workers"}'
)
PLACED = (
    '{"version":1,"reason":"PlacedByHost","domain":"rack-2","dataTemplate":"net-rack-2",'
    '"default":"net-default","host":"h2","template":"workers","machine":"m","uid":"uid-1"}'
)
LEFT_ALONE = '{"version":1,"reason":"LeftAlone"}'


def stored(text):
    members = json.loads(text)
    annotations = {RECORD: text} | ({HOST: "edge/h2"} if "host" in members else {})
    reference = {"name": members.get("dataTemplate", "net-default")}
    obj = machine(annotations=annotations, dataTemplate=reference, failureDomain="rack-1")
    obj["metadata"]["uid"] = "uid-1"
    return obj


@pytest.mark.parametrize(
    ("text", "on_host", "cluster", "expected"),
    [
        (GUESS, "h2", CLUSTER, "net-rack-2"),
        (GUESS, "bare", CLUSTER, "net-default"),
        (WAITING, "h1", CLUSTER, "net-rack-1"),
        (PLACED, "h1", CLUSTER, "net-rack-1"),
        (LEFT_ALONE, "h1", CLUSTER, "net-rack-1"),
        pytest.param(GUESS, "h1", HOSTS, "net-rack-1", id="no template, but the guess was right"),
        pytest.param(GUESS, "h2", HOSTS, "net-default", id="no template, and the guess was wrong"),
        pytest.param(PLACED, "h2", HOSTS, "net-rack-2", id="no template, and the same host"),
    ],
)
def test_a_released_record_is_read(text, on_host, cluster, expected):
    assert chosen(update(stored(text), {HOST: f"edge/{on_host}"}, cluster)) == expected


def test_a_machine_with_a_released_record_takes_up_the_mapping_at_its_next_write():
    labelled = update(stored(WAITING), {"a": "b"})

    assert labelled["metadata"]["annotations"][RECORD] == WAITING
    assert chosen(update(labelled, {HOST: "edge/h2"}, HOSTS)) == "net-rack-2"


class ReleasedRecord(msgspec.Struct, rename="camel"):
    """What a released replica needs in order to go on placing. It ignores other members."""

    version: Literal[1]
    reason: Literal[
        "PlacedByHost",
        "PlacedByFailureDomain",
        "PlacedByHostSelector",
        "AwaitingHost",
        "DomainUnmapped",
        "HostUnlabelled",
        "HostNotFound",
        "TemplateGone",
        "MappingUnusable",
    ]
    data_template: str
    default: Literal["net-default"]
    template: Literal["workers"]
    domain: str = ""
    host: str = ""
    machine: str = ""
    uid: str = ""


PER_CLUSTER = [template([entry("rack-1", "$(CLUSTER_NAME)-net")])]
WRITTEN_TODAY = {
    "a guess": guessed,
    "placed": placed,
    "by the carried mapping": lambda: update(guessed(), {HOST: "edge/h2"}, HOSTS),
    "unmapped by the carried mapping": lambda: update(guessed(), {HOST: "edge/h9"}, HOSTS),
    "by the cluster's name": lambda: create(
        in_cluster("west", machine(failureDomain="rack-1")), PER_CLUSTER
    ),
    "with no cluster label": lambda: create(machine(failureDomain="rack-1"), PER_CLUSTER),
}


@pytest.mark.parametrize("case", WRITTEN_TODAY)
def test_a_released_replica_can_read_the_record(case):
    obj = WRITTEN_TODAY[case]()
    annotations = obj["metadata"]["annotations"]

    read = msgspec.json.decode(annotations[RECORD], type=ReleasedRecord)

    assert read.data_template == chosen(obj)
    assert CARRIED in annotations  # Outside the record, which that replica writes anew.


def on_host_in(domain, text):
    cluster = [template(text, form="annotation"), host("h", domain)]
    obj = machine(annotations={HOST: "edge/h"})
    return chosen(create(obj, cluster)) if mutate(obj, cluster=cluster).allowed else "refused"


@pytest.mark.parametrize("word", ["y", "Y", "n", "N", "08", "019", "1e3", "1.5e3", "0o17", "0X1F"])
def test_a_word_that_kubectl_would_not_take_for_text_still_places(word):
    text = f"- failureDomain: {word}\n  dataTemplate: {{name: {word}}}"
    obj = template(text, form="annotation")

    assert on_host_in(word, text) == word
    # Cluster API creates a copy at each rotation, which must not be refused.
    assert validate(obj).allowed
    (warning,) = findings(obj, "failure-domain-annotation-quotes")
    assert warning.endswith(f'"{word}" is taken as text here, but not by kubectl; put it in quotes')


@pytest.mark.parametrize("word", ["no", "on", "010", "1", "1.5", "true"])
def test_a_word_that_always_needed_quotes_places_only_with_them(word):
    text = "- {failureDomain: %s, dataTemplate: {name: net}}"

    assert on_host_in(word, text % word) == "refused"
    assert on_host_in(word, text % f"'{word}'") == "net"


@pytest.mark.parametrize(
    "other", ["note: .inf", "<<: {failureDomain: b}", "x: {a: 1, a: 2}", "x: !!int a", "x: &a [~]"]
)
def test_members_that_were_ignored_still_are(other):
    assert on_host_in("a", f"- failureDomain: a\n  {other}\n  dataTemplate: {{name: n1}}") == "n1"


def test_an_annotation_with_directives_still_places():
    entries = "- {failureDomain: !y!str 1, dataTemplate: {name: net}}"
    text = f"%YAML 1.1\n%TAG !y! tag:yaml.org,2002:\n---\n{entries}"

    assert on_host_in("1", text) == "net"
    assert validate(template(text, form="annotation")).allowed


def test_the_last_entry_of_the_fullest_annotation_still_places():
    filler = "{failureDomain: a,dataTemplate: {name: b}},"
    last = "{failureDomain: z,dataTemplate: {name: end}}"

    text = f"[{filler * ((32768 - len(last) - 2) // len(filler))}{last}]"

    assert on_host_in("z", text) == "end"
