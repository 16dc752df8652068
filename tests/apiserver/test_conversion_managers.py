"""Several managers share an object and switch versions: no write fails, and nothing is lost."""

import copy
import os
import random
from dataclasses import dataclass

import pytest

from keelhook.objects.paths import put, read, split, take
from tests.apiserver.conversion_samples import machine_spec
from tests.conversion.objects import across, exactly, make, mapping, without_notes
from tests.support.api import Refused
from tests.support.stage import upstream_crds

OLD, NEW = "v1beta1", "v1beta2"
ENDPOINT = {"controlPlaneEndpoint": {"host": "192.0.2.10", "port": 6443}}
#: KEELHOOK_TEST_SEEDS=100 searches further than the suite has time for.
SEEDS = range(int(os.environ.get("KEELHOOK_TEST_SEEDS", "2")))
WRITES = 30
#: Appliers that share a map conflict over its keys while one of them is in v1beta1.
SHARED_KEYS = "note1.v1beta2.spec.template.metadata.labels"
#: The API server's own refusal of an apply that empties a block which another manager made.
EMPTIED = 'must be of type object: "null"'


@pytest.fixture(scope="module", autouse=True)
def keelhook(stage):
    stage.install_crds(upstream_crds("metal3", "baremetal-operator"))
    stage.start_keelhook()


def test_an_applier_moves_to_v1beta2_after_the_controller_wrote_status(api, namespace):
    cluster = make("Cluster", OLD, namespace=namespace, spec=ENDPOINT | {"noCloudProvider": True})
    cluster["metadata"]["labels"] = {"team": "shop"}
    status = {"initialization": {"provisioned": True}}
    api.apply(cluster, "gitops")
    api.patch(cluster, {"status": status}, version=NEW, subresource="status", fieldManager="capm3")

    after = api.apply(without_notes(across(cluster)), "gitops")

    assert after["metadata"]["labels"] == {"team": "shop"}
    assert after["spec"] == ENDPOINT | {"cloudProviderEnabled": False}
    assert after["status"] == status


def test_an_applier_that_held_nothing_else_in_v1beta1_can_still_remove_its_field(api, namespace):
    old, new = (make("MachineTemplate", version, namespace=namespace) for version in (OLD, NEW))
    api.apply(new | {"spec": {"template": {"spec": machine_spec()}}}, "gitops")
    api.apply(new | {"spec": {"template": {"metadata": {"labels": {"team": "shop"}}}}}, "team")
    labelled = old | {"metadata": old["metadata"] | {"labels": {"team": "shop"}}}
    api.apply(labelled, "team")
    api.apply(old, "team")
    assert api.get(new)["spec"]["template"]["metadata"] == {"labels": {"team": "shop"}}

    assert "metadata" not in api.apply(new, "team")["spec"]["template"]


@pytest.mark.parametrize("force", [False, True])
def test_appliers_that_share_a_list_each_keep_their_own_entries_in_v1beta1(api, namespace, force):
    old, new = (make("MachineTemplate", version, namespace=namespace) for version in (OLD, NEW))
    old["metadata"]["labels"] = {"team": "shop"}

    def apply(domains, manager):
        spec = {"template": {"spec": machine_spec()}}
        spec["failureDomainDataTemplates"] = [mapping(domain) for domain in domains]
        stored = api.apply(new | {"spec": spec}, manager, force=force)["spec"]
        return sorted(entry["failureDomain"] for entry in stored["failureDomainDataTemplates"])

    apply("ab", "east")
    apply("x", "west")
    api.apply(old, "east")

    if force:
        assert apply("y", "west") == ["a", "b", "y"]
        assert apply("a", "east") == ["a", "y"]
    else:
        with pytest.raises(Refused, match='conflict with "east"'):
            apply("y", "west")
        assert apply("a", "east") == ["a", "x"]
    assert apply("y", "west") == ["a", "y"]


def test_an_apply_that_empties_anothers_block_is_refused_with_no_conversion_at_all(api, namespace):
    new = make("MachineTemplate", NEW, namespace=namespace)
    api.apply(new | {"spec": {"template": {"spec": machine_spec()}}}, "gitops")

    def metadata(**maps):
        return {"spec": {"template": {"metadata": maps}}}

    api.patch(new, metadata(annotations={"note": "a"}), fieldManager="editor")
    api.apply(new | metadata(labels={"team": "shop"}), "team")
    api.patch(new, metadata(annotations=None), fieldManager="editor")

    with pytest.raises(Refused, match=EMPTIED):
        api.apply(new, "team")


@dataclass(frozen=True, eq=False)
class Setting:
    """A field, spelled by hand for each version that has it, so that no converter is the oracle."""

    paths: dict
    #: Each is the same value by version.
    values: list

    def write(self, obj, version, value):
        if value is None:
            take(obj, self.paths[version])
        else:
            put(obj, self.paths[version], copy.deepcopy(value[version]))


def setting(old, new, *values):
    """A value that the versions spell differently is a pair."""
    paths = {version: split(path) for version, path in ((OLD, old), (NEW, new)) if path}
    pairs = (value if isinstance(value, tuple) else (value, value) for value in values)
    return Setting(paths, [dict(zip((OLD, NEW), pair, strict=True)) for pair in pairs])


def shared(path, *values):
    return setting(path, path, *values)


def domains(*names):
    flags = {"controlPlane": True}
    return dict.fromkeys(names, flags), [{"name": name, **flags} for name in names]


def conditions(*types):
    details = {"status": "True", "reason": "Done", "message": "done"}
    return [{"type": it, "lastTransitionTime": "2026-01-01T00:00:00Z", **details} for it in types]


def machine_settings(at):
    return [
        setting(f"{at}.image.format", f"{at}.image.diskFormat", "raw", "qcow2"),
        shared(f"{at}.hostSelector.matchLabels.rack", "a", "b"),
    ]


PROVISIONING = {
    "controller": [
        setting("status.ready", "status.initialization.provisioned", True, False),
        setting(
            "status.v1beta2.conditions", "status.conditions", conditions("A"), conditions("A", "B")
        ),
    ],
    "reporter": [
        setting("status.failureMessage", "status.deprecated.v1beta1.failureMessage", "x", "y")
    ],
}
#: For each kind: the spec that "gitops" always applies, and what each manager may set beside it.
KINDS = {
    "Cluster": (
        ENDPOINT,
        {
            "gitops": [
                shared("spec.failureDomains", domains("a"), domains("a", "b"), domains("c"))
            ],
            **PROVISIONING,
        },
    ),
    "Machine": (
        machine_spec(),
        {
            "gitops": machine_settings("spec"),
            "editor": [shared("spec.providerID", "metal3://a", "metal3://b")],
            "controller": [
                *PROVISIONING["controller"],
                setting(None, "status.failureDomain", "a", "b"),
            ],
            "reporter": [
                *PROVISIONING["reporter"],
                setting("status.phase", None, "Pending", "Running"),
            ],
        },
    ),
    "MachineTemplate": (
        {"template": {"spec": machine_spec()}},
        {
            "gitops": [
                *machine_settings("spec.template.spec"),
                setting(None, "spec.template.metadata.labels.site", "a", "b"),
                setting(
                    None,
                    "spec.failureDomainDataTemplates",
                    [mapping("a")],
                    [mapping("a", "other"), mapping("b")],
                ),
            ],
            "team": [setting(None, "spec.template.metadata.labels.team", "a", "b")],
            "editor": [setting(None, "spec.template.metadata.annotations.note", "a", "b")],
        },
    ),
    "Remediation": (
        {"strategy": {"type": "Reboot", "retryLimit": 1}},
        {
            "controller": [shared("status.phase", "Running", "Waiting")],
            "reporter": [shared("status.retryCount", 1, 2)],
        },
    ),
}


class SharedObject:
    """One stored object, and what its managers have a right to expect of it."""

    def __init__(self, api, namespace, kind, seed):
        self.api, self.namespace, self.kind = api, namespace, kind
        self.random = random.Random(f"{kind} {seed}")
        self.spec, settings = KINDS[kind]
        self.settings = {
            manager: [shared(f"metadata.labels.{manager}", "a", "b"), *settings.get(manager, ())]
            for manager in ("gitops", "team", "editor")
        } | {manager: settings[manager] for manager in PROVISIONING if manager in settings}
        self.expected = {each: None for owned in self.settings.values() for each in owned}

    def write_as(self, manager):
        version = self.random.choice([OLD, NEW])
        values = {
            each: self.random.choice([*each.values, None])
            for each in self.settings[manager]
            if version in each.paths
        }
        updates = [self.patch, self.replace, self.replace_without_notes]
        write = self.random.choice(updates) if manager in ("editor", "reporter") else self.apply
        subresource = "status" if manager in PROVISIONING else None
        shown = {".".join(each.paths[version]): it and it[version] for each, it in values.items()}
        print(manager, write.__name__, version, shown)  # Shown when the test fails.
        try:
            write(manager, version, values, subresource)
        except Refused as refused:
            is_conflict = refused.code == 409 and refused.message.endswith(SHARED_KEYS)
            if not is_conflict and not (refused.code == 422 and EMPTIED in refused.message):
                raise
        else:
            self.expected |= values

    def apply(self, manager, version, values, subresource):
        obj = self.named(version)
        if manager == "gitops":
            obj["spec"] = copy.deepcopy(self.spec)
        for each, value in values.items():
            each.write(obj, version, value)
        self.api.apply(obj, manager, subresource=subresource)

    def patch(self, manager, version, values, subresource):
        patch = {}
        for each, value in values.items():
            put(patch, each.paths[version], value and value[version])
        self.api.patch(self.named(version), patch, subresource=subresource, fieldManager=manager)

    def replace(self, manager, version, values, subresource, passed_on=lambda obj: obj):
        obj = passed_on(self.api.get(self.named(version)))
        for each, value in values.items():
            each.write(obj, version, value)
        self.api.replace(obj, subresource=subresource, fieldManager=manager)

    def replace_without_notes(self, manager, version, values, subresource):
        self.replace(
            manager, version, values, subresource, without_notes if version == OLD else dict
        )

    def named(self, version):
        return make(self.kind, version, namespace=self.namespace)

    def check(self):
        for version in (NEW, OLD):
            obj = self.api.get(self.named(version))
            wanted = {
                each.paths[version]: value and value[version]
                for each, value in self.expected.items()
                if version in each.paths
            }
            assert {path: read(obj, path) for path in wanted} == wanted
            assert_contains(obj["spec"], self.spec)
        owners = {entry["manager"] for entry in obj["metadata"]["managedFields"]}
        assert "gitops" in owners
        assert owners <= self.settings.keys()


def assert_contains(found, wanted):
    if not isinstance(wanted, dict):
        assert exactly(found) == exactly(wanted)
        return
    for name, value in wanted.items():
        assert_contains(found[name], value)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", KINDS)
def test_managers_write_in_any_order_and_version(api, namespace, kind, seed):
    obj = SharedObject(api, namespace, kind, seed)
    obj.write_as("gitops")

    for _ in range(WRITES):
        obj.write_as(obj.random.choice(list(obj.settings)))
        obj.check()
