"""A review's work does not grow with what a tenant stores. Work is counted in calls, not timed."""

import gc
import sys

import pytest

from keelhook.webhooks.engine import Engine
from keelhook.webhooks.model.cluster import ObjectSet
from tests.support.judging import findings, request_for
from tests.webhooks.placement.objects import HOST, entry, host, machine, template
from tests.webhooks.rules.tenants import cluster, identity, role_reference


def calls_to(review, obj, stored, **details):
    """Of functions, in Python or in C, once the cluster's own indexes are built."""
    request, objects = request_for(obj, **details), ObjectSet(stored, complete=True)
    review(request, objects)
    calls = 0

    def count(*_):
        nonlocal calls
        calls += 1

    gc.disable()  # A collection would run finalizers and callbacks, which count as calls.
    sys.setprofile(count)
    try:
        review(request, objects)
    finally:
        sys.setprofile(None)
        gc.enable()
    return calls


def hosts(count, length):
    return [host(f"h{n}", f"{n}-".rjust(length - 1, "r") + "r") for n in range(count)]


@pytest.mark.parametrize(("count", "length"), [(5, 63), (256, 8), (256, 63), (5000, 63)])
@pytest.mark.parametrize("entries", [1, 32])
def test_suggesting_a_rack_costs_little_whatever_the_labels(count, length, entries):
    obj = template([entry(f"{n}x".rjust(length, "r")) for n in range(entries)])
    validate = Engine().validate

    search = calls_to(validate, obj, hosts(count, length)) - calls_to(validate, obj, [])

    assert search < 150_000


def test_beyond_the_search_more_labels_cost_nothing():
    obj, validate = template([entry("r" * 63)]), Engine().validate

    assert calls_to(validate, obj, hosts(3000, 63)) == calls_to(validate, obj, hosts(300, 63))


def test_a_rack_is_still_suggested_among_two_hundred():
    racks = [host(f"h{n}", f"rack-{n}") for n in range(200)]

    (warning,) = findings(template([entry("rack137")]), "failure-domain-has-hosts", cluster=racks)

    assert warning.endswith('did you mean "rack-137"?')


def test_placing_a_machine_costs_the_same_among_any_number_of_hosts():
    obj, mutate = machine(annotations={HOST: "edge/h0"}), Engine().mutate
    few, many = ([template(), *hosts(count, 63)] for count in (1, 2000))

    assert calls_to(mutate, obj, many) == calls_to(mutate, obj, few)


class Counting(ObjectSet):
    def __init__(self, objects):
        super().__init__(objects, complete=True)
        self.read = set()

    def get(self, kind, name, namespace=None, **options):
        self.read.add((kind.name, name))
        return super().get(kind, name, namespace, **options)


def narrow(provider, users):
    stored = Counting(users)
    new, old = identity(provider, {"list": ["a"]}), identity(provider, {})
    return findings(new, "identity-narrowed", old=old, cluster=stored), len(stored.read)


def test_narrowing_an_identity_reads_none_that_cannot_lead_to_it():
    users = [cluster("azure", "b", f"other-{n}", name=f"c{n}") for n in range(1000)]

    assert narrow("azure", users) == ([], 0)


def test_narrowing_an_identity_follows_a_bounded_number_of_roles_and_says_so():
    users = [cluster("aws", "b", role_reference(f"r{n}"), name=f"c{n}") for n in range(1000)]

    (finding,), reads = narrow("aws", users)

    assert reads == 256
    assert finding.endswith(
        'not checked: it may have too many users to count; run "keelhook audit"'
    )


def test_many_clusters_in_one_namespace_are_counted():
    (finding,), _ = narrow("aws", [cluster("aws", "b", name=f"c{n}") for n in range(1000)])

    assert "1000 existing clusters can no longer" in finding


def test_the_count_stops_at_a_limit_and_says_so():
    users = [cluster("aws", "b", name=f"c{n}") for n in range(5001)]

    (counted, unsure), _ = narrow("aws", users)

    assert "5000 existing clusters can no longer" in counted
    assert "not checked: it may have too many users to count" in unsure
