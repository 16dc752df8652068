"""Two sets of manifests, in any versions."""

import pytest

from keelhook.objects.differences import differences
from tests.tools.migrate.converting import converted, values

OLD = """
apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: KubeadmConfig
metadata: {name: a, namespace: edge}
spec: {files: [], clusterConfiguration: {apiServer: {extraArgs: {v: "2", audit: all}}}}
"""
NEW = """
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfig
metadata: {namespace: edge, name: a, labels: null}
spec: {clusterConfiguration: {apiServer: {extraArgs: [%s]}}}
"""
AUDIT, VERBOSE = "{name: audit, value: all}", "{name: v, value: '2'}"
ARGUMENTS = 'KubeadmConfig "edge/a": spec.clusterConfiguration.apiServer.extraArgs'


def lines(old, new):
    return [str(each) for each in differences(*(values(converted(it)[0]) for it in (old, new)))]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        pytest.param(f"{AUDIT}, {VERBOSE}", [], id="the same"),
        pytest.param(
            AUDIT,
            [
                f'{ARGUMENTS} was [{{"name": "audit", "value": "all"}}, {{"name": "v", "value": '
                '"2"}], and is [{"name": "audit", "value": "all"}]'
            ],
            id="an item dropped",
        ),
        pytest.param(
            f"{AUDIT}, {{name: v, value: 2}}",
            [f'{ARGUMENTS}[1].value was "2", and is 2'],
            id="another type",
        ),
    ],
)
def test_versions_are_compared_in_the_newest(arguments, expected):
    assert lines(OLD, NEW % arguments) == expected


def test_the_order_of_a_list_counts():
    [line] = lines(OLD, NEW % f"{VERBOSE}, {AUDIT}")

    assert line.startswith(f'{ARGUMENTS} was [{{"name": "audit"')


def test_long_values_are_shown_where_they_part():
    old, new = (f"{{apiVersion: v1, kind: A, text: {'x' * 900}{end}}}" for end in ("old", "new"))

    assert lines(old, new) == [f'A "": text was ...{"x" * 40}old", and is ...{"x" * 40}new"']


def test_an_object_on_one_side_only_is_named_even_if_it_has_a_namesake():
    assert lines(f"{OLD}---{OLD}", f"{OLD}---{OLD.replace('name: a', 'name: b')}") == [
        'KubeadmConfig "edge/a" is gone',
        'KubeadmConfig "edge/b" is added',
    ]


def test_an_edit_of_one_namesake_is_one_difference():
    old, new = (
        "\n---\n".join(f"{{apiVersion: v1, kind: A, size: {size}}}" for size in sizes)
        for sizes in ((1, 2, 3), (4, 2, 3))
    )

    assert lines(old, new) == ['A "": size was 1, and is 4']


def test_a_reference_means_the_same_in_either_version():
    scaler = (
        "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, spec: {scaleTargetRef: "
        "{apiVersion: cluster.x-k8s.io/%s, kind: MachineDeployment, name: a}}}"
    )

    assert lines(scaler % "v1beta1", scaler % "v1beta2") == []


def test_a_secrets_values_are_compared_and_never_kept():
    secret = "{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {key: %s}}"

    found = differences(
        values(f"{secret % ('a', 'hush')}\n---\n{secret % ('b', 'hush')}"),
        values(secret % ("a", "hushed")),
    )

    assert [*map(str, found)] == [
        'Secret "a": stringData.key was "<hidden>", and is "<hidden>"',
        'Secret "b" is gone',
    ]
    assert "hush" not in repr(found)
