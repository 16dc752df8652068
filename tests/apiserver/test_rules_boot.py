"""What would fail at boot is told to whoever applies it, and is stored all the same."""

import pytest

from keelhook.conversion import METAL3
from tests.support.stage import upstream_crds
from tests.webhooks.rules.examples import EXAMPLES
from tests.webhooks.rules.mistakes import VERSIONS

IN_DATA_TEMPLATES = (
    *("metal3-bond-members", "metal3-bond-option", "metal3-default-routes", "metal3-dhcp-routes"),
    *("metal3-interface-name", "metal3-mac-hyphens", "metal3-metadata-unrendered"),
    *("metal3-name-servers", "metal3-pool-shared", "metal3-route-prefix", "metal3-shared-card"),
    "metal3-stacked-vlan",
)


@pytest.fixture(scope="module", autouse=True)
def webhook(stage):
    stage.install_crds(upstream_crds("metal3", "aws", "cluster-api-1.14"))
    return stage.start_keelhook()


@pytest.fixture
def warnings(api, namespace):
    def of(obj, rule):
        api.create(obj | {"metadata": {"name": "it", "namespace": namespace}}, dryRun="All")
        return [warning for warning in api.warnings if warning.endswith(f"[keelhook: {rule}]")]

    return of


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("rule", IN_DATA_TEMPLATES)
def test_a_data_template_is_warned_of_in_either_version(warnings, rule, version):
    def written(obj):
        table = METAL3.find(obj["apiVersion"], obj["kind"])
        converted = table.convert(obj, f"{table.group}/{version}", notes=False).object
        return converted | {"spec": {"clusterName": "shop", **converted["spec"]}}

    assert warnings(written(EXAMPLES[rule]["failing"]), rule)
    assert warnings(written(EXAMPLES[rule]["passing"]), rule) == []


@pytest.mark.parametrize(
    ("rule", "words"),
    [("imds-tags", "whose keys hold a slash"), ("class-patch-path", "image/diskFormat")],
)
def test_other_kinds_are_warned_of(warnings, rule, words):
    [warning] = warnings(EXAMPLES[rule]["failing"], rule)

    assert words in warning
    assert warnings(EXAMPLES[rule]["passing"], rule) == []
