"""helm, kustomize and kubectl, from PATH or from conda-forge, and promtool from PATH."""

import os
import shutil

import pytest

from keelhook.tools.sandbox.binaries import ProgramsMissing, find_kubernetes, find_programs
from tests.support.shared import ROOT

CHART = ROOT / "manifests" / "chart"


def program(name):
    try:
        if name == "helm":
            return find_programs(["helm"], ["kubernetes-helm"], "helm")[name]
        if name == "kustomize":
            return find_programs([name], ["kustomize>=5"], name)[name]
        if name == "promtool":
            if found := shutil.which(name):
                return found
            raise ProgramsMissing("needs Prometheus's promtool on PATH")
        return find_kubernetes()[name]
    except ProgramsMissing as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))
