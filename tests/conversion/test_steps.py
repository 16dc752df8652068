"""Each difference between the versions, by example."""

import pytest

from keelhook.conversion import V1BETA1, V1BETA2, Kept, convert
from keelhook.objects import durations
from tests.conversion.objects import (
    across,
    body,
    exactly,
    foreign_fields,
    make,
    mapping,
    notes_of,
    rename_path,
)


def case(name, kind, source, expected, lost=()):
    return pytest.param(kind, source, expected, list(lost), id=name)


def spec(**fields):
    return {"spec": fields}


def status(**fields):
    return {"status": fields}


def strategy(**fields):
    return spec(strategy=fields)


def bond(**fields):
    return spec(networkData={"links": {"bonds": [{"id": "b", **fields}]}})


def indexes(*pairs):
    return status(indexes=[{"name": name, "index": index} for name, index in pairs])


GOING_UP = [
    case(
        "renamed",
        "Machine",
        spec(image={"format": "raw"}),
        spec(image={"diskFormat": "raw"}),
    ),
    case("unknown field", "Machine", spec(future=[1]), spec(future=[1])),
    case("empty string", "Machine", spec(providerID=""), spec()),
    case("blank image", "Machine", spec(image={"url": "", "checksum": ""}), spec()),
    case("removed", "Machine", status(phase="Running"), status(), ["status.phase"]),
    case(
        "both sorts of condition",
        "Machine",
        status(conditions=["old"], v1beta2={"conditions": ["new"]}),
        status(conditions=["new"], deprecated={"v1beta1": {"conditions": ["old"]}}),
    ),
    case(
        "reference details",
        "Machine",
        spec(dataTemplate={"name": "a", "namespace": "", "uid": "u"}),
        spec(dataTemplate={"name": "a"}),
        ["spec.dataTemplate.uid"],
    ),
    case("old flag", "Cluster", spec(noCloudProvider=False), spec(cloudProviderEnabled=True)),
    case(
        "flags that contradict",
        "Cluster",
        spec(noCloudProvider=True, cloudProviderEnabled=True),
        spec(cloudProviderEnabled=True),
        ["spec.noCloudProvider"],
    ),
    case("blank endpoint", "Cluster", spec(controlPlaneEndpoint={"host": "", "port": 0}), spec()),
    case(
        "map",
        "Cluster",
        spec(failureDomains={"b": {"controlPlane": False}, "a": {}}),
        spec(failureDomains=[{"name": "a"}, {"name": "b"}]),
    ),
    case("beyond 32 bits", "Data", spec(index=2**32 + 5), spec(), ["spec.index"]),
    case("omitted index", "Data", spec(), spec(index=0)),
    case("omitted flag", "Data", status(), status(ready=False)),
    case("written zero", "Data", spec(index=0), spec(index=0)),
    case(
        "omitted flag in a list",
        "DataTemplate",
        spec(metaData={"fromHostInterfaces": [{"key": "a"}]}),
        spec(metaData={"fromHostInterfaces": [{"key": "a", "fromBootMAC": False}]}),
    ),
    case("too small is left to admission", "DataTemplate", bond(mtu=9), bond(mtu=9)),
    case("repeats in a set", "DataTemplate", bond(bondLinks=[*"aba"]), bond(bondLinks=[*"ab"])),
    case(
        "an index beyond 32 bits",
        "DataTemplate",
        status(indexes={"a": 1, "b": 0, "c": 2**31}),
        indexes(("b", 0), ("a", 1)),
        ["status.indexes"],
    ),
    case("duration", "Remediation", strategy(timeout="1h30m"), strategy(timeoutSeconds=5400)),
    case("zero duration", "Remediation", strategy(timeout="0s"), strategy()),
    *(
        case(timeout, "Remediation", strategy(timeout=timeout), new, ["spec.strategy.timeout"])
        for timeout, new in [
            ("100.5s", strategy(timeoutSeconds=100)),
            ("soon", strategy()),
            ("999999h", strategy()),
        ]
    ),
]

GOING_DOWN = [
    case(
        "added",
        "MachineTemplate",
        spec(
            failureDomainDataTemplates=[mapping("b"), mapping("a")],
            template={"metadata": {"labels": {"a.b/c": ""}, "annotations": {}}},
        ),
        spec(template={}),
        ["spec.failureDomainDataTemplates", "spec.template.metadata"],
    ),
    case("added but empty", "MachineTemplate", spec(failureDomainDataTemplates=[]), spec()),
    case("empty wrapper", "Machine", status(deprecated={"v1beta1": {}}), status()),
    case(
        "explicit false",
        "Machine",
        status(initialization={"provisioned": False}),
        status(ready=False),
    ),
    case(
        "filler",
        "Cluster",
        spec(controlPlaneEndpoint={"host": "h"}),
        spec(controlPlaneEndpoint={"host": "h", "port": 0}),
    ),
    case("no flag", "Data", status(), status()),
    case("filler or empty", "Data", spec(claim={}), spec(claim={}, template={})),
    case(
        "order",
        "Cluster",
        spec(failureDomains=[{"name": "b"}, {"name": "a"}]),
        spec(failureDomains={"a": {}, "b": {}}),
    ),
    case("no value", "DataTemplate", bond(parameters=[{"name": "a"}]), bond(parameters={"a": {}})),
    case(
        "a name with two indexes",
        "DataTemplate",
        indexes(("a", 2), ("b", 0), ("a", 1)),
        status(indexes={"a": 1, "b": 0}),
        ["status.indexes"],
    ),
    case("duration", "Remediation", strategy(timeoutSeconds=3600), strategy(timeout="1h0m0s")),
]


def check(source, target, expected, lost):
    result = convert(source, target)

    assert exactly(body(result.object)) == exactly(expected)
    assert [".".join(kept.path) for kept in result.kept if kept.lost] == lost
    assert exactly(body(across(result.object))) == exactly(body(source))


@pytest.mark.parametrize(("kind", "source", "expected", "lost"), GOING_UP)
def test_going_up(kind, source, expected, lost):
    check(make(kind, "v1beta1", **source), V1BETA2, expected, lost)


@pytest.mark.parametrize(("kind", "source", "expected", "lost"), GOING_DOWN)
def test_going_down(kind, source, expected, lost):
    check(make(kind, "v1beta2", **source), V1BETA1, expected, lost)


@pytest.mark.parametrize(
    ("kind", "version", "source", "edit", "expected"),
    [
        pytest.param(
            "Remediation",
            "v1beta1",
            strategy(timeout="300s"),
            strategy(timeoutSeconds=301),
            strategy(timeout="5m1s"),
            id="a spelling",
        ),
        pytest.param(
            "Data", "v1beta1", status(), status(ready=True), status(ready=True), id="a zero"
        ),
        pytest.param(
            "DataClaim",
            "v1beta1",
            spec(template={"name": "a", "uid": "u"}),
            spec(template={"name": "a", "namespace": "b"}),
            spec(template={"name": "a", "namespace": "b"}),
            id="a uid",
        ),
        pytest.param(
            "Cluster",
            "v1beta1",
            spec(noCloudProvider=False),
            spec(cloudProviderEnabled=False),
            spec(cloudProviderEnabled=False, noCloudProvider=True),
            id="a flag",
        ),
        pytest.param(
            "Cluster",
            "v1beta2",
            spec(failureDomains=[{"name": name} for name in "dcb"]),
            spec(failureDomains={name: {} for name in "abd"}),
            spec(failureDomains=[{"name": name} for name in "dba"]),
            id="an order",
        ),
        pytest.param(
            "DataTemplate",
            "v1beta2",
            indexes(("a", 0), ("a", 1)),
            status(indexes={"a": 1, "b": 0}),
            indexes(("b", 0), ("a", 1)),
            id="a hidden index that another name has taken",
        ),
        pytest.param(
            "DataTemplate",
            "v1beta1",
            spec(metaData={"indexes": [{"key": "a", "prefix": ""}, {"key": "b"}]}),
            spec(metaData={"indexes": [{"key": "b"}, {"key": "a"}]}),
            spec(metaData={"indexes": [{"key": "b"}, {"key": "a", "prefix": ""}]}),
            id="a note follows its item",
        ),
    ],
)
def test_an_edit_wins(kind, version, source, edit, expected):
    there = across(make(kind, version, **source))
    assert notes_of(there)

    assert body(across(there | edit)) == expected


def test_kept_paths_are_those_of_the_source():
    pools = [{"key": "a", "name": "p", "apiGroup": "g", "kind": ""}]
    there = across(
        make("DataTemplate", "v1beta1", spec={"metaData": {"gatewaysFromIPPool": pools}})
    )
    there["spec"]["metaData"]["gatewaysFromPool"][0]["kind"] = "IPPool"

    assert convert(there, V1BETA1).kept == [
        Kept(("spec", "metaData", "gatewaysFromPool", 0, "kind"), lost=False)
    ]


@pytest.mark.parametrize("source", [V1BETA1, V1BETA2])
@pytest.mark.parametrize("target", [V1BETA1, V1BETA2])
def test_a_part_of_an_object_gets_the_metadata_that_the_api_server_demands(source, target):
    part = {"apiVersion": source, "kind": "Metal3Cluster"}

    assert convert(part, target).object == part | {"apiVersion": target, "metadata": {}}


def test_an_object_in_the_target_version_comes_back_as_it_is():
    obj = across(make("Machine", "v1beta1", **status(phase="Running")))

    assert convert(obj, V1BETA2).object is obj


@pytest.mark.parametrize(
    ("change", "target", "named"),
    [
        ({"kind": "Pod"}, V1BETA2, "kind 'Pod'"),
        ({"kind": []}, V1BETA2, "kind []"),
        ({"apiVersion": {}}, V1BETA2, "apiVersion {}"),
        ({}, "v1beta3", "apiVersion 'v1beta3'"),
    ],
)
def test_what_is_not_ours_is_named(change, target, named):
    with pytest.raises(ValueError, match="cannot convert") as raised:
        convert(make("Data", "v1beta1") | change, target)

    assert str(raised.value).partition(";")[0] == f"cannot convert {named}"


def path(dotted):
    return tuple(int(part) if part.isdigit() else part for part in dotted.split("."))


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        (
            "MachineTemplate",
            "spec.template.spec.image.format",
            "spec.template.spec.image.diskFormat",
        ),
        ("Machine", "status.conditions.0", "status.deprecated.v1beta1.conditions.0"),
        ("Machine", "status.v1beta2.conditions.0", "status.conditions.0"),
        ("DataTemplate", "spec.metaData.prefixesFromIPPool.2", "spec.metaData.prefixesFromPool.2"),
        ("Remediation", "spec.strategy.timeout", "spec.strategy.timeoutSeconds"),
        ("Cluster", "spec.cloudProviderEnabled", "spec.cloudProviderEnabled"),
        ("Machine", "status.phase", "status.phase"),
    ],
)
def test_paths_are_renamed_both_ways(kind, old, new):
    assert rename_path(f"Metal3{kind}", path(old), V1BETA2) == path(new)
    assert rename_path(f"Metal3{kind}", path(new), V1BETA1) == path(old)


@pytest.mark.parametrize(
    ("kind", "version", "fields", "found", "replacement"),
    [
        (
            "Machine",
            "v1beta2",
            spec(image={"format": "raw"}),
            "spec.image.format",
            "spec.image.diskFormat",
        ),
        (
            "Machine",
            "v1beta1",
            spec(image={"diskFormat": "raw"}),
            "spec.image.diskFormat",
            "spec.image.format",
        ),
        ("Machine", "v1beta2", status(phase="", conditions=[]), "status.phase", None),
        ("Machine", "v1beta1", status(failureDomain="a"), "status.failureDomain", None),
        ("Data", "v1beta2", spec(claim={"uid": "u"}), "spec.claim.uid", None),
        (
            "Cluster",
            "v1beta2",
            spec(noCloudProvider=False),
            "spec.noCloudProvider",
            "spec.cloudProviderEnabled",
        ),
    ],
)
def test_fields_of_the_other_version_are_found(kind, version, fields, found, replacement):
    assert list(foreign_fields(make(kind, version, **fields))) == [
        (path(found), replacement and path(replacement))
    ]


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        *{"0": 0, "+5m": 300, "-1.5h": -5400, ".5m1.s": 31, "1h1h": 7200, "2000ms": 2}.items(),
        *dict.fromkeys(["", "300", "1d", "5 m", "s", ".s", "1s\n", "9" * 5000 + "s"]).items(),
    ],
    ids=lambda value: repr(value)[:12],
)
def test_durations_are_read_as_go_reads_them(text, seconds):
    assert durations.parse(text) == seconds
