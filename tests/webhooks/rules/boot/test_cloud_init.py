"""Generated data templates, judged by Keelhook and by the real cloud-init's converter."""

from typing import NamedTuple

import pytest

from keelhook.conversion import V1BETA2, convert
from tests.support import cloud_init
from tests.support.judging import validate
from tests.webhooks.rules.boot import capm3
from tests.webhooks.rules.boot.generating import Generator
from tests.webhooks.rules.boot.losses import losses
from tests.webhooks.rules.objects import manifest

pytestmark = pytest.mark.slow

SEEDS = range(250)
#: Each rule, with the losses that it answers for.
FORETOLD = {
    "metal3-bond-members": {"refusal", "member of two bonds", "network on a member"},
    "metal3-bond-option": {"bond parameter"},
    "metal3-default-routes": {"refusal", "two default routes", "static route", "dynamic route"},
    "metal3-dhcp-routes": {"dynamic route"},
    # Later releases keep a bond's name, so the rule minds its length too.
    "metal3-interface-name": {"long name", "bond name"},
    "metal3-mac-hyphens": {"refusal", "malformed MAC address"},
    "metal3-name-servers": {"name server", "fourth name server", "route's name server"},
    "metal3-pool-shared": {"address used twice"},
    "metal3-route-prefix": {"route wider than its network"},
    "metal3-shared-card": {"card used twice", "member of two bonds"},
    "metal3-stacked-vlan": {"missing parent"},
}
#: With a link or a network goes everything that it held.
WHOLE_PARTS = {"metal3-link-reference", "metal3-shared-card"}
PARTS = {
    *("refusal", "address", "dynamic address", "static route", "dynamic route", "name server"),
    *("ethernet mtu", "vlan mtu", "vlan id"),
}

_NO_HARM = "the interface works under the name that cloud-init gives it"
_ANY_TEMPLATE = "this renderer drops it from every template, so only the image can mend it"
#: What is dropped and draws no finding, and why not. docs/boot.md lists the same for users.
NO_FINDING = {
    **{
        (renderer, what): _NO_HARM
        for renderer in ("sysconfig", "netplan", "network-manager")
        for what in ("bond name", "vlan name")
    },
    **{
        ("network-manager", what): _ANY_TEMPLATE
        for what in (
            *("bond mode", "bond xmit_hash_policy", "bond parameter", "bond mtu", "vlan mtu"),
            *("name server", "fourth name server"),
        )
    },
}


class Trial(NamedTuple):
    seed: int
    losses: set
    rules: set
    rules_in_v1beta2: set


def rules_that_speak(template):
    return {finding.rule for finding in validate(template).findings} & {*FORETOLD, *WHOLE_PARTS}


@pytest.fixture(scope="module")
def trials():
    generated = [Generator(seed).network_data() for seed in SEEDS]
    cards = {address: name for name, address in capm3.CARDS.items()}
    hosts = [{"network_data": capm3.render(each), "cards": cards} for each in generated]
    trials = []
    for seed, data, host, outcome in zip(
        SEEDS, generated, hosts, cloud_init.convert(hosts), strict=True
    ):
        spec = {"clusterName": "shop", "networkData": data}
        old = manifest("Metal3DataTemplate", spec, version="v1beta1")
        rules = map(rules_that_speak, (old, convert(old, V1BETA2, notes=False).object))
        trials.append(Trial(seed, losses(host["network_data"], outcome), *rules))
    return trials


def test_whatever_cloud_init_refuses_or_drops_draws_a_finding_or_is_listed(trials):
    def unforeseen(trial):
        foretold = {what for rule in trial.rules for what in FORETOLD.get(rule, ())}
        foretold |= PARTS if trial.rules & WHOLE_PARTS else set()
        return {loss for loss in trial.losses - set(NO_FINDING) if loss[1] not in foretold}

    assert {trial.seed: missed for trial in trials if (missed := unforeseen(trial))} == {}


def test_each_finding_is_borne_out(trials):
    alarms, borne_out = [], set()
    for trial in trials:
        lost = {what for _, what in trial.losses}
        for rule in trial.rules & set(FORETOLD):
            if lost & FORETOLD[rule]:
                borne_out.add(rule)
            # A refusal, or a part that is gone as a whole, hides the other losses.
            elif "refusal" not in lost and not trial.rules & WHOLE_PARTS:
                alarms.append((trial.seed, rule))

    assert alarms == []
    assert borne_out == set(FORETOLD)


def test_a_template_that_loses_only_what_is_listed_draws_no_finding(trials):
    sound = [trial for trial in trials if trial.losses <= set(NO_FINDING)]

    assert len(sound) > len(trials) / 3
    assert {rule for trial in sound for rule in trial.rules} <= {"metal3-interface-name"}


def test_both_versions_draw_the_same_findings(trials):
    assert [trial.seed for trial in trials if trial.rules != trial.rules_in_v1beta2] == []
