import copy
import json

import jsonpatch
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keelhook.webhooks.model.cluster import ObjectSet, ReadFailed
from tests.support.judging import mutate, mutated
from tests.webhooks.placement.objects import (
    HOST,
    LABEL,
    PAUSED,
    RECORD,
    chosen,
    claim,
    entry,
    host,
    machine,
    record,
    template,
)

HOSTS = [host("h1", "rack-1"), host("h2", "rack-2"), host("h9", "rack-9"), host("bare")]
CLUSTER = [template(), *HOSTS]
CLAIMED = [*CLUSTER, claim()]


class Unreadable(ObjectSet):
    """A cluster in which no Metal3 object or host can be read."""

    def __init__(self):
        super().__init__([], complete=True)
        self.asked = []

    def get(self, kind, *_, **__):
        if kind.name != "Namespace":
            self.asked.append(kind.name)
            raise ReadFailed("no answer")


def create(obj, cluster=CLUSTER, uid="uid-1"):
    stored = mutated(obj, cluster=cluster)
    stored["metadata"]["uid"] = uid
    return stored


def edited(obj, annotations=None, **spec):
    """None removes a key."""
    obj = copy.deepcopy(obj)
    for part, changes in [(obj["metadata"]["annotations"], annotations or {}), (obj["spec"], spec)]:
        for key, value in changes.items():
            part.pop(key, None)
            part.update({} if value is None else {key: value})
    return obj


def update(old, annotations=None, cluster=CLUSTER, **spec):
    return mutated(edited(old, annotations, **spec), old=old, cluster=cluster)


def guessed():
    return create(machine(failureDomain="rack-1"))


def placed():
    return update(guessed(), {HOST: "edge/h2"})


def events(mutation):
    return [(event.reason, event.message, event.warning) for _, event in mutation.events]


def test_the_record_keeps_its_format():
    assert placed()["metadata"]["annotations"][RECORD] == (
        '{"version":1,"reason":"PlacedByHost","domain":"rack-2","dataTemplate":"net-rack-2",'
        '"default":"net-default","host":"h2","template":"workers","machine":"m","uid":"uid-1"}'
    )


def test_a_guess_is_written_with_its_namespace_and_reported():
    obj = machine(hostSelector={"matchLabels": {LABEL: "rack-3"}})

    assert create(obj)["spec"] == obj["spec"] | {
        "dataTemplate": {"name": "net-rack-3", "namespace": "edge"}
    }
    message = (
        'using data template "net-rack-3": '
        'the machine selects hosts in failure domain "rack-3"; its host will decide'
    )
    assert events(mutate(obj, cluster=CLUSTER)) == [("PlacedByHostSelector", message, False)]


def test_the_field_wins_over_the_annotation():
    both = template([entry("rack-1", "annotated")], form="annotation")
    both["spec"]["failureDomainDataTemplates"] = [entry("rack-1", "from-field")]

    assert chosen(create(machine(failureDomain="rack-1"), [both])) == "from-field"


@pytest.mark.parametrize(
    ("obj", "cluster"),
    [
        pytest.param(machine(failureDomain="rack-1"), [template([])], id="no mapping"),
        pytest.param(
            machine(annotations={"cluster.x-k8s.io/cloned-from-groupkind": "Other.example.com"}),
            CLUSTER,
            id="cloned from another kind",
        ),
        pytest.param(
            machine(annotations={HOST: "edge/h2"}), CLAIMED, id="restored after its claim"
        ),
        pytest.param(machine(annotations={HOST: "h2"}, providerID="id"), CLUSTER, id="provisioned"),
        pytest.param(machine(annotations={PAUSED: ""}), CLUSTER, id="paused"),
        pytest.param(machine(dataTemplate="net"), CLUSTER, id="a malformed reference"),
        pytest.param(machine() | {"spec": "text"}, CLUSTER, id="a malformed spec"),
    ],
)
def test_created_untouched(obj, cluster):
    mutation = mutate(obj, cluster=cluster)

    assert (mutation.patch, mutation.events, mutation.findings) == ([], [], [])


@pytest.mark.parametrize("name", ["h9", "bare", "absent"])
@pytest.mark.parametrize("default", [{"name": "mine"}, None])
def test_the_machines_own_default_comes_back(name, default):
    guess = create(machine(failureDomain="rack-1", dataTemplate=default))

    after = update(guess, {HOST: f"edge/{name}"})

    assert after["spec"].get("dataTemplate") == (default and default | {"namespace": "edge"})


def test_an_edit_becomes_the_default_where_no_entry_applies():
    after = update(create(machine()), dataTemplate={"name": "mine"})

    assert chosen(after) == "mine"
    assert chosen(update(update(after, {HOST: "edge/h1"}), {HOST: "edge/bare"})) == "mine"


def test_an_entry_overrules_an_edit_and_says_so():
    new = edited(placed(), dataTemplate={"name": "mine"})

    mutation = mutate(new, old=placed(), cluster=CLUSTER)

    assert jsonpatch.apply_patch(new, mutation.patch) == placed()
    assert [finding.message for finding in mutation.findings] == [
        "the edit of spec.dataTemplate is overruled; "
        'using data template "net-rack-2": host "h2" is in failure domain "rack-2"'
    ]


def test_another_domains_template_cannot_become_the_default_and_the_client_is_told():
    old = update(guessed(), {HOST: "edge/bare"})
    new = edited(old, dataTemplate={"name": "net-rack-1"})

    mutation = mutate(new, old=old, cluster=CLUSTER)

    assert jsonpatch.apply_patch(new, mutation.patch) == old
    assert [finding.message for finding in mutation.findings] == [
        "the edit of spec.dataTemplate is overruled; "
        'using the default data template "net-default": host "bare" has no failure domain label'
    ]


def test_a_relabelled_host_is_followed_until_the_claim():
    moved = [template(), host("h2", "rack-3")]

    assert chosen(update(placed(), {"a": "b"}, moved)) == "net-rack-3"
    assert chosen(update(placed(), {"a": "b"}, [*moved, claim()])) == "net-rack-2"


@pytest.mark.parametrize("cluster", [HOSTS, [template()]], ids=["template", "host"])
def test_a_choice_outlives_the_objects_that_it_came_from(cluster):
    assert update(placed(), cluster=cluster) == placed()


def test_a_machine_older_than_the_mapping_is_placed_with_its_host():
    old = create(machine(), [template([])])

    assert chosen(update(old, {HOST: "edge/h2"})) == "net-rack-2"
    assert chosen(update(old, {HOST: "edge/h2"}, CLAIMED)) == "net-default"


@pytest.mark.parametrize("reference", [{"name": "net-default"}, {"name": "other"}, None])
def test_a_frozen_choice_is_put_back(reference):
    new = edited(placed(), dataTemplate=reference)

    mutation = mutate(new, old=placed(), cluster=CLAIMED)

    assert jsonpatch.apply_patch(new, mutation.patch) == placed()
    assert [finding.message for finding in mutation.findings] == [
        'spec.dataTemplate stays "net-rack-2": '
        "the machine's placement is final; replace the machine to change it"
    ]


@pytest.mark.parametrize(
    ("cluster", "expected"), [(CLAIMED, "net-rack-2"), (CLUSTER, "net-rack-1")]
)
def test_a_replacement_without_annotations_keeps_the_record(cluster, expected):
    bare = machine(failureDomain="rack-1")
    del bare["metadata"]["annotations"]

    after = mutated(bare, old=placed(), cluster=cluster)

    assert (chosen(after), record(after)["default"]) == (expected, "net-default")


def test_a_client_cannot_write_the_record():
    forged = json.dumps(record(guessed()) | {"default": "forged"})

    assert update(guessed(), {RECORD: forged}) == guessed()
    assert record(update(machine(), {RECORD: forged})) is None


def test_a_copy_is_placed_anew_and_keeps_the_true_default():
    copied = edited(placed(), {HOST: None}, failureDomain="rack-9")
    copied["metadata"]["name"] = "copy"

    assert chosen(create(copied)) == "net-default"
    assert record(create(copied, [template([])])) is None


@pytest.mark.parametrize("paused", [{PAUSED: ""}, {}], ids=["machine paused", "cluster paused"])
def test_a_moved_machine_is_untouched_before_its_claim_follows(paused):
    relabelled = [template(), host("h2", "rack-3")]
    arrived = create(edited(placed(), paused), relabelled, uid="uid-2")

    later = update(arrived, {PAUSED: None}, relabelled)

    assert (later["spec"], record(later)) == (placed()["spec"], record(placed()))


@pytest.mark.parametrize(
    "writes",
    [
        pytest.param([{PAUSED: None}, {HOST: "edge/h2"}], id="resumed first"),
        pytest.param([{PAUSED: None, HOST: "edge/h2"}], id="both at once"),
        pytest.param([{HOST: "edge/h2"}, {PAUSED: None}], id="resumed afterwards"),
    ],
)
@pytest.mark.parametrize(
    "original", [machine, lambda: edited(placed(), {HOST: None})], ids=["new", "a copy"]
)
def test_a_machine_created_paused_is_placed_when_it_gets_a_host(original, writes):
    obj = create(edited(original(), {PAUSED: ""}), uid="uid-2")
    for annotations in writes:
        obj = update(obj, annotations)

    assert (chosen(obj), record(obj)["uid"]) == ("net-rack-2", "uid-2")
    assert chosen(update(obj, {HOST: "edge/h9"})) == "net-default"


def test_a_resumed_machine_outlives_its_template():
    resumed = update(create(machine(annotations={PAUSED: ""})), {PAUSED: None})

    assert chosen(update(resumed, {HOST: "edge/h2"}, HOSTS)) == "net-rack-2"


def test_a_machine_created_paused_with_its_host_stays_untouched():
    resumed = update(create(machine(annotations={PAUSED: "", HOST: "edge/h2"})), {PAUSED: None})

    assert (chosen(resumed), record(resumed)) == ("net-default", None)


def test_a_later_versions_record_is_respected():
    old = machine(annotations={RECORD: '{"version":2,"reason":{}}'})

    assert update(old, {HOST: "edge/h2"}) == edited(old, {HOST: "edge/h2"})


@pytest.mark.parametrize(
    "old",
    [
        pytest.param(lambda: placed() | {"status": {"renderedData": {"name": "d"}}}, id="rendered"),
        pytest.param(lambda: edited(placed(), providerID="id"), id="provisioned"),
        pytest.param(lambda: machine(annotations={HOST: "edge/h2"}), id="never placed"),
        pytest.param(guessed, id="waiting for a host"),
    ],
)
def test_an_unrelated_update_reads_nothing(old):
    cluster = Unreadable()

    mutation = mutate(edited(old(), {"a": "b"}), old=old(), cluster=cluster)

    assert (mutation.patch, mutation.findings, cluster.asked) == ([], [], [])


def test_a_failed_read_refuses_only_the_writes_that_decide():
    def allowed(old, annotations):
        return mutate(edited(old, annotations), old=old, cluster=Unreadable()).allowed

    assert not allowed(guessed(), {HOST: "edge/h2"})
    assert allowed(placed(), {"a": "b"})


def test_a_foreign_default_is_left_for_the_rule_to_refuse():
    obj = machine(failureDomain="rack-1", dataTemplate={"name": "net", "namespace": "core"})

    mutation = mutate(obj, cluster=CLUSTER)

    assert (mutation.patch, [finding.message for finding in mutation.findings]) == (
        [],
        ["the machine is not placed, as its dataTemplate is in another namespace"],
    )


def test_an_unreadable_stored_mapping_warns_while_there_is_no_host():
    mutation = mutate(machine(), cluster=[template("rack-1: net", form="annotation")])

    message = (
        'using the default data template "net-default": the mapping of '
        'Metal3MachineTemplate "workers" is faulty; `keelhook audit` says how'
    )
    assert events(mutation) == [("MappingUnusable", message, True)]


FORGED = {"version": 1, "reason": "PlacedByHost", "default": "x", "dataTemplate": "net-default"}
EDITS = st.tuples(
    st.dictionaries(st.just(HOST), st.sampled_from(["edge/h1", "core/h2", "bare", "/", None])),
    st.dictionaries(st.just(PAUSED), st.sampled_from(["", None])),
    st.dictionaries(st.just(RECORD), st.sampled_from([json.dumps(FORGED), "[", None])),
    st.dictionaries(st.just("dataTemplate"), st.sampled_from([{"name": "mine"}, None])),
    st.booleans(),
)


@given(st.lists(EDITS, min_size=1, max_size=5))
def test_any_history_stays_in_the_namespace_and_a_second_call_changes_nothing(history):
    faulty = [template([entry("rack-1", namespace="core"), entry("rack-2")]), *HOSTS]
    old = None
    for on_host, paused, forged, spec, claimed in history:
        cluster = [*faulty, *[claim()] * claimed]
        new = edited(old or machine(failureDomain="rack-1"), on_host | paused | forged, **spec)
        if not mutate(new, old=old, cluster=cluster).allowed:
            assert on_host == {HOST: "edge/h1"}
            continue
        stored = mutated(new, old=old, cluster=cluster)
        again = mutate(stored, old=old, cluster=cluster)

        assert stored["spec"].get("dataTemplate", {}).get("namespace", "edge") == "edge"
        assert chosen(stored) != "net-rack-1"
        assert (again.allowed, again.patch) == (True, [])
        stored["metadata"].setdefault("uid", "uid-1")
        old = stored


@pytest.mark.parametrize(
    ("name", "expected"), [("h9", {"failureDomain": "rack-9"}), ("bare", {}), ("absent", None)]
)
def test_status_follows_the_host(name, expected):
    obj = machine(annotations={HOST: f"edge/{name}"}) | {"status": {"failureDomain": "stale"}}

    after = mutated(obj, old=obj, subresource="status", cluster=CLUSTER)

    assert after["status"] == (obj["status"] if expected is None else expected)
    assert mutate(obj, old=obj, subresource="status", cluster=Unreadable()).allowed
