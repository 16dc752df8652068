from functools import partial

import pytest

from keelhook.webhooks.model.settings import Settings
from tests.tools.check.checking import (
    BORROWING,
    DATA_TEMPLATE,
    HOST,
    MAPPED,
    OLD_TEMPLATE,
    TEMPLATE,
    brief,
    messages,
    report_on,
)

SPEC = "spec.template.spec"
DEPRECATED = "1:1 audit deprecated-version apiVersion"
NO_IMAGE_URL = TEMPLATE.replace("        url: https://images.example.com/node.qcow2\n", "")


@pytest.fixture
def check(tmp_path):
    return partial(report_on, tmp_path)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param(TEMPLATE, [], id="clean"),
        pytest.param(OLD_TEMPLATE, [DEPRECATED], id="clean v1beta1"),
        pytest.param(
            f"{HOST}---\n{BORROWING}",
            [f"23:9 deny metal3-data-template-namespace {SPEC}.dataTemplate.namespace"],
            id="second document",
        ),
        pytest.param(
            OLD_TEMPLATE.replace("format: qcow2", "format: zip"),
            [DEPRECATED, f"12:9 deny metal3-machine-values {SPEC}.image.format"],
            id="v1beta1 in its own field names",
        ),
        pytest.param(
            OLD_TEMPLATE.replace("v1beta1", "v1beta2"),
            [f"12:9 deny foreign-field {SPEC}.image.format"],
            id="only apiVersion raised",
        ),
        pytest.param(
            "apiVersion: karpenter.hypershift.openshift.io/v1\nkind: OpenshiftEC2NodeClass\n"
            "spec:\n  metadataOptions:\n    httpTokens: Required\n    httpEndpoint: Enabled\n",
            ["6:5 deny imds-keys spec.metadataOptions.httpEndpoint"],
            id="obsolete IMDS key",
        ),
        pytest.param(
            f"{TEMPLATE}        name: other\n",
            [f"15:9 deny repeated-key {SPEC}.dataTemplate.name"],
            id="key given twice",
        ),
        pytest.param(
            TEMPLATE.replace("diskFormat: qcow2", "diskFormat: ${FORMAT}"),
            [f"12:9 not-checked metal3-machine-values {SPEC}.image.diskFormat"],
            id="variable",
        ),
        pytest.param(
            f"{NO_IMAGE_URL}${{MORE}}\n", ["1:1 not-checked well-formed"], id="bare variable line"
        ),
        pytest.param(
            TEMPLATE.partition("\n")[2], ["1:1 deny well-formed apiVersion"], id="no apiVersion"
        ),
        pytest.param(
            TEMPLATE.replace("kind:", "Kind:"), ["1:1 deny well-formed kind"], id="no kind"
        ),
        pytest.param(
            TEMPLATE.replace("v1beta2", "v1alpha4"),
            ["1:1 not-checked well-formed apiVersion", DEPRECATED],
            id="unknown version",
        ),
        pytest.param(
            TEMPLATE.replace("Metal3Machine", "metal3machine"),
            ["2:1 deny well-formed kind"],
            id="kind in the wrong case",
        ),
        pytest.param(
            TEMPLATE.replace("x-k8s", "x.k8s"),
            ["1:1 deny well-formed apiVersion"],
            id="misspelt group",
        ),
        pytest.param("apiVersion: postgresql.cnpg.io/v1\nkind: Cluster\n", [], id="another's kind"),
        pytest.param(
            f"{TEMPLATE}---\n- kind: Metal3Machine\n  path: spec/dataTemplate/name\n",
            [],
            id="a kind that is only mentioned",
        ),
    ],
)
def test_findings(check, text, expected):
    assert brief(check(text)) == expected


def test_a_repeated_key_names_the_line_whose_value_is_lost(check):
    report = check("apiVersion: v1\nkind: ConfigMap\ndata: {}\ndata: {}\n")

    assert messages(report) == ["data: repeats the key on line 3, whose value is lost; keep one"]


@pytest.mark.parametrize("fault", ["stringData: {a: hunter2, a: hunter2}", "data: {a: hunter2: :"])
def test_a_secrets_lines_are_not_shown(check, fault):
    ((_, entry),) = check(f"apiVersion: v1\nkind: Secret\n{fault}\n").entries()

    assert (entry.place.line, entry.place.excerpt) == (3, "")


def test_a_line_that_is_shared_with_a_secret_is_not_shown(check):
    secret = '{"apiVersion": "v1", "data": {"a": "hunter2"}, "kind": "Secret"}'

    ((_, entry),) = check(
        f'[{{"apiVersion": "v1", "kind": "X", "a": 1, "a": 2}}, {secret}]'
    ).entries()

    assert (entry.rule, entry.place.excerpt) == ("repeated-key", "")


def test_a_reference_to_a_secret_is_shown(check):
    line = "      userData: {kind: Secret, name: a, namespace: core}"

    ((_, entry),) = check(f"{TEMPLATE}{line}\n").entries()

    assert entry.place.excerpt == line


def test_a_long_line_is_cut_around_the_fault(check):
    text = f'{{"apiVersion": "v1", "kind": "X", "a": "{"x" * 9999}", "a": "{"z" * 9999}"}}'

    ((_, entry),) = check(text).entries()

    assert entry.place.excerpt[entry.place.indent :] == '"a": "' + "z" * 115


def test_partial_objects_may_lack_fields_but_not_hold_wrong_ones(check):
    wrong = NO_IMAGE_URL.replace("diskFormat: qcow2", "diskFormat: zip")
    value = f"11:9 deny metal3-machine-values {SPEC}.image.diskFormat"

    assert brief(check(wrong)) == [f"9:7 deny metal3-image {SPEC}.image.url", value]
    assert brief(check(wrong, partial=True)) == [value]


@pytest.mark.parametrize(
    ("kind", "spec"),
    [
        (
            "AWSClusterRoleIdentity",
            "allowedNamespaces: {selector: {matchLabels: {$patch: replace}}}",
        ),
        ("AWSClusterRoleIdentity", "allowedNamespaces: {list: null}"),
        ("AWSMachine", "instanceType: m7i.large"),
    ],
)
def test_a_patch_raises_no_alarm_about_what_its_base_decides(check, kind, spec):
    settings = Settings.model_validate({"imds": {"requireIMDSv2": True}})
    patch = f"{TEMPLATE.splitlines()[0]}\nkind: {kind}\nspec: {{{spec}}}\n"

    assert brief(check(patch, partial=True, settings=settings)) == []
    assert brief(check(patch, settings=settings)) != []


def test_a_missing_api_version_follows_the_mode_and_spares_a_patch(check):
    untyped = TEMPLATE.partition("\n")[2]
    settings = Settings.model_validate({"rules": {"well-formed": "warn"}})

    assert brief(check(untyped, settings=settings)) == ["1:1 warn well-formed apiVersion"]
    assert brief(check(untyped, partial=True)) == ["1:1 not-checked well-formed apiVersion"]


def test_envsubst_fills_values_and_names_what_is_unset(check, monkeypatch):
    monkeypatch.setenv("KEELHOOK_TEST_HOME", "core")
    text = BORROWING.replace("core", "${KEELHOOK_TEST_HOME}").replace("workers", "${KEELHOOK_NONE}")

    assert messages(check(text, envsubst=True)) == [
        f'{SPEC}.dataTemplate.namespace: "core" is another namespace; use "edge" or leave it out',
        "${KEELHOOK_NONE} is not set, so no value that holds it is judged; export it",
    ]


@pytest.mark.parametrize(
    ("namespace", "severities"), [("", ["error"]), ("core", []), ("edge", ["deny"])]
)
def test_the_namespace_option_serves_objects_that_name_none(check, namespace, severities):
    report = check(BORROWING.replace("  namespace: edge\n", ""), namespace=namespace)

    assert [entry.severity for _, entry in report.entries()] == severities


@pytest.mark.parametrize(
    ("hosts", "options", "expected"),
    [
        pytest.param([HOST], {}, [], id="host in a later file"),
        pytest.param([HOST.replace("rack-1", "rack-2")], {}, ["warn"], id="another rack"),
        pytest.param([], {}, ["not-checked"], id="no host"),
        pytest.param([HOST], {"partial": True}, ["not-checked"], id="patches are no facts"),
    ],
)
def test_other_files_are_the_facts(check, hosts, options, expected):
    report = check(MAPPED, DATA_TEMPLATE, *hosts, **options)

    found = [entry for _, entry in report.entries() if entry.rule == "failure-domain-has-hosts"]
    assert [entry.severity for entry in found] == expected


def test_a_fact_that_differs_between_files_is_not_guessed(check):
    report = check(MAPPED, HOST, DATA_TEMPLATE, DATA_TEMPLATE.replace("site", "place"))

    assert [entry.message for _, entry in report.entries()] == [
        'not checked: the files hold different versions of Metal3DataTemplate "network"'
    ]


def test_configured_modes_apply_to_every_rule(check):
    settings = Settings.model_validate({"rules": {"*": "warn"}})

    report = check(f"{BORROWING}        name: other\n", settings=settings)

    assert [entry.severity for _, entry in report.entries()] == ["warn", "warn"]
