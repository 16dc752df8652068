import pytest

from keelhook.app.configuration import SettingsFile, load_settings, parse_settings
from keelhook.objects.errors import UserError
from tests.support.shared import ROOT

HEAD = "apiVersion: keelhook.io/v1\n"

# A stored format: this text must stay readable, with this meaning.
VERSION_1 = b"""
apiVersion: keelhook.io/v1
kind: Configuration
rules: {"*": warn, metal3-data-template-namespace: deny, foreign-field: off}
namespaces:
  - names: [lab]
    selector: {matchLabels: {tier: dev}}
    rules: {well-formed: audit}
exemptions:
  - {users: [mover], groups: [admins], rules: [well-formed]}
imds: {requireIMDSv2: true, maxHopLimit: 2}
clusterClasses: {allowedNamespaces: [classes]}
extraKinds:
  - {group: example.test, kind: AcmeCluster, plural: acmeclusters, versions: [v1], namespaced: true}
"""


@pytest.mark.parametrize("rule", ["repeated-key", "unknown-field", "schema"])
def test_the_rules_for_files_have_modes_too(rule):
    assert parse_settings(f"{HEAD}rules: {{{rule}: warn}}".encode(), "f").rules == {rule: "warn"}


def test_version_1_opens_whole():
    settings = parse_settings(VERSION_1, "config.yaml")

    assert settings.rules == {
        "*": "warn",
        "metal3-data-template-namespace": "deny",
        "foreign-field": "off",
    }
    [entry], [exemption], [kind] = settings.namespaces, settings.exemptions, settings.extra_kinds
    assert (entry.names, entry.rules) == (["lab"], {"well-formed": "audit"})
    assert entry.selector.match_labels == {"tier": "dev"}
    assert exemption.model_dump() == {
        "users": ["mover"],
        "groups": ["admins"],
        "rules": ["well-formed"],
    }
    assert (settings.imds.require_v2, settings.imds.max_hop_limit) == (True, 2)
    assert settings.cluster_classes.allowed_namespaces == ["classes"]
    assert (kind.kind, kind.plural, kind.versions) == ("AcmeCluster", "acmeclusters", ["v1"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param(
            HEAD + "rules:\n  wellformed: warn",
            'c:3: rules.wellformed: "wellformed" is no rule; did you mean "well-formed"?',
            id="rule id",
        ),
        pytest.param(
            HEAD + "clusterClasses:\n  allowedNamespaces:\n",
            "c:3: clusterClasses.allowedNamespaces: has no value; "
            "write [] to share no class, or remove the key to share all",
            id="an emptied list, which would open every namespace",
        ),
        pytest.param(
            HEAD + "extraKinds: [{group: a.test, kind: A, plural: as, versions: []}]",
            "c:2: extraKinds[0].versions: is empty; list at least one",
            id="empty list",
        ),
        pytest.param(
            HEAD + "exemption: []",
            'c:2: exemption: unknown key; did you mean "exemptions"?',
            id="key",
        ),
        pytest.param(
            HEAD + "namespaces:\n- rules: {}\n  selector: {matchLabel: {a: b}}",
            'c:4: namespaces[0].selector.matchLabel: unknown key; did you mean "matchLabels"?',
            id="a selector's key, which would match every namespace",
        ),
        pytest.param(
            HEAD + "rules: {well-formed: block}",
            'c:2: rules.well-formed: "block" is not a mode; use "deny", "warn", "audit" or "off"',
            id="mode",
        ),
        pytest.param(
            HEAD + "imds: {maxHopLimit: 65}",
            "c:2: imds.maxHopLimit: 65 should be less than or equal to 64",
            id="bound",
        ),
        pytest.param(
            HEAD + "exemptions: [{rules: ['*']}]",
            'c:2: exemptions[0]: names nobody; give "users" or "groups"',
            id="nobody",
        ),
        pytest.param(
            HEAD + "rules: {}\nrules: {}", "c:3: rules: is given twice; keep one", id="twice"
        ),
        pytest.param(
            "rules: {}",
            'c:1: apiVersion: is missing; add "apiVersion: keelhook.io/v1"',
            id="no version",
        ),
        pytest.param(
            "apiVersion: keelhook.io/v2",
            "c:1: apiVersion: \"keelhook.io/v2\" should be 'keelhook.io/v1'",
            id="a later version",
        ),
        pytest.param(
            "", "c: expected one mapping that starts with apiVersion: keelhook.io/v1", id="empty"
        ),
    ],
)
def test_mistakes_are_named(text, expected):
    with pytest.raises(UserError) as raised:
        parse_settings(text.encode(), "c")

    assert str(raised.value) == expected


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UserError, match=r"absent\.yaml: No such file"):
        load_settings(tmp_path / "absent.yaml")


def test_a_bad_reload_keeps_the_last_good_settings_and_says_so_once(tmp_path, caplog):
    path = tmp_path / "config.yaml"
    path.write_text(HEAD + "rules: {well-formed: warn}")
    file = SettingsFile(path)

    path.write_text(HEAD + "rules: {well-formed: maybe}")
    assert [file.reload(), file.reload()] == [False, False]
    assert file.settings.rules == {"well-formed": "warn"}
    assert '"maybe" is not a mode' in file.refusal.reason
    assert caplog.text.count("keeping the last good one") == 1

    path.write_text(HEAD + "rules: {well-formed: audit}")
    assert file.reload()
    assert (file.refusal, file.settings.rules) == (None, {"well-formed": "audit"})


def test_a_bad_file_starts_on_the_copy_until_it_is_mended(tmp_path, caplog):
    path = tmp_path / "config.yaml"
    path.write_text(HEAD + "rules: {wellformed: audit}")
    file = SettingsFile(path)

    file.fall_back(lambda: f"{HEAD}rules: {{well-formed: warn}}".encode())

    assert (file.reload(), file.settings.rules) == (False, {"well-formed": "warn"})
    assert caplog.text.count('did you mean "well-formed"?') == 1
    path.write_text(HEAD + "rules: {well-formed: audit}")
    assert (file.reload(), file.settings.rules) == (True, {"well-formed": "audit"})


@pytest.mark.parametrize("copy", [None, b"rules: 3"], ids=["no copy", "a useless copy"])
def test_the_defaults_never_stand_in_for_a_bad_file(tmp_path, copy):
    path = tmp_path / "config.yaml"
    path.write_text(HEAD + "rules: {wellformed: audit}")
    file = SettingsFile(path)

    file.fall_back(lambda: copy)

    with pytest.raises(UserError, match='"wellformed" is no rule'):
        _ = file.settings


def test_the_manuals_example_is_valid():
    example = (ROOT / "docs/configuration.md").read_text().split("```yaml")[1].split("```")[0]

    assert parse_settings(example.encode(), "the manual").imds.require_v2
