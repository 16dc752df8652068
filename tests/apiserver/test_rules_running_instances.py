"""The IMDS policy beside CAPA: what already runs is left alone, and the modes are obeyed."""

import json

import pytest

from tests.support.api import Refused
from tests.support.commands import keelhook
from tests.support.stage import upstream_crds
from tests.webhooks.rules.objects import capa, namespace_object

BLOCK = "spec.instanceMetadataOptions"
INSTANCE = {"providerID": "aws:///eu-west-1a/i-0abc", "instanceID": "i-0abc"}
LOOSE = {"httpTokens": "optional", "httpPutResponseHopLimit": 3}
NO_TOKENS = (
    f'{BLOCK}.httpTokens: tokens default to "optional", and this cluster requires IMDSv2; '
    'use "required"{} [keelhook: imds-policy-tokens]'
)
RUNS = " (allowed, as its instance already runs)"
LENIENT_MODES = ("warn", "audit", "off")


@pytest.fixture(scope="module", autouse=True)
def webhook(stage, api):
    stage.install_crds(upstream_crds("aws"))
    for mode in LENIENT_MODES:
        api.create(namespace_object(f"imds-{mode}"))
    configuration = {
        "imds": {"requireIMDSv2": True, "maxHopLimit": 2},
        "namespaces": [{"names": [f"imds-{mode}"], "rules": {"*": mode}} for mode in LENIENT_MODES],
    }
    return stage.start_keelhook(configuration=configuration)


def running(kind, options, namespace):
    obj = capa(kind, options, namespace=namespace)
    (obj["spec"]["template"]["spec"] if "Template" in kind else obj["spec"]).update(INSTANCE)
    return obj


def test_a_moved_machine_keeps_its_options_and_can_be_reconciled_and_deleted(api, namespace):
    machine = api.create(running("AWSMachine", None, namespace))
    assert api.warnings == [NO_TOKENS.format(RUNS)]

    api.patch(machine, {"metadata": {"finalizers": ["awsmachine.infrastructure.cluster.x-k8s.io"]}})
    api.patch(machine, {"status": {"ready": True}}, subresource="status")
    assert "instanceMetadataOptions" not in api.get(machine)["spec"]

    api.delete(machine)
    api.patch(machine, {"metadata": {"finalizers": None}})
    assert api.list(machine) == []


def test_a_pools_mirror_is_stored_as_written_and_audit_lists_it(api, stage, webhook, namespace):
    mirror = running("AWSMachine", LOOSE, namespace)
    labels = {"cluster.x-k8s.io/pool-name": "workers"}
    mirror["metadata"] = {"generateName": "workers-", "namespace": namespace, "labels": labels}

    stored = api.create(mirror)["spec"]["instanceMetadataOptions"]

    assert stored.items() >= LOOSE.items()
    assert [warning.partition(RUNS)[2] for warning in api.warnings] == [
        " [keelhook: imds-policy-tokens]",
        " [keelhook: imds-policy-hops]",
    ]
    where = [f"--kubeconfig={stage.kubeconfig}", f"--config={webhook.config}", "-n", namespace]
    audit = keelhook("audit", *where, "-o", "json")
    [result] = json.loads(audit.stdout)["results"]
    assert audit.returncode == 1
    assert {found["rule"] for found in result["findings"]} == {
        "imds-policy-tokens",
        "imds-policy-hops",
    }


def test_a_running_machine_cannot_be_loosened(api, namespace):
    machine = api.create(running("AWSMachine", {"httpTokens": "required"}, namespace))

    with pytest.raises(Refused, match="imds-policy-tokens"):
        api.patch(machine, {"spec": {"instanceMetadataOptions": {"httpTokens": "optional"}}})


def test_a_template_gains_nothing_by_naming_an_instance(api, namespace):
    with pytest.raises(Refused, match="imds-policy-tokens"):
        api.create(running("AWSMachineTemplate", None, namespace))


def test_a_new_machine_gets_required_tokens_while_the_rule_denies(api, namespace):
    machine = api.create(capa("AWSMachine", None, namespace=namespace))

    assert machine["spec"]["instanceMetadataOptions"]["httpTokens"] == "required"


@pytest.mark.parametrize("mode", LENIENT_MODES)
def test_a_new_machine_is_unchanged_in_any_other_mode(api, mode):
    machine = api.create(capa("AWSMachine", None, namespace=f"imds-{mode}"))

    assert "instanceMetadataOptions" not in machine["spec"]
    assert api.warnings == ([NO_TOKENS.format("")] if mode == "warn" else [])


def machine_with(namespace, options, **spec):
    machine = capa("AWSMachine", options, namespace=namespace)
    machine["spec"] |= spec
    return machine


def refusing_rules(write, *arguments):
    with pytest.raises(Refused) as refused:
        write(*arguments)
    return [cause.rpartition("keelhook: ")[2].rstrip("]") for cause in refused.value.causes]


def test_an_instance_id_alone_excuses_nothing(api, namespace):
    loose = machine_with(namespace, LOOSE, instanceID="i-0abc")
    assert refusing_rules(api.create, loose) == ["imds-policy-tokens", "imds-policy-hops"]

    bare = api.create(machine_with(namespace, None, instanceID="i-0abc"))
    assert bare["spec"]["instanceMetadataOptions"]["httpTokens"] == "required"


@pytest.mark.parametrize("gone", [None, ""])
def test_a_fault_is_new_again_once_the_provider_id_is_gone(api, namespace, gone):
    machine = api.create(running("AWSMachine", None, namespace))

    with pytest.raises(Refused) as refused:
        api.patch(machine, {"spec": {"providerID": gone}})

    lost = " (it was allowed only as its instance already runs)"
    assert refused.value.causes == [NO_TOKENS.format(lost)]
    mended = {"providerID": gone, "instanceMetadataOptions": {"httpTokens": "required"}}
    api.patch(machine, {"spec": mended})
    assert api.warnings == []


def test_both_limits_return_with_the_provider_ids_removal(api, namespace):
    machine = api.create(running("AWSMachine", LOOSE, namespace))
    api.patch(machine, {"spec": {"providerID": "aws:///eu-west-1b/i-0abc"}})

    removal = {"spec": {"providerID": None}}
    assert refusing_rules(api.patch, machine, removal) == ["imds-policy-tokens", "imds-policy-hops"]


def test_a_disabled_endpoint_excuses_only_while_it_is_disabled(api, namespace):
    machine = api.create(machine_with(namespace, LOOSE | {"httpEndpoint": "disabled"}))

    turned_on = {"spec": {"instanceMetadataOptions": {"httpEndpoint": "enabled"}}}
    assert refusing_rules(api.patch, machine, turned_on) == [
        "imds-policy-tokens",
        "imds-policy-hops",
    ]


def test_a_move_or_a_restore_excuses_nothing(api, namespace):
    machine = machine_with(namespace, LOOSE)
    machine["metadata"]["labels"] = {"velero.io/restore-name": "nightly"}

    with pytest.raises(Refused, match="imds-policy-tokens"):
        api.create(machine, fieldManager="clusterctl")


def test_removing_a_finalizer_does_not_carry_off_the_provider_id(api, namespace):
    machine = running("AWSMachine", LOOSE, namespace)
    machine["metadata"]["finalizers"] = ["example.test/first", "example.test/second"]
    machine = api.create(machine)
    api.delete(machine)

    edit = {"metadata": {"finalizers": ["example.test/first"]}, "spec": {"providerID": None}}
    assert refusing_rules(api.patch, machine, edit) == ["imds-policy-tokens", "imds-policy-hops"]
    api.patch(machine, {"metadata": {"finalizers": None}})
