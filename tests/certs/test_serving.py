"""The TLS context over a folder, judged by real handshakes in memory."""

import ssl
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from keelhook.app.tls.folder_store import FolderStore
from keelhook.certs.keyring import read_keyring
from keelhook.objects.errors import UserError
from tests.certs.ageing import with_older_authority, with_older_leaf
from tests.certs.serving import (
    contents,
    handshake,
    opened,
    served,
    someone_elses,
    trusting_anything,
    write,
)


def test_an_empty_folder_gets_a_certificate_that_a_strict_client_accepts(tmp_path):
    certificates = opened(tmp_path / "new")
    client = ssl.create_default_context(cafile=tmp_path / "new" / "ca.crt")
    client.verify_flags |= ssl.VERIFY_X509_STRICT
    client.set_alpn_protocols(["h2", "http/1.1"])

    assert handshake(certificates, client)[1].selected_alpn_protocol() == "http/1.1"
    assert {path.stat().st_mode & 0o777 for path in tmp_path.glob("new/*.key")} == {0o600}


def test_a_folder_needs_no_cluster_code(tmp_path):
    script = (
        "import pathlib, sys; from keelhook.app.tls.certificates import open_certificates;"
        "open_certificates(folder=pathlib.Path(), hosts=['localhost'], client=None, secret=None,"
        " reload_only=False, client_ca=None).refresh(); print(*sys.modules)"
    )

    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)

    slow = ("urllib3", "keelhook.app.cluster", "keelhook.tools.install", "keelhook.app.tls.ca_")
    assert [name for name in loaded.split() if name.startswith(slow)] == []


def test_servers_that_share_a_folder_share_one_certificate(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        servers = list(pool.map(opened, [tmp_path] * 4))

    assert set(map(served, servers)) == {contents(tmp_path)["tls.crt"]}


def test_an_old_leaf_is_renewed_and_served_without_a_restart(tmp_path):
    certificates = opened(tmp_path)
    first = contents(tmp_path)
    write(tmp_path, with_older_leaf(read_keyring(first), days=70).files())

    certificates.refresh()

    assert served(certificates) == contents(tmp_path)["tls.crt"] != first["tls.crt"]
    assert contents(tmp_path)["ca.crt"] == first["ca.crt"]
    assert certificates.expires_at() > datetime.now(UTC) + timedelta(days=89)


def test_a_folder_offers_the_next_ca_long_before_it_is_served(tmp_path):
    opened(tmp_path)
    keyring = with_older_authority(read_keyring(contents(tmp_path)), days=3000)
    write(tmp_path, keyring.files())
    store = FolderStore(tmp_path)

    assert served(opened(tmp_path)) == keyring.files()["tls.crt"]
    assert len(read_keyring(store.read()).bundle) == 2
    assert not store.publish(store.read()["ca.crt"])
    write(tmp_path, with_older_leaf(keyring, days=75).files())
    assert store.publish(store.read()["ca.crt"])


@pytest.mark.parametrize("order", [("tls.crt", "tls.key"), ("tls.key", "tls.crt")], ids=str)
@pytest.mark.parametrize("reload_only", [False, True])
def test_a_pair_copied_in_one_file_at_a_time_is_never_overwritten(tmp_path, order, reload_only):
    opened(tmp_path)
    certificates = opened(tmp_path, reload_only=reload_only)
    ours, theirs = contents(tmp_path), someone_elses()

    for name, expected in zip(order, (ours, theirs), strict=True):
        write(tmp_path, {name: theirs[name]})
        certificates.refresh()
        assert served(certificates) == expected["tls.crt"]

    assert contents(tmp_path) == ours | theirs


@pytest.mark.parametrize("pattern", ["*", "*.[ck]??", "[tc]*.crt tls.key"])
def test_files_removed_under_a_server_come_back_the_same(tmp_path, pattern):
    certificates = opened(tmp_path)
    before = contents(tmp_path)
    for path in [path for each in pattern.split() for path in tmp_path.glob(each)]:
        path.unlink()

    certificates.refresh()

    assert contents(tmp_path) == before
    assert served(certificates) == before["tls.crt"]


def test_a_folder_that_someone_else_filled_is_theirs_to_fill_again(tmp_path):
    first, second = someone_elses(), someone_elses()
    write(tmp_path, first)
    certificates = opened(tmp_path)
    for name in first:
        (tmp_path / name).unlink()

    certificates.refresh()
    certificates.refresh()
    assert (contents(tmp_path), served(certificates)) == ({}, first["tls.crt"])

    write(tmp_path, second)
    certificates.refresh()
    assert served(certificates) == second["tls.crt"]


def test_a_link_to_a_certificate_that_is_not_there_yet_is_not_replaced(tmp_path):
    link = tmp_path / "tls.crt"
    link.symlink_to(tmp_path / "unmounted" / "tls.crt")

    with pytest.raises(UserError) as caught:
        opened(tmp_path)

    assert str(caught.value) == f"cannot read {link}: No such file or directory"
    assert [path.is_symlink() for path in tmp_path.iterdir()] == [True]


def test_a_client_certificate_is_optional_but_must_be_the_cas(tmp_path):
    callers = {name: tmp_path / name for name in ("known", "stranger")}
    for folder in callers.values():
        write(folder, someone_elses())
    certificates = opened(tmp_path / "server", client_ca=callers["known"] / "tls.crt")

    def peer(folder=None):
        client = trusting_anything()
        if folder:
            client.load_cert_chain(folder / "tls.crt", folder / "tls.key")
        return handshake(certificates, client)[0].getpeercert()

    assert peer() is None
    assert peer(callers["known"])["subject"] == ((("commonName", "acme"),),)
    with pytest.raises(ssl.SSLCertVerificationError):
        peer(callers["stranger"])

    write(callers["known"], contents(callers["stranger"]))
    certificates.refresh()
    assert peer(callers["stranger"])


@pytest.mark.parametrize(
    ("files", "options", "expected"),
    [
        pytest.param({}, {"reload_only": True}, "{} holds no tls.crt and no tls.key", id="empty"),
        pytest.param({"tls.crt": b"x"}, {}, "{} holds no tls.key", id="no key"),
        pytest.param(
            {"tls.crt": b"\xff", "tls.key": b""},
            {},
            "tls.crt in {} is not a PEM certificate",
            id="not PEM",
        ),
        pytest.param(
            someone_elses() | {"tls.key": someone_elses()["tls.key"]},
            {},
            "tls.key in {} is not the unencrypted PEM key of its tls.crt",
            id="another key",
        ),
        pytest.param(
            {},
            {"hosts": ["https://hook"]},
            'cannot issue a certificate: "https://hook" is neither a host name nor an address',
            id="a URL for a host",
        ),
        pytest.param(
            {},
            {"secret": "a/b"},
            "--cert-secret needs a cluster; add --kubeconfig",
            id="no cluster",
        ),
    ],
)
def test_what_cannot_be_served_is_named_and_left_alone(tmp_path, files, options, expected):
    write(tmp_path, files)

    with pytest.raises(UserError) as caught:
        opened(tmp_path, **options)

    assert str(caught.value) == expected.format(tmp_path)
    assert contents(tmp_path) == files
