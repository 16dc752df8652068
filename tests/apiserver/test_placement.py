"""Placement behind the API server, on each flavour of CRDs and for clients of each version."""

from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

import pytest

from tests.apiserver.placement_site import Account, Site, crds
from tests.support.api import Refused, eventually
from tests.webhooks.placement import objects
from tests.webhooks.placement.objects import HOST, MAPPING, PAUSED, chosen, entry, record


@pytest.fixture(scope="module")
def account(api):
    return Account(api, "placement")


@pytest.fixture(scope="module")
def use_crds(stage, control_plane, account, tmp_path_factory):
    kubeconfig = tmp_path_factory.mktemp("account") / "kubeconfig"
    control_plane.write_kubeconfig(kubeconfig, account.token)

    @lru_cache(maxsize=1)
    def use(flavour):
        stage.reset()
        stage.install_crds(crds(flavour))
        stage.start_keelhook(kubeconfig=kubeconfig)

    return use


@pytest.fixture(
    scope="module",
    params=[
        "field v1beta2",
        "field v1beta1",
        "released v1beta2",
        "released v1beta1",
        "old v1beta1",
    ],
)
def setting(request, use_crds):
    flavour, version = request.param.split()
    use_crds(flavour)
    return flavour, version


@pytest.fixture
def site(api, namespace, setting):
    return Site(api, namespace, *setting)


def test_assigned_rack_1_but_placed_on_rack_2(site):
    site.host("h", "rack-2")
    machine = site.machine(failureDomain="rack-1")
    assert chosen(machine) == "net-rack-1"

    placed = site.associate(machine, "h")

    assert placed["spec"]["dataTemplate"] == {"name": "net-rack-2", "namespace": site.namespace}
    assert placed["spec"]["failureDomain"] == "rack-1"
    expected = {
        'Normal PlacedByFailureDomain: using data template "net-rack-1": '
        'the machine is assigned to failure domain "rack-1"; its host will decide',
        'Normal PlacedByHost: using data template "net-rack-2": '
        'host "h" is in failure domain "rack-2"',
    }
    eventually(lambda: site.events(machine) == expected)


@pytest.mark.parametrize("domain", [None, "rack-9"])
def test_an_unlabelled_or_unmapped_host_gets_the_default_back(site, domain):
    site.host("h", domain)

    assert chosen(site.associate(site.machine(failureDomain="rack-1"), "h")) == "net-default"


def test_a_host_relabelled_an_instant_before_the_association(site):
    host, racks, got = site.host("h", "rack-1"), ["rack-2", "rack-3"] * 10, []
    for number, rack in enumerate(racks):
        machine = site.machine(f"m{number}")
        site.relabel(host, rack)
        got.append(chosen(site.associate(machine, "h")))

    assert got == [f"net-{rack}" for rack in racks]


def test_nothing_changes_after_the_claim(site, api):
    host, original = site.host("h", "rack-2"), site.new_machine(failureDomain="rack-1")
    placed = site.associate(api.apply(original, "capi"), "h")
    site.claim(placed)
    site.relabel(host, "rack-3")

    labelled = api.patch(placed, {"metadata": {"labels": {"a": "b"}}})
    applied = api.apply(original, "capi", force=True)
    original["metadata"]["resourceVersion"] = applied["metadata"]["resourceVersion"]
    replaced = api.replace(original)

    for after in (labelled, applied, replaced):
        assert (after["spec"], record(after)) == (placed["spec"], record(placed))
    assert applied["metadata"]["generation"] == placed["metadata"]["generation"]


def test_a_stale_update_draws_no_warning(site, api):
    site.host("h", "rack-2")
    stale = site.machine(failureDomain="rack-1")
    site.claim(site.associate(stale, "h"))

    with pytest.raises(Refused) as refusal:
        api.replace(stale)

    ours = [warning for warning in api.warnings if "[keelhook: placement]" in warning]
    assert (refusal.value.code, ours) == (409, [])
    # The same edit on the current version is told, however that version is spelt.
    version = api.get(stale)["metadata"]["resourceVersion"]
    stale["metadata"]["resourceVersion"] = f"0{version}"
    assert chosen(api.replace(stale)) == "net-rack-2"
    assert any("placement is final" in warning for warning in api.warnings)


def test_only_the_machines_own_namespace_is_read(site, api):
    name = f"h-{site.namespace}"
    api.create(objects.host(name, "rack-3", "default"))
    assert chosen(site.associate(site.machine("first"), name, "default")) == "net-default"

    site.host(name, "rack-2")
    assert chosen(site.associate(site.machine("second"), name, "default")) == "net-rack-2"


def test_a_moved_machine_is_untouched(site, api):
    site.host("h", "rack-2")
    annotations = {HOST: f"{site.namespace}/h", PAUSED: "true"}
    sent = site.new_machine(
        annotations=annotations, failureDomain="rack-1", providerID="metal3://1"
    )

    arrived = api.create(sent)
    resumed = api.patch(arrived, {"metadata": {"annotations": {PAUSED: None}}})

    for after in (arrived, resumed):
        assert (after["spec"]["dataTemplate"], record(after)) == ({"name": "net-default"}, None)


def test_a_moved_machine_keeps_its_placement_before_its_claim_follows(site, api):
    host = site.host("h", "rack-2")
    placed = site.associate(site.machine(), "h")
    api.delete(placed)
    site.relabel(host, "rack-3")
    metadata = {key: placed["metadata"][key] for key in ("name", "namespace", "annotations")}

    # clusterctl pauses the Cluster, not its machines.
    arrived = api.create(placed | {"metadata": metadata})
    later = api.patch(arrived, {"metadata": {"labels": {"a": "b"}}})

    for after in (arrived, later):
        assert (after["spec"], record(after)) == (placed["spec"], record(placed))


def test_the_template_is_deleted_while_the_machine_waits(site, api):
    site.host("h", "rack-2")
    machine = site.machine(failureDomain="rack-1")
    api.delete(site.template)

    assert chosen(site.associate(machine, "h")) == "net-rack-2"


def test_the_template_was_deleted_before_the_machine_was_made(site, api):
    site.host("h", "rack-2")
    api.delete(site.template)
    machine = site.machine(failureDomain="rack-1")

    assert chosen(site.associate(machine, "h")) == "net-default"

    message = (
        'using the default data template "net-default": '
        'Metal3MachineTemplate "workers" does not exist'
    )
    assert f"{message} [keelhook: placement]" in api.warnings
    eventually(lambda: f"Warning TemplateGone: {message}" in site.events(machine))


def test_an_unreadable_host_refuses_the_write_until_it_can_be_read(site, api, account):
    site.host("h", "rack-2")
    machine = site.machine(failureDomain="rack-1")
    account.allow(but="baremetalhosts")
    try:
        account.wait_until(False, "get", "metal3.io", "baremetalhosts")
        with pytest.raises(Refused, match=r'cannot read BareMetalHost "h": .* status 403;'):
            site.associate(machine, "h")
    finally:
        account.allow()
        account.wait_until(True, "get", "metal3.io", "baremetalhosts")

    assert chosen(site.associate(machine, "h")) == "net-rack-2"


def test_placement_goes_on_when_events_are_forbidden(site, account):
    site.host("h", "rack-2")
    account.allow(but="events")
    try:
        account.wait_until(False, "create", "", "events")
        assert chosen(site.associate(site.machine(), "h")) == "net-rack-2"
    finally:
        account.allow()
        account.wait_until(True, "create", "", "events")


def test_a_dry_run_gets_the_patch_and_no_event(site, api):
    site.host("h1", "rack-1")
    site.host("h2", "rack-2")
    machine = site.machine()
    association = {"metadata": {"annotations": {HOST: "h1"}}}

    assert chosen(api.patch(machine, association, dryRun="All")) == "net-rack-1"

    site.associate(machine, "h2")  # Its Event is written after any that the dry run made.
    eventually(lambda: any("net-rack-2" in event for event in site.events(machine)))
    assert not any("net-rack-1" in event for event in site.events(machine))


def test_status_follows_the_host_where_the_crd_has_the_field(site, api):
    host = site.host("h", "rack-2")
    machine = site.associate(site.machine(), "h")
    reported = []
    for second, domain in enumerate(["rack-2", "rack-3", None]):
        site.relabel(host, domain)
        status = {"lastUpdated": f"2026-01-01T00:00:0{second}Z"}
        api.patch(machine, {"status": status}, subresource="status")
        stored = api.get(machine, version="v1beta1" if site.flavour == "old" else "v1beta2")
        assert stored["status"]["lastUpdated"] == status["lastUpdated"]
        reported.append(stored["status"].get("failureDomain"))

    # Through v1beta1 the field travels as an annotation, which a status write cannot change.
    can_report = (site.flavour, site.version) == ("field", "v1beta2")
    assert reported == (["rack-2", "rack-3", None] if can_report else [None] * 3)


def test_the_annotation_is_guarded(site, api):
    foreign = [entry("a", namespace="core")]
    with pytest.raises(Refused) as refusal:
        api.create(objects.template(foreign, form="annotation", name="t", **site.where))

    assert refusal.value.causes == [
        f'metadata.annotations[{MAPPING}][0].dataTemplate.namespace: "core" is another namespace; '
        f'use "{site.namespace}" or leave it out [keelhook: failure-domain-namespace]'
    ]


def test_a_template_draws_the_three_warnings(site, api):
    site.host("h", "rack-1")

    def warns():
        api.create(site.new_template([entry("rack1")], name="t", default=None), dryRun="All")
        ours = [warning for warning in api.warnings if "[keelhook: failure-domain-" in warning]
        assert [warning.rpartition("; ")[2] for warning in ours] == [
            "name a Metal3DataTemplate here [keelhook: failure-domain-default]",
            "create it, or correct the name [keelhook: failure-domain-template-exists]",
            'did you mean "rack-1"? [keelhook: failure-domain-has-hosts]',
        ]
        return True

    eventually(warns)


def test_200_machines_at_once(site):
    numbers = range(200)

    def provision(number):
        site.host(f"h{number}", f"rack-{number % 3 + 1}")
        machine = site.machine(f"m{number}", failureDomain=f"rack-{number % 2 + 1}")
        return site.claim(site.associate(machine, f"h{number}"))["spec"]["template"]["name"]

    with ThreadPoolExecutor(32) as pool:
        claimed = [*pool.map(provision, numbers)]

    assert claimed == [f"net-rack-{number % 3 + 1}" for number in numbers]
