"""Renewal and rotation, with the clock and the store in the test's hands."""

from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.x509.verification import PolicyBuilder, Store
from hypothesis import given, settings
from hypothesis import strategies as st

from keelhook.certs.issue import hosts_of
from keelhook.certs.keeper import Keeper
from keelhook.certs.keyring import Keyring, certificates_in, read_keyring
from keelhook.certs.renewal import renew

START = datetime(2030, 1, 1, tzinfo=UTC)
HOST = "keelhook.keelhook-system.svc"


def verify(leaf, bundle, now, subject=None):
    policy = PolicyBuilder().store(Store(list(bundle))).time(now)
    policy.build_server_verifier(subject or x509.DNSName(HOST)).verify(leaf, [])


def after(days, keyring=None, hosts=(HOST,), *, trusted=False):
    now = START + timedelta(days=days)
    return renew(keyring or Keyring(), set(hosts), now, bundle_trusted=trusted)


class World:
    """A store, a caller that trusts what was last published to it, and a clock."""

    def __init__(self):
        self.now = START
        self.files = {}
        self.trusted = b""
        self.reachable = True

    def update(self, change):
        self.files = change(self.files)
        return self.files

    def publish(self, bundle):
        had_it = self.trusted == bundle
        if self.reachable:
            self.trusted = bundle
        return had_it

    def keeper(self):
        return Keeper(self, {HOST}, lambda: self.now)

    def run(self, keeper, **later):
        self.now += timedelta(**later)
        served = certificates_in(keeper.renew()["tls.crt"])[0]
        keeper.publish()
        return served

    def accepts(self, served):
        verify(served, certificates_in(self.trusted), self.now)


def test_a_new_certificate_is_valid_for_names_and_addresses_on_a_slow_clock():
    keyring = after(0, hosts=[HOST, "127.0.0.1"])
    behind = START - timedelta(minutes=30)

    verify(keyring.leaf.certificate, keyring.bundle, behind)
    verify(
        keyring.leaf.certificate, keyring.bundle, behind, x509.IPAddress(ip_address("127.0.0.1"))
    )


@pytest.mark.parametrize(("days", "renewed"), [(0, False), (59, False), (61, True), (400, True)])
def test_the_leaf_is_renewed_30_days_early_under_the_same_ca(days, renewed):
    first = after(0)
    later = after(days, first)

    assert (later.leaf.certificate != first.leaf.certificate) is renewed
    assert later.bundle == first.bundle


def test_replicas_with_different_hosts_settle_on_one_certificate():
    both = after(0, after(0), hosts=["other.example"])

    assert hosts_of(both.leaf.certificate) == {HOST, "other.example"}
    assert after(0, both) == both


def test_after_years_switched_off_a_new_ca_serves_at_once():
    revived = after(4000, after(0))

    verify(revived.leaf.certificate, revived.bundle, START + timedelta(days=4000))


@settings(max_examples=10)
@given(st.lists(st.integers(0, 1), min_size=30, max_size=30))
def test_two_replicas_serve_only_what_is_trusted_throughout_a_rotation(turns):
    world = World()
    keepers = [world.keeper(), world.keeper()]
    first = world.run(keepers[0])
    world.now += timedelta(days=2919, hours=12)
    served = [world.run(keeper) for keeper in keepers]

    for turn in turns:
        for index in (turn, 1 - turn):
            served[index] = world.run(keepers[index], hours=1)
            for certificate in served:
                world.accepts(certificate)

    (authority,) = certificates_in(world.trusted)
    assert authority.subject != first.issuer


def test_a_rotation_waits_for_a_caller_that_cannot_be_told():
    world = World()
    keeper = world.keeper()
    first = world.run(keeper)
    world.reachable = False

    for days in (3000, 1, 100, 100, 448):
        served = world.run(keeper, days=days)
        world.accepts(served)
        assert served.issuer == first.issuer


def test_a_new_ca_is_not_served_in_the_moment_that_it_is_published():
    world = World()
    keeper = world.keeper()
    first = world.run(keeper)
    world.now += timedelta(days=3000)

    assert {world.run(keeper, milliseconds=100).issuer for _ in range(10)} == {first.issuer}
    assert world.run(keeper, seconds=5).issuer != first.issuer


def test_removing_the_ca_key_replaces_the_ca_without_a_gap():
    world = World()
    keeper = world.keeper()
    first = world.run(keeper)
    del world.files["ca.key"]

    for _ in range(4):
        served = world.run(keeper, seconds=5)
        world.accepts(served)

    assert served.issuer != first.issuer


def test_the_stored_format():
    rotating = after(3000, after(0)).files()

    assert sorted(rotating) == [
        "ca.crt",
        "ca.key",
        "keelhook-format",
        "next-ca.key",
        "tls.crt",
        "tls.key",
    ]
    assert rotating["keelhook-format"] == b"1\n"
    assert read_keyring(rotating).files() == rotating
    assert read_keyring({**rotating, "keelhook-format": b"2\n"}) is None
