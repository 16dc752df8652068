"""What the tests of installing and leaving look at."""

from tests.apiserver.installs import MACHINES, TEMPLATES, VALIDATING, as_found
from tests.pods.cluster import PATIENCE
from tests.support.api import eventually

MISSING_IMAGE = "keelhook:missing"


def crds(cluster):
    return [as_found(cluster.api, path) for path in (MACHINES, TEMPLATES)]


def is_converting(cluster):
    return all(crd["spec"]["conversion"]["strategy"] == "Webhook" for crd in crds(cluster))


def validator(cluster):
    webhooks = cluster.api.request("GET", VALIDATING).get("webhooks", [])
    return next((each for each in webhooks if each["name"] == "validate.keelhook.io"), {})


def await_healthy(cluster):
    """Returns what `status` prints."""
    return eventually(lambda: cluster.keelhook("status").stdout, 60)


def await_problem(cluster, text):
    def named():
        done = cluster.keelhook("status", check=False)
        assert text in done.stdout, done.stdout + done.stderr
        return done.returncode == 1

    eventually(named, PATIENCE)


def remains(cluster):
    """Earlier tests' namespaces may still be on their way out."""
    here = cluster.kubectl("get", "deploy,pdb,netpol,svc,cm,secret,sa,role", "-o=name").stdout
    kinds = "validatingwebhookconfigurations,mutatingwebhookconfigurations,clusterroles"
    everywhere = cluster.kubectl("get", f"{kinds},validatingadmissionpolicies", "-o=name").stdout
    return [name for name in (here + everywhere).split() if "keelhook" in name]
