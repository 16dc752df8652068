"""What `convert` makes of each sort of patch. Helm runs the result."""

import random

import pytest

from keelhook.objects.paths import walk
from tests.tools.migrate.classes.building import (
    API_SERVER,
    ARGS,
    CONFIG,
    ON_CONTROL_PLANE,
    SPEC,
    add,
    api_server,
    cluster_class,
    patch,
    with_patches_as_text,
)
from tests.tools.migrate.classes.cases import CLUSTERS, CONVERTED, FILE, TIMEOUT, TWO_ARGS, A, B, C
from tests.tools.migrate.classes.law import assert_law, convert_all
from tests.tools.migrate.classes.topology import the_class
from tests.tools.migrate.converting import block, both_sides, values


@pytest.mark.parametrize("case", CONVERTED)
def test_patching_and_converting_commute(helm, case):
    after, reports = convert_all(CONVERTED[case])

    assert [each for each in reports if ": warning: " not in each] == []
    assert "/v1beta1" not in after
    assert_law(helm, CONVERTED[case], after, CLUSTERS)
    assert convert_all(after) == (after, [])


def random_operation(rng):
    name, text = rng.choice("acegmz"), str(rng.randrange(9))
    return rng.choice(
        [
            *[add(f"{ARGS}/{name}", text)] * 3,
            *[add(f"{ARGS}/{name}", variable="level")] * 2,
            add(ARGS, dict.fromkeys(rng.sample("acegmz", rng.randrange(3)), text)),
            add(API_SERVER, {"extraArgs": {}, "certSANs": [text] * rng.randrange(2)}),
            add(f"{API_SERVER}/certSANs/-", text),
            add(f"{CONFIG}/files/{rng.choice('0-')}", FILE | {"content": text}),
            add(f"{CONFIG}/files", []),
            add(TIMEOUT, f"{text}m"),
            add(f"{CONFIG}/clusterConfiguration/dns/imageTag", f"v{text}"),
        ]
    )


def test_random_classes_commute_unless_they_are_left_to_a_person(helm):
    rng, pinned, count = random.Random(15), 0, 40
    for _ in range(count):
        patches = [
            patch(*(random_operation(rng) for _ in range(rng.randint(1, 3))), when=when)
            for when in rng.choices([None, A, B, C], k=4)
        ]
        arguments = dict.fromkeys(rng.sample("acegmz", rng.randrange(3)), "x")
        template = api_server(extraArgs=arguments, certSANs=[])
        template["kubeadmConfigSpec"] |= {"files": [], "verbosity": 1}
        before = cluster_class(*patches, control_plane=template)

        after, _ = convert_all(before)

        if "/v1beta1" in after:
            pinned += 1
        else:
            assert_law(helm, before, after, CLUSTERS)
    assert pinned < count / 2


def test_going_down_turns_items_into_entries(helm):
    before = cluster_class(
        patch(add(f"{ARGS}/a", "x"), add(f"{ARGS}/z", variable="level"), when=A),
        patch(add(f"{SPEC}/machineTemplate/nodeDrainTimeout", "5m"), when=B),
        control_plane=TWO_ARGS["control_plane"] | {"machineTemplate": {}},
    )

    lowered, _ = convert_all(convert_all(before)[0], "v1beta1")

    assert "/v1beta2" not in lowered
    assert_law(helm, before, lowered, CLUSTERS)


@pytest.mark.parametrize(
    ("network", "family"),
    [
        ({}, "IPv4"),
        ({"pods": ["10.0.0.0/16"], "services": ["10.1.0.0/16"]}, "IPv4"),
        ({"services": ["fd00::/108"]}, "IPv6"),
        ({"pods": ["fd00::/48", "10.0.0.0/16"], "services": ["10.1.0.0/16"]}, "DualStack"),
    ],
)
def test_the_ip_family_is_worked_out_from_the_cidr_blocks(helm, network, family):
    name = "builtin.cluster.network.ipFamily"
    after, reports = convert_all(
        cluster_class(
            patch(
                add(f"{CONFIG}/format", variable=name),
                add(
                    f"{CONFIG}/format", template=f"{{{{ with 1 }}}}{{{{ $.{name} }}}}{{{{ end }}}}"
                ),
                when=f'{{{{ eq .{name} "IPv6" }}}}',
            )
        )
    )
    texts = [text for path, text in walk(values(after)[0]) if str(text).startswith("{{")]
    variables = {"builtin": {"cluster": {"network": network}}}

    printed = helm.settle([lambda text=text: helm.render(text, variables) for text in texts])

    assert (printed, reports) == ([family == "IPv6", family, family], [])


def test_comments_stay_with_their_operations_when_others_come_and_go():
    before, after = both_sides(
        f"""
          # Only when asked.
          - name: files
            enabledIf: '{{{{ if .a }}}}true{{{{ end }}}}'
            definitions:
            - selector:
        <       apiVersion: controlplane.cluster.x-k8s.io/v1beta1
        >       apiVersion: controlplane.cluster.x-k8s.io/v1beta2
                kind: KubeadmControlPlaneTemplate
                matchResources: {{controlPlane: true}}
              jsonPatches:
        <     - {{op: add, path: {CONFIG}/users, value: []}}
        >     - op: add
        >       path: {CONFIG}/files
        >       value: []
              # The greeting.
              - op: add  # last
                path: {CONFIG}/files/-
                value: {{path: "${{MOTD}}"}}
              # Louder.
              - op: add
        <       path: {ARGS}/v  # see the runbook
        >       path: {ARGS}/-  # see the runbook
                valueFrom:
        <         variable: level
        >         template: |
        >           name: v
        >           value: {{{{ quote .level }}}}
        """
    )

    text, _ = convert_all(with_patches_as_text(before, **TWO_ARGS))

    assert block(after, 2) in text


def test_a_copied_variable_stays_a_string():
    before = cluster_class(patch(add(f"{ARGS}/g", "x")), **TWO_ARGS).replace("'1'", '"${LEVEL}"')

    after, [warning] = convert_all(before)

    [operation] = the_class(values(after))["spec"]["patches"][0]["definitions"][0]["jsonPatches"]
    assert 'value: "${LEVEL}"\n' in operation["valueFrom"]["template"]
    assert warning.endswith("when you change its other arguments elsewhere, change them here too")


@pytest.mark.parametrize(
    "spelled",
    [
        "|\n          {{ .wait }}",
        "|-\n          {{ .wait }}",
        ">\n          {{ .wait }}",
        ">-  # why\n          {{ .wait }}",
        "'{{ .wait }}'",
        '"{{ .wait }}\\n"',
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_template_may_be_any_style_of_scalar(helm, spelled, newline):
    operations = "".join(
        f"    - op: add\n      path: {path}\n      valueFrom:\n        template: {spelled}\n"
        for path in (TIMEOUT, f"{ARGS}/a", f"{ARGS}/g")
    )
    head = f"- name: a\n  definitions:\n  - selector: {ON_CONTROL_PLANE}\n    jsonPatches:\n"
    before = with_patches_as_text(head + operations, **TWO_ARGS).replace("\n", newline)

    after, _ = convert_all(before)

    assert "/v1beta1" not in after
    assert after.count("# why") == before.count("# why")
    assert_law(helm, before, after, CLUSTERS[:1])
