"""The mistakes in ../shared/cases, and the public manifests that must not be taken for them."""

import pytest

from keelhook.objects.documents.reader import read_documents
from keelhook.tools.check.run import CheckOptions, check_paths
from keelhook.webhooks.engine import Engine
from tests.support.shared import SHARED, needs_shared, shared
from tests.webhooks.rules.public import filled

pytestmark = needs_shared

#: These cases show only against their CRDs.
CRDS = {
    "misspelt-kind": "metal3",
    "object-metadata": "metal3",
    "repeated-argument": "cluster-api-1.14",
}
RULES = {
    *("class-patch-path", "imds-tags", "metal3-bond-members", "metal3-bond-option"),
    *("metal3-default-routes", "metal3-dhcp-routes", "metal3-interface-name"),
    *("metal3-mac-hyphens", "metal3-metadata-unrendered", "metal3-name-servers"),
    *("metal3-pool-shared", "metal3-route-prefix", "metal3-shared-card", "metal3-stacked-vlan"),
    "identity-controller-name",
    "imds-endpoint-off",
    "metal3-bond-parameter",
    "metal3-checksum",
    "metal3-cluster-domains",
    "metal3-endpoint-host",
    "metal3-host-selector",
    "metal3-image-scheme",
    "metal3-link-mac",
    "metal3-link-mac-sources",
    "metal3-link-reference",
    "metal3-machine-domain",
    "metal3-metadata-pool-kind",
    "metal3-pool-kind",
    "metal3-pool-name",
    "nutanix-endpoint-host",
}


@pytest.mark.parametrize("case", sorted(SHARED.glob("cases/*.yaml")), ids=lambda path: path.stem)
def test_a_case_gets_the_finding_on_its_first_line(case):
    severity, field = case.read_text().splitlines()[0].removeprefix("# expect: ").split()
    crds = [shared("crds", CRDS[case.stem])] if case.stem in CRDS else []

    report = check_paths([case], CheckOptions(crds=crds))

    assert any(each.severity == severity and field in each.field for _, each in report.entries())
    assert report.exit_status == (severity == "deny")


def test_public_manifests_have_none_of_these_mistakes_but_the_known_ones():
    engine, found = Engine(), set()
    assert set(engine.catalog.by_id) >= RULES

    for file in [*SHARED.glob("manifests/*.yaml"), *SHARED.glob("clusters/*.yaml")]:
        for document in read_documents(filled(file.read_text()).encode()):
            for manifest in document.manifests():
                found |= {
                    (file.name, finding.rule)
                    for finding in engine.judge_manifest(manifest.value).findings
                    if finding.rule in RULES and finding.severity != "not-checked"
                }

    assert found == {
        # Its MAC addresses are "XX:XX:XX:XX:XX:XX", and the API server refuses it in any case.
        ("m3b1-apidoc-datatemplate.yaml", "metal3-link-mac"),
        # It shows every field, those that never reach a host too.
        ("m3b1-apidoc-datatemplate.yaml", "metal3-metadata-unrendered"),
        ("m3b1-apidoc-datatemplate.yaml", "metal3-name-servers"),
        # A route has a name server of its own.
        ("m3b1-capm3-example-controlplane.yaml", "metal3-name-servers"),
        # An excerpt from a guide, which leaves out the links.
        ("m3b1-guide-annotation-ippool.yaml", "metal3-link-reference"),
    }
