"""The shipped table of the providers' versions, and the script that refreshes it."""

import csv
import shutil
import subprocess
import sys

import pytest

from keelhook.conversion import built_in_registry
from keelhook.conversion.provider_versions import SHIPPED, ProviderTable, rank, read_families
from keelhook.objects.errors import UserError
from keelhook.tools.remaining.refresh import refresh
from tests.support.shared import shared
from tests.tools.remaining.crds import INFRASTRUCTURE, crd, saved

PROVIDERS = ProviderTable(read_families())


@pytest.fixture
def table(tmp_path):
    return shutil.copyfile(SHIPPED, tmp_path / "table.yaml")


def family(table, kind):
    return ProviderTable(read_families(table)).find(INFRASTRUCTURE, kind)


def test_versions_are_ordered_as_in_kubernetes():
    ordered = ["other", "v1alpha1", "v1alpha10", "v2alpha1", "v1beta1", "v1beta2", "v1", "v2"]

    assert sorted([*ordered[3:], *ordered[:3]], key=rank) == ordered


def test_the_table_has_the_facts_of_each_kind():
    with shared("facts", "providers.tsv").open() as file:
        rows = [*csv.DictReader(file, delimiter="\t")]

    assert rows
    for row in rows:
        found = PROVIDERS.find(row["group"], row["kind"])
        dropped = ",".join(map(":".join, found.dropped.items())) or "-"
        # The table says "kubeadm provider", since its releases are not kubeadm's own.
        provider = found.provider.removesuffix(" provider")
        facts = provider, ",".join(found.served), found.since, dropped
        assert facts == (row["provider"], row["served"], row["storage_since"], row["dropped"])


def test_convert_leads_to_the_newest_version_of_each_kind():
    for each in built_in_registry():
        assert PROVIDERS.find(each.group, each.kind).newest == each.new_version


def test_the_crds_of_the_recorded_release_change_nothing(table):
    command = ["-m", "keelhook.tools.remaining.refresh", "RKE2", "v0.25.0"]

    subprocess.run(
        [sys.executable, *command, shared("provider-crds", "rke2"), f"--table={table}"], check=True
    )

    assert table.read_text() == SHIPPED.read_text()


def test_a_refresh_records_when_versions_came_and_went(table, tmp_path):
    labels = {"cluster.x-k8s.io/v1beta1": "v1beta1", "cluster.x-k8s.io/v1beta2": "v1beta2"}
    machines = family(table, "GCPMachine")
    for release, versions in [("v2.0.0", ["v1beta1", "v1beta2"]), ("v3.0.0", ["v1beta2"])]:
        folder = saved(tmp_path / "crds.yaml", crd("GCPCluster", *versions, labels=labels))
        refresh("GCP", release, folder, table)

    found = family(table, "GCPCluster")

    assert (found.served, found.since, found.contract) == (("v1beta2",), "v2.0.0", "v1beta2")
    assert found.dropped == {"v1alpha3": "v1.6.0", "v1alpha4": "v1.6.0", "v1beta1": "v3.0.0"}
    assert family(table, "GCPMachine").served == machines.served


def test_a_new_provider_takes_its_contract_from_its_metadata(table, tmp_path):
    series = [{"major": 0, "minor": n, "contract": f"v1beta{n}"} for n in (2, 1)]
    metadata = {"apiVersion": "clusterctl.cluster.x-k8s.io/v1alpha3", "kind": "Metadata"}
    folder = saved(
        tmp_path / "a.yaml", crd("RackCluster", "v1"), metadata | {"releaseSeries": series}
    )

    refresh("Rack", "v0.1.3", folder, table)

    assert family(table, "RackCluster").contract == "v1beta1"


def test_a_misspelt_provider_changes_nothing(table, tmp_path):
    with pytest.raises(UserError, match="is of GCP, not of gcp"):
        refresh("gcp", "v2.0.0", saved(tmp_path / "a.yaml", crd("GCPCluster", "v1")), table)

    assert table.read_text() == SHIPPED.read_text()
