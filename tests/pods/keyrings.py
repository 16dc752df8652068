"""The replicas' certificate Secret, and the caBundles that follow it."""

import base64

from keelhook.app.tls.secret_store import secret_files
from keelhook.certs.keyring import certificates_in, read_keyring, signed_by_any
from tests.apiserver.installs import MACHINES, MERGE, MUTATING, VALIDATING
from tests.certs.ageing import with_older_authority, with_older_leaf
from tests.pods.cluster import PATIENCE
from tests.support.api import eventually


def secret_path(cluster):
    return f"/api/v1/namespaces/{cluster.home}/secrets/keelhook-tls"


def stored_keyring(cluster):
    return read_keyring(secret_files(cluster.api.request("GET", secret_path(cluster))))


def store(cluster, keyring):
    data = {name: content.decode() for name, content in keyring.files().items()}
    cluster.api.request("PATCH", secret_path(cluster), {"stringData": data}, content_type=MERGE)


def bundles(cluster):
    """Each different caBundle among the webhooks and the machines' converter."""
    get = cluster.api.request
    holders = [each for path in (VALIDATING, MUTATING) for each in get("GET", path)["webhooks"]]
    holders.append(get("GET", MACHINES)["spec"]["conversion"]["webhook"])
    encoded = (holder["clientConfig"]["caBundle"] for holder in holders)
    return {tuple(certificates_in(base64.b64decode(each))) for each in encoded}


def rotate_ca(cluster):
    """Ages the CA, and returns once nothing trusts it any more."""
    store(cluster, with_older_authority(stored_keyring(cluster), days=3000))
    new = eventually(lambda: stored_keyring(cluster).successor, PATIENCE).certificate
    eventually(lambda: signed_by_any(stored_keyring(cluster).leaf.certificate, [new]), PATIENCE)
    expiry = str(stored_keyring(cluster).leaf.certificate.not_valid_after_utc)
    eventually(lambda: all(expiry in str(cluster.logged(pod)) for pod in cluster.pods()), PATIENCE)
    store(cluster, with_older_leaf(stored_keyring(cluster), days=2))
    eventually(lambda: bundles(cluster) == {(new,)}, PATIENCE)
