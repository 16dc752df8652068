"""Mistakes that a provider accepts at first, and that fail in a controller or at first boot."""

import copy

import pytest

from keelhook.webhooks.model.cluster import ObjectSet, WouldBlock
from tests.support.judging import findings, mutated, validate
from tests.webhooks.rules.examples import EXAMPLES
from tests.webhooks.rules.mistakes import (
    FAMILIES,
    IN_ANY_PLACE,
    MAC,
    MACHINES,
    METAL3_POOL,
    OTHER_POOL,
    VERSIONS,
    cluster,
    data_template,
    denied_mistakes,
    machine,
    network,
    pool_list,
    pool_places,
    remediation,
    selecting,
)
from tests.webhooks.rules.objects import IMAGE, capa, ip_pool, karpenter_class, manifest

POOLS = [ip_pool("nodes"), ip_pool("dns")]
LINKS = "spec.networkData.links"
LIMITS = "metal3-v1beta2-limits"
each_version = pytest.mark.parametrize("version", VERSIONS)


def said(obj, rule=None, **options):
    """The messages alone."""
    return [line.split(": ", 1)[1] for line in findings(obj, rule, **options)]


def blamed(obj, rule=None, **options):
    """`severity field` for each finding."""
    return [line.split(": ", 1)[0] for line in findings(obj, rule, **options)]


@pytest.mark.parametrize("mistake", [*denied_mistakes()], ids=str)
def test_a_mistake_is_denied_once_and_tolerated_where_it_is_old(mistake):
    rule, field, faulty, sound = mistake
    quiet = {"configuration": {"rules": {"metal3-pool-exists": "off", **IN_ANY_PLACE}}}

    assert blamed(mutated(faulty), **quiet) == blamed(faulty, rule) == [f"deny {field}"]
    assert findings(sound, **quiet) == []
    assert blamed(faulty, rule, old=sound) == [f"deny {field}"]
    assert blamed(faulty, old=faulty) == [f"warn {field}"]


@pytest.mark.parametrize(
    "rule", ["metal3-host-selector", "nutanix-endpoint-host", "identity-controller-name"]
)
def test_a_restore_excuses_only_the_write_that_brings_the_object(rule):
    restored, sound = (copy.deepcopy(EXAMPLES[rule][part]) for part in ("failing", "passing"))
    for obj in (restored, sound):
        obj["metadata"]["labels"] = {"velero.io/restore-name": "nightly"}

    def severities(**options):
        return {line.split()[0] for line in findings(restored, rule, **options)}

    assert severities() == {"warn"}
    assert severities(old=sound) == severities(stored=True) == {"deny"}
    # Its controllers, and the mover's last step, must still be able to write it.
    as_restored = copy.deepcopy(restored)
    del restored["metadata"]["labels"]
    assert severities(old=as_restored) == {"warn"}


@pytest.mark.parametrize(
    ("mac", "expected"),
    [
        ({"string": "52:54:00:AB:cd:ef"}, []),
        ({"string": "52-54-00-ab-cd-ef"}, ["warn .string"]),
        ({"fromAnnotation": {"object": "machine", "annotation": "mac"}}, []),
        (None, []),
        ({"string": "52:54:00:ab:cd:ef\n"}, ["deny .string"]),
        ({"string": ""}, ["deny "]),
        ({"fromAnnotation": {}}, ["deny "]),
        ({"string": "52:54:00:ab:cd:ef", **MAC}, ["warn .fromHostInterface"]),
    ],
)
def test_mac_addresses(mac, expected):
    lines = blamed(data_template(ethernets={"macAddress": mac}))

    assert [line.replace(f"{LINKS}.ethernets[0].macAddress", "") for line in lines] == expected


@each_version
@pytest.mark.parametrize("family", FAMILIES)
def test_every_reference_to_a_link_is_followed(version, family):
    obj = data_template(
        version,
        bonds={"bondLinks": ["nic0", "nic1"]},
        vlans={"vlanLink": "vlan7"},
        networks=network(family, link="eno1"),
    )

    fix = 'add that link, or use "nic0", "bond0" or "vlan7"'
    assert findings(obj, cluster=POOLS) == [
        f'warn {LINKS}.vlans[0].vlanLink: "vlan7" is this link itself; name another',
        f'warn {LINKS}.bonds[0].bondLinks[1]: no link has the id "nic1"; {fix}',
        f'warn spec.networkData.networks.{family}[0].link: no link has the id "eno1"; {fix}',
    ]
    assert findings(obj, cluster=POOLS, partial=True) == []


def test_two_types_of_link_with_one_id():
    assert findings(data_template(vlans={"id": "nic0"})) == [
        f'warn {LINKS}.vlans[0].id: "nic0" is already an id in ethernets; give each link its own'
    ]


@each_version
def test_a_pool_that_does_not_exist_warns_wherever_it_is_named(version):
    quiet = {"configuration": {"rules": IN_ANY_PLACE}}
    for field, obj in pool_places(version, "typo"):
        assert findings(obj, cluster=[*POOLS, ip_pool("typo", "core")], **quiet) == [
            f'warn {field}: there is no IPPool "typo" in "edge"; create it, or correct the name'
        ]
        assert findings(obj, cluster=[*POOLS, ip_pool("typo")], **quiet) == []


def test_all_pools_are_asked_for_before_the_first_is_awaited():
    asked = []

    class SlowCluster(ObjectSet):
        def prefetch(self, keys, *, fresh):
            asked.extend(key.name for key in keys)

        def get(self, *where, **options):
            raise WouldBlock

    obj = data_template(networks=network("ipv4"), services={"dnsFromIPPool": "dns"})

    with pytest.raises(WouldBlock):
        validate(obj, cluster=SlowCluster([], complete=True))
    assert asked == ["nodes", "dns"]


def test_pools_that_cannot_be_looked_up_are_not_checked():
    def referring(**kind):
        return data_template(networks=network("ipv4", fromPoolRef={"name": "a", **kind}))

    entries = [{"key": f"k{n}", "name": f"p{n}", **METAL3_POOL} for n in range(17)]
    many = data_template(meta_data={pool_list("v1beta2"): entries})

    assert said(referring(), cluster=ObjectSet([])) == [
        "not checked: not all of its pools were given"
    ]
    assert said(referring(apiGroup="ipam.test", kind="Pool"), cluster=[]) == [
        'not checked: Keelhook does not read "Pool.ipam.test"'
    ]
    assert said(referring(**OTHER_POOL), cluster=[ip_pool("a")]) == [
        'there is no InClusterIPPool "a" in "edge"; create it, or correct the name'
    ]
    assert said(many, cluster=[ip_pool(each["name"]) for each in entries]) == [
        "not checked: only the first 16 pools are looked up"
    ]


@each_version
def test_a_plain_name_beside_a_reference_is_never_used(version):
    reference = {"name": "nodes", **METAL3_POOL}
    networks = network("ipv6", fromPoolRef=reference, ipAddressFromIPPool="Not Used")

    assert findings(data_template(version, networks=networks), cluster=POOLS) == []


@pytest.mark.parametrize(
    ("version", "kind", "severity"),
    [
        ("v1beta2", OTHER_POOL, "deny"),
        ("v1beta2", METAL3_POOL, "deny"),
        ("v1beta1", METAL3_POOL, "deny"),
        pytest.param("v1beta1", OTHER_POOL, "warn", id="works up to CAPM3 1.12"),
    ],
)
def test_a_pool_in_meta_data_is_an_ip_pool(version, kind, severity):
    obj = data_template(
        version,
        meta_data={pool_list(version): [{"key": "ip", "name": "nodes", **kind}]},
        networks=network("ipv4", fromPoolRef={"name": "nodes", **OTHER_POOL}),
    )

    (line,) = findings(obj, configuration={"rules": {"metal3-pool-exists": "off"}})

    assert line.startswith(f"{severity} spec.networkData.networks.ipv4[0].fromPoolRef.name: ")
    assert f" at spec.metaData.{pool_list(version)}[0].name; " in line


@each_version
def test_another_kind_in_meta_data_alone_warns(version):
    entries = {pool_list(version): [{"key": "ip", "name": "nodes", **OTHER_POOL}]}

    assert blamed(data_template(version, meta_data=entries)) == [
        f"warn spec.metaData.{pool_list(version)}[0].kind"
    ]


@pytest.mark.parametrize(
    ("operator", "values", "expected"),
    [
        *((operator, ["a", ""], None) for operator in ("In", "NOTIN")),
        *((operator, ["a"], None) for operator in ("=", "==", "!=")),
        *((operator, [], None) for operator in ("Exists", "!")),
        *((operator, ["007"], None) for operator in ("Gt", "lt")),
        ("DoesNotExist", [], '"DoesNotExist" is not supported; use "!"'),
        ("in", [], '"in" needs values; list at least one'),
        ("exists", ["a"], '"exists" takes no values; make the list empty'),
        ("!=", [], '"!=" takes exactly one value, not 0; give one'),
        *(
            ("gt", [text], f'"{text}" is not a whole number of 0 or more; give one')
            for text in ("-1", "1.5", "9223372036854775808")
        ),
    ],
)
def test_operators(operator, values, expected):
    obj = machine(hostSelector=selecting("example.com/cores", operator, *values))

    assert said(obj) == ([expected] if expected else [])


@pytest.mark.parametrize("kind", MACHINES)
def test_the_failure_domain_that_a_controller_copies_only_warns(kind):
    verdict = validate(machine(kind, failureDomain="Rack 1"))

    assert verdict.allowed
    assert [finding.rule for finding in verdict.findings] == ["metal3-machine-domain"]


@pytest.mark.parametrize(
    ("host", "fix"),
    [
        *((host, None) for host in ("api.test", "192.0.2.1", "2001:db8::1", "TO_BE_PATCHED")),
        ("https://api.test", "leave out the scheme and any port or path"),
        ("192.0.2.1/24", 'leave out everything from the "/" on'),
        ("[2001:db8::1]", "write an IPv6 address without brackets or a port"),
        ("api.test:6443", "give the port in the field port"),
        ("api.test ", "write a DNS name or an IP address alone"),
    ],
)
def test_endpoint_hosts(host, fix):
    expected = [f'"{host}" is not a host; {fix}'] if fix else []
    spec = {"controlPlaneEndpoint": {"host": host, "port": 6443}}

    assert said(cluster(host=host)) == expected
    for kind in ("NutanixCluster", "NutanixClusterTemplate"):
        assert said(manifest(kind, spec, version="v1beta1"), "nutanix-endpoint-host") == expected


@each_version
@pytest.mark.parametrize("kind", MACHINES)
@pytest.mark.parametrize(
    ("image", "rule"),
    [
        ({"url": "HTTP://images.test/a"}, None),
        ({"url": "oci://registry.test/a", "checksum": ""}, None),
        ({"url": "images.test:6180/a"}, "metal3-image-scheme"),
        ({"url": "http:/images.test/a"}, "metal3-image-scheme"),
        ({"url": "/images/a"}, "metal3-image-scheme"),
        ({"url": "images.test/a"}, "metal3-image"),
        ({"checksum": "A" * 32}, None),
        ({"checksum": "a" * 128, "checksumType": "sha512"}, None),
        ({"checksum": "a" * 64, "checksumType": "md5"}, "metal3-checksum"),
        ({"checksum": "a" * 63}, "metal3-checksum"),
        ({"checksum": "sha256:" + "a" * 64}, "metal3-checksum"),
        ({"checksum": "images.test/a.sum"}, "metal3-checksum"),
    ],
)
def test_images(kind, version, image, rule):
    verdict = validate(machine(kind, version, image=IMAGE | image))

    assert [finding.rule for finding in verdict.findings] == ([rule] if rule else [])


def test_a_live_iso_needs_no_digest():
    assert findings(machine(image=IMAGE | {"checksum": "none", "diskFormat": "live-iso"})) == []


@pytest.mark.parametrize(
    ("timeout", "allowed"), [("0s", True), ("1ns", False), ("-1ms", False), ("99.9s", False)]
)
def test_timeouts_that_are_no_whole_number_of_seconds(timeout, allowed):
    assert validate(mutated(remediation("Metal3RemediationTemplate", timeout))).allowed is allowed


@pytest.mark.parametrize("name", ["default", "platform"])
def test_the_controller_identity_has_one_name(name):
    kind = "AWSClusterControllerIdentity"
    reference = {"kind": kind, "name": name}
    objects = {
        "spec.identityRef": manifest("AWSCluster", {"identityRef": reference}),
        "spec.template.spec.identityRef": manifest(
            "AWSClusterTemplate", {"identityRef": reference}
        ),
        "spec.sourceIdentityRef": manifest(
            "AWSClusterRoleIdentity", {"sourceIdentityRef": reference}, namespace=None
        ),
        "metadata": manifest(kind, {}, name=name, namespace=None),
    }

    for field, obj in objects.items():
        expected = [] if name == "default" else [f"deny {field}.name"]
        assert blamed(obj, "identity-controller-name") == expected


@pytest.mark.parametrize(
    "kind", ["AWSMachine", "AWSMachineTemplate", "AWSMachinePool", "AWSManagedMachinePool", None]
)
def test_an_endpoint_that_is_off_warns(kind):
    off = {"httpEndpoint": "disabled"}

    assert said(capa(kind, off) if kind else karpenter_class(off)) == [
        'with "disabled" a node gets neither its user data nor its role; use "enabled"'
    ]


def test_what_v1beta2_will_refuse_is_told_in_v1beta1s_names():
    obj = data_template(
        "v1beta1",
        meta_data={"prefixesFromIPPool": [{"key": "", "name": "nodes", **METAL3_POOL}]},
        ethernets={"mtu": 1200},
        bonds={"parameters": {"miimon": 100}},
    )

    assert sorted(findings(obj, cluster=POOLS)) == [
        "warn spec.metaData.prefixesFromIPPool[0].key: has 0 characters; v1beta2 needs at least 1",
        f"warn {LINKS}.bonds[0].parameters.miimon: "
        "v1beta2 takes only a mapping as a parameter's value, not 100",
        f"warn {LINKS}.ethernets[0].mtu: is 1200; v1beta2 needs at least 1280",
    ]
    assert findings(obj, old=obj) == []


def test_a_stored_v1beta2_object_may_never_have_met_its_schema():
    obj = data_template(ethernets={"mtu": 1200})

    assert blamed(obj, stored=True) == [f"warn {LINKS}.ethernets[0].mtu"]
    assert blamed(obj) == []


def test_a_limit_is_told_only_where_no_other_rule_tells_it():
    obj = remediation("Metal3Remediation", "30s")

    assert findings(obj, LIMITS) == []
    assert said(obj, configuration={"rules": {"metal3-remediation": "off"}}) == [
        "is 30; v1beta2 needs at least 100"
    ]


X = "${X}"
WITH_A_VARIABLE = [
    *(data_template(ethernets={"macAddress": mac}) for mac in (X, {"string": X})),
    data_template(ethernets={"macAddress": {"fromAnnotation": X}}),
    data_template(ethernets={"id": X}),
    data_template(bonds={"bondLinks": [X]}),
    data_template(services={"dnsFromIPPool": f"{X}-pool"}),
    data_template(
        networks=network("ipv4", fromPoolRef={"name": "nodes", "kind": X}),
        services={"dnsFromIPPool": "nodes"},
    ),
    *(cluster(version=version, host="${A:=b}", domain=X) for version in VERSIONS),
    *(machine(hostSelector=selecting(*words)) for words in ((X, "!"), ("a", X), ("a", "gt", X))),
    machine(hostSelector={"matchLabels": {X: X}}, failureDomain=X),
    machine(hostSelector={"matchExpressions": [X, {"key": "a", "operator": "in", "values": X}]}),
    machine(image={"url": "${HOST}:80/a", "checksum": X}),
]


@pytest.mark.parametrize("obj", WITH_A_VARIABLE)
def test_a_variable_is_no_mistake(obj):
    verdict = validate(obj, from_file=True, cluster=POOLS)

    assert {finding.severity for finding in verdict.findings} == {"not-checked"}


def test_a_patch_may_leave_out_what_a_mistake_lacks():
    patches = [
        data_template(ethernets={"macAddress": {}}, meta_data={"gatewaysFromPool": [{"key": "a"}]}),
        machine(hostSelector={"matchExpressions": [{"key": "a"}, {"key": "b", "operator": "in"}]}),
        data_template("v1beta1", bonds={"parameters": None}),
    ]

    assert [findings(patch, partial=True) for patch in patches] == [[], [], []]
