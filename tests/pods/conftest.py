"""Tests on real pods. They run only if asked to by `--pod-image`, which `make pods` gives."""

import os
import subprocess
import sys

import pytest

from tests.pods.cluster import Build, PodCluster, set_aside
from tests.pods.connection import KubeconfigApi
from tests.support.shared import ROOT

RELEASE = "e5cf6a0"


def pytest_addoption(parser):
    parser.addoption("--pod-image", help="Run this image on the cluster that KUBECONFIG names.")
    parser.addoption("--released-image", help=f"The image of {RELEASE}, for upgrade tests.")


@pytest.fixture(scope="session")
def current(pytestconfig):
    """This checkout as a Build."""
    if not (image := pytestconfig.getoption("--pod-image", None)):
        pytest.skip("needs a cluster with real pods: run `make pods`")
    return Build(image, ROOT / "manifests" / "chart", [sys.executable, "-m", "keelhook.tools"])


@pytest.fixture(scope="session")
def released(current, pytestconfig, tmp_path_factory):
    """The last release as a Build."""
    if not (image := pytestconfig.getoption("--released-image")):
        pytest.skip(f"needs the image of {RELEASE}, named in RELEASED_IMAGE")
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"needs {RELEASE} in the git history")
    source, packages = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("packages")
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=source, check=True)
    install = [sys.executable, "-m", "pip", "install", "--quiet", f"--target={packages}", source]
    subprocess.run([*install, "--no-index", "--no-deps", "--no-build-isolation"], check=True)
    command = ["env", f"PYTHONPATH={packages}", sys.executable, packages / "bin" / "keelhook"]
    return Build(image, source / "manifests" / "chart", command)


@pytest.fixture(scope="session")
def pod_api(current, tmp_path_factory):
    # Never the default kubeconfig, which is the likeliest to name a cluster that matters.
    if not os.environ.get("KUBECONFIG"):
        pytest.exit("set KUBECONFIG to the file of a cluster that the tests may wreck", 2)
    api = KubeconfigApi(tmp_path_factory.mktemp("connection"))
    with api.http, set_aside(api):
        yield api


@pytest.fixture
def cluster(pod_api, current, tmp_path):
    """A PodCluster with Metal3's CRDs and no Keelhook."""
    cluster = PodCluster(pod_api, current, tmp_path)
    try:
        cluster.prepare()
        yield cluster
        print(cluster.describe())  # pytest shows this only for a test that failed.
    finally:
        cluster.clear()
