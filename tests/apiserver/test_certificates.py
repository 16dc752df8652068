"""The shared Secret, under closer races than whole processes can stage."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from keelhook.app.cluster.client import Client
from keelhook.app.tls.ca_bundles import CaBundles
from keelhook.app.tls.secret_store import SecretStore
from keelhook.certs.keeper import Keeper
from keelhook.certs.keyring import certificates_in, read_keyring, signed_by_any
from keelhook.manifests.names import ServerEndpoint, bundle_of
from keelhook.manifests.registrations import trial_registration
from tests.apiserver.installs import MERGE, VALIDATING, exists, nowhere
from tests.certs.serving import opened, released_files, served, someone_elses


@pytest.fixture
def client(stage, api, namespace):
    yield Client(stage.kubeconfig)
    stage.reset()
    # Other modules look for Keelhook's leftovers in every namespace.
    api.request("DELETE", f"/api/v1/namespaces/{namespace}/secrets")


def register(api, endpoint):
    """A registration that no request matches."""
    registration = trial_registration(endpoint)
    registration["metadata"]["name"] = "keelhook"
    api.create(registration)


def registered_bundle(api):
    return bundle_of(api.request("GET", VALIDATING)["webhooks"][0]["clientConfig"])


def test_replicas_that_all_find_the_secret_empty_end_with_one_certificate(
    api, client, namespace, monkeypatch
):
    together, waited = Barrier(4, timeout=30), set()
    update = SecretStore.update

    def update_once_all_have_read(store, change):
        def held_back(files):
            if store not in waited:
                waited.add(store)
                assert files == {}
                together.wait()
            return change(files)

        return update(store, held_back)

    monkeypatch.setattr(SecretStore, "update", update_once_all_have_read)
    with ThreadPoolExecutor(4) as pool:
        options = {"client": client, "secret": f"{namespace}/tls"}
        replicas = list(pool.map(lambda _: opened(None, **options), range(4)))

    stored = SecretStore(client, f"{namespace}/tls", set()).read()
    assert set(map(served, replicas)) == {stored["tls.crt"]}


def test_someone_elses_certificate_is_served_and_left_alone(api, client, namespace):
    theirs = someone_elses()
    secret = api.create(
        {
            "apiVersion": "v1",
            "kind": "Secret",
            "type": "kubernetes.io/tls",
            "metadata": {"name": "tls", "namespace": namespace},
            "stringData": {name: content.decode() for name, content in theirs.items()},
        }
    )

    certificates = opened(None, client=client, secret=f"{namespace}/tls")
    certificates.refresh()

    assert served(certificates) == theirs["tls.crt"]
    assert api.get(secret) == secret

    api.delete(secret)
    certificates.refresh()
    certificates.refresh()

    assert served(certificates) == theirs["tls.crt"]
    assert not exists(api, api.path(secret))


@pytest.mark.parametrize(
    "bundle", ["garbage", someone_elses()["tls.crt"].decode()], ids=["not PEM", "another CA"]
)
def test_a_bundle_that_does_not_cover_what_is_served_is_not_published(
    api, client, namespace, bundle, caplog
):
    register(api, ServerEndpoint(namespace="ours"))
    options = {"client": client, "secret": f"{namespace}/tls", "hosts": ["keelhook.ours.svc"]}
    certificates = opened(None, **options)
    good = SecretStore(client, f"{namespace}/tls", set()).read()["ca.crt"]
    path = f"/api/v1/namespaces/{namespace}/secrets/tls"
    api.request("PATCH", path, {"stringData": {"ca.crt": bundle}}, content_type=MERGE)

    certificates.refresh()

    api.request("DELETE", path)
    assert registered_bundle(api) == good
    assert "ca.crt does not vouch for tls.crt" in caplog.text


@pytest.mark.parametrize("name", ["tls.key", "tls.crt", "ca.key", "ca.crt"])
def test_a_new_replica_mends_a_damaged_secret(api, client, namespace, name):
    register(api, ServerEndpoint(namespace="ours"))
    options = {"client": client, "secret": f"{namespace}/tls", "hosts": ["keelhook.ours.svc"]}
    opened(None, **options)
    trusted_before = certificates_in(registered_bundle(api))
    path = f"/api/v1/namespaces/{namespace}/secrets/tls"
    api.request("PATCH", path, {"stringData": {name: "garbage"}}, content_type=MERGE)

    (leaf,) = certificates_in(served(opened(None, **options)))

    stored = SecretStore(client, f"{namespace}/tls", set()).read()
    assert read_keyring(stored).leaf.certificate == leaf
    assert registered_bundle(api) == stored["ca.crt"]
    assert signed_by_any(leaf, trusted_before)


@pytest.mark.parametrize("state", ["steady", "rotating"])
def test_a_secret_that_the_first_release_wrote_opens_unchanged(api, client, namespace, state):
    files, written_at = released_files(state)
    data = {name: content.decode() for name, content in files.items()}
    metadata = {"name": "tls", "namespace": namespace}
    secret = api.create(
        {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data}
    )
    store = SecretStore(client, f"{namespace}/tls", set())

    assert Keeper(store, {"127.0.0.1"}, lambda: written_at).renew() == files
    assert api.get(secret) == secret


@pytest.mark.parametrize(
    ("endpoint", "is_current", "expected"),
    [
        pytest.param({"namespace": "ours"}, True, b"new", id="our Service"),
        pytest.param({"namespace": "ours"}, False, b"old", id="the Secret has moved on"),
        pytest.param({"namespace": "theirs"}, True, b"old", id="another Service"),
        pytest.param({"url": nowhere()}, True, b"old", id="another server on our host"),
    ],
)
def test_which_ca_bundles_a_replica_replaces(api, client, endpoint, is_current, expected):
    register(api, ServerEndpoint(**endpoint, ca_bundle=b"old"))

    CaBundles(client, {"keelhook.ours.svc", "127.0.0.1"}).publish(b"new", lambda: is_current)

    assert registered_bundle(api) == expected


def test_a_slow_replica_does_not_undo_a_newer_bundle(api, client):
    register(api, ServerEndpoint(namespace="ours", ca_bundle=b"old"))
    slow, fast = (CaBundles(client, {"keelhook.ours.svc"}) for _ in range(2))

    def overtaken():
        fast.publish(b"newest", lambda: True)
        return True

    assert not slow.publish(b"new", overtaken)
    assert registered_bundle(api) == b"newest"
