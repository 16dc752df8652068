"""Given one kubeconfig, kubectl and both of Keelhook's clients are the same user, or all refuse."""

import asyncio
import base64
import json
import os
import shlex
import ssl
import subprocess
import time
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from urllib.parse import urlsplit

import pytest
import uvloop
import yaml
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from keelhook.app.cluster import async_client, kubeconfig, saved_tokens
from keelhook.app.cluster.async_client import AsyncClient
from keelhook.app.cluster.async_reads import AsyncReader
from keelhook.app.cluster.client import ApiError, connect
from keelhook.app.cluster.facts import Get
from keelhook.app.cluster.proxies import proxy_for
from keelhook.app.cluster.watches import Watches
from keelhook.conversion import built_in_registry
from keelhook.objects.errors import UserError
from keelhook.tools.sandbox.control_plane import ControlPlane
from keelhook.tools.sandbox.processes import Child, accepts_connections, free_ports
from keelhook.webhooks.model.kinds import NAMESPACE_KIND
from tests.manifests.programs import program
from tests.support.api import Api
from tests.support.kubeconfigs import isolate, write_kubeconfig
from tests.support.oidc_issuer import Issuer
from tests.support.proxies import Proxy

WHOAMI = "/apis/authentication.k8s.io/v1/selfsubjectreviews"
REVIEW = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
EXEC_V1 = "client.authentication.k8s.io/v1"
#: Reserved so that it never resolves: only a test's proxy can lead there.
BEHIND_PROXY = {"server": "https://api.invalid:6443", "tls-server-name": "kubernetes"}


def key_pair(name):
    """A certificate that is its own authority, and its key."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name.from_rfc4514_string(f"CN={name}")
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(hours=1))
        .not_valid_after(now + timedelta(days=1))
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False
        )
        .sign(key, hashes.SHA256())
    )
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    return certificate.public_bytes(pem).decode(), secret.decode()


ANNA, BORIS = key_pair("anna"), key_pair("boris")


def encoded(text):
    return base64.b64encode(text.encode()).decode()


@pytest.fixture(scope="module")
def plane(tmp_path_factory):
    """Unlike the shared one, it takes client certificates."""
    program("kubectl")  # Skips where the programs cannot be had.
    folder = tmp_path_factory.mktemp("plane")
    (folder / "clients.crt").write_text(ANNA[0] + BORIS[0])
    with ControlPlane(folder, [f"--client-ca-file={folder / 'clients.crt'}"]) as plane:
        api, accounts = Api(plane), "/api/v1/namespaces/default/serviceaccounts"
        api.request("POST", accounts, {"metadata": {"name": "robot"}})
        plane.robot = api.request("POST", f"{accounts}/robot/token", {})["status"]["token"]
        api.http.close()
        yield plane


ROBOT = "system:serviceaccount:default:robot"


class Lab:
    """A home folder with ~/.kube/config, and three ways to ask the server who is calling."""

    def __init__(self, plane, home):
        self.plane, self.home, self.folder = plane, home, home / ".kube"
        self.admin = {"token": plane.token}
        self.port = urlsplit(plane.url).port
        self.folder.mkdir()

    def write(self, user=None, cluster=None, path=None, **options):
        known = {"server": self.plane.url, "certificate-authority": str(self.plane.ca_file)}
        user = self.admin if user is None else user
        path = path or self.folder / "config"
        return write_kubeconfig(path, known | (cluster or {}), user, **options)

    def file(self, name, text):
        (self.folder / name).write_text(text)
        return name

    def plugin(self, script, **options):
        self.file("plugin", f"#!/bin/sh\n{script}\n")
        (self.folder / "plugin").chmod(0o755)
        plugin = {"apiVersion": EXEC_V1, "command": "./plugin", "interactiveMode": "Never"}
        return {"exec": plugin | options}

    def kubectl(self, *flags):
        command = [self.plane.programs["kubectl"], *flags, "create", "--raw", WHOAMI, "-f", "-"]
        options = {"capture_output": True, "text": True, "timeout": 120}
        return subprocess.run(command, input=json.dumps(REVIEW), **options)

    def user(self, context=None):
        done = self.kubectl(*([f"--context={context}"] if context else []))
        assert done.returncode == 0, done.stderr
        expected = json.loads(done.stdout)["status"]["userInfo"]
        client = connect(None, context)
        assert ask(client) == expected
        assert ask_async(client) == expected
        return expected

    def refusal(self):
        assert self.kubectl().returncode == 1
        messages = []
        for asking in (ask, ask_async):
            with pytest.raises(UserError) as refused:
                asking(connect(None))
            messages.append(str(refused.value))
        assert self.plane.token not in "".join(messages)
        return messages[0]


def ask(client):
    return client.request("POST", WHOAMI, REVIEW)["status"]["userInfo"]


async def ask_on(reader):
    reply = await reader.request("POST", WHOAMI, REVIEW, deadline=time.monotonic() + 60)
    return json.loads(reply)["status"]["userInfo"]


def ask_async(client, asking=ask_on):
    async def run():
        reader = AsyncClient(client)
        try:
            return await asyncio.wait_for(asking(reader), 60)
        finally:
            await reader.close()

    return uvloop.run(run())


def credential(**status):
    return json.dumps({"apiVersion": EXEC_V1, "kind": "ExecCredential", "status": status})


def prints(**status):
    return f"printf %s {shlex.quote(credential(**status))}"


@pytest.fixture
def lab(plane, tmp_path, monkeypatch):
    isolate(monkeypatch, tmp_path)
    monkeypatch.chdir(tmp_path)
    return Lab(plane, tmp_path)


def test_impersonation(lab):
    extra = {"acme.io/on call": ["a", "b"]}
    other = {"as": "zoë", "as-uid": "7", "as-groups": ["a, b", "c"], "as-user-extra": extra}
    lab.write(lab.admin | other)

    groups = ["a, b", "c", "system:authenticated"]
    assert lab.user() == {"username": "zoë", "uid": "7", "groups": groups, "extra": extra}
    with pytest.raises(ApiError, match='User "zoë" cannot list resource "secrets"'):
        connect(None).request("GET", "/api/v1/secrets")


def test_the_first_file_of_a_list_wins(lab, monkeypatch):
    lab.write({"token": "never read"})
    (lab.home / "empty").touch()
    files = [
        lab.home / "missing",
        lab.home / "empty",
        lab.write(path=lab.home / "0", name="admin", current=False),
        lab.write({"tokenFile": "token"}, path=lab.home / "one" / "config"),
        lab.write(lab.admin | {"as": "shadowed"}, path=lab.home / "2"),
        lab.write(lab.admin | {"as": "last"}, path=lab.home / "3", name="last"),
    ]
    (lab.home / "one" / "token").write_text(lab.plane.robot)
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join(["", *map(str, files)]))

    assert lab.user()["username"] == ROBOT
    assert lab.user("last")["username"] == "last"
    assert ask(connect(files[2], "admin"))["username"] == "admin"


def test_a_pod_uses_its_account_only_when_no_kubeconfig_chooses(lab, monkeypatch):
    from kubernetes.config import incluster_config

    monkeypatch.setattr(kubeconfig, "inside_pod", lambda: True)
    token = lab.folder / lab.file("token", lab.plane.robot)
    monkeypatch.setattr(incluster_config, "SERVICE_TOKEN_FILENAME", str(token))
    monkeypatch.setattr(incluster_config, "SERVICE_CERT_FILENAME", str(lab.plane.ca_file))
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(lab.port))

    assert ask(connect(None))["username"] == ask_async(connect(None))["username"] == ROBOT
    with pytest.raises(UserError, match="which cluster"):
        connect(None, "lab")
    lab.write()
    assert ask(connect(None))["username"] == "admin"


USERS = {
    "a tokenFile's final newline": lambda lab: (
        {"token": "", "tokenFile": lab.file("token", lab.plane.robot + "\r\n")},
        ROBOT,
    ),
    "a tokenFile before a token": lambda lab: (
        lab.admin | {"tokenFile": lab.file("token", lab.plane.robot)},
        ROBOT,
    ),
    "certificate files": lambda lab: (
        {
            "client-certificate": lab.file("crt", ANNA[0]),
            "client-key": lab.file("key", ANNA[1]),
            "client-key-data": "",
        },
        "anna",
    ),
    "certificate data before a plug-in": lambda lab: (
        {"client-certificate-data": encoded(ANNA[0]), "client-key-data": encoded(ANNA[1])}
        | lab.plugin("exit 1"),
        "anna",
    ),
    "a token before a plug-in": lambda lab: (lab.admin | lab.plugin("exit 1"), "admin"),
    "a plug-in's arguments, environment and folder": lambda lab: (
        lab.plugin(
            f'[ "$1 $MODE $PWD" = "a b {lab.home}" ] && {prints(token=lab.plane.robot)}',
            args=["a"],
            env=[{"name": "MODE", "value": "b"}],
        ),
        ROBOT,
    ),
    "a plug-in that is told the cluster": lambda lab: (
        lab.plugin(
            f'echo "$KUBERNETES_EXEC_INFO" | grep -qF {encoded(lab.plane.ca_file.read_text())}'
            f" && {prints(token=lab.plane.robot)}",
            provideClusterInfo=True,
        ),
        ROBOT,
    ),
    "a plug-in's certificate": lambda lab: (
        lab.plugin(prints(clientCertificateData=BORIS[0], clientKeyData=BORIS[1])),
        "boris",
    ),
    "an oidc id-token": lambda lab: (oidc(lab, lab.plane.robot), ROBOT),
}


def oidc(lab, token):
    config = {"idp-issuer-url": lab.plane.url, "client-id": "kubectl", "id-token": token}
    return {"auth-provider": {"name": "oidc", "config": config}}


@pytest.mark.parametrize("case", USERS)
def test_users(lab, case):
    user, name = USERS[case](lab)
    lab.write(user)

    assert lab.user()["username"] == name


@pytest.fixture
def issuer(lab):
    with Issuer(lab.folder / lab.file("issuer.pem", "".join(ANNA)), lab.plane.robot) as issuer:
        yield issuer


def id_token(expires):
    return f"e30.{encoded(json.dumps({'exp': expires})).rstrip('=')}.c2ln"


def expired_oidc(issuer, changes):
    config = {
        "idp-issuer-url": issuer.url,
        "idp-certificate-authority-data": encoded(ANNA[0]),
        "client-id": "kubectl",
        "client-secret": "s/ecret",
        "id-token": id_token(1),
        "refresh-token": "refresh-0",
    }
    return {"auth-provider": {"name": "oidc", "config": config | changes}}


def test_a_rotated_refresh_token_is_saved_as_kubectl_saves_it(lab, issuer, monkeypatch):
    first = lab.write(path=lab.home / "first", name="other", current=False)
    real = lab.write(expired_oidc(issuer, {}), path=lab.home / "real", namespace="0o17")
    real.write_text(real.read_text().replace("0o17", "'0o17'"))
    real.chmod(0o640)
    (lab.home / "link").symlink_to(real)
    monkeypatch.setenv("KUBECONFIG", f"{first}{os.pathsep}{lab.home / 'link'}")
    before = {path: path.read_text() for path in (first, real)}
    view = [lab.plane.programs["kubectl"], "config", "view", "--raw"]

    assert lab.user()["username"] == ROBOT  # kubectl goes first, and renews.
    by_kubectl, its_grant = subprocess.check_output(view), issuer.grants.pop()
    real.write_text(before[real])
    assert ask(connect(None))["username"] == ROBOT

    assert issuer.grants == [its_grant]
    assert subprocess.check_output(view) == by_kubectl
    assert yaml.safe_load(real.read_text())["users"][0]["user"] == expired_oidc(
        issuer, {"id-token": lab.plane.robot, "refresh-token": "refresh-1"}
    )
    assert (first.read_text(), real.stat().st_mode & 0o777) == (before[first], 0o640)
    assert not [*lab.home.glob("*.lock")]


def test_kubectl_and_a_long_command_take_turns_to_renew(lab, issuer):
    issuer.id_token = id_token(2)
    path = lab.write(expired_oidc(issuer, {}))
    path.write_text(json.dumps(yaml.safe_load(path.read_text()), indent="\t"))
    client = connect(None)
    issuer.id_token = lab.plane.robot

    assert lab.kubectl().returncode == 0
    assert ask(client)["username"] == ROBOT
    assert [form["refresh_token"] for _, form in issuer.grants] == ["refresh-0", "refresh-1"]


def test_a_locked_kubeconfig_is_left_alone_with_a_warning(lab, issuer, caplog, monkeypatch):
    monkeypatch.setattr(saved_tokens, "_LOCK_SECONDS", 0)
    issuer.id_token = id_token(2)
    path = lab.write(expired_oidc(issuer, {}))
    written, lock = path.read_text(), lab.folder / lab.file("config.lock", "")

    client = connect(None)

    assert path.read_text() == written
    assert f"{lock} is in the way; you may have to log in again" in caplog.text
    lock.unlink()
    issuer.id_token = lab.plane.robot
    assert ask(client)["username"] == ROBOT
    assert "refresh-2" in path.read_text()


def test_a_public_client_renews_again_with_the_newest_refresh_token(lab, issuer):
    issuer.id_token = id_token(2)
    lab.write(expired_oidc(issuer, {"client-secret": ""}))
    client = connect(None)
    issuer.id_token = lab.plane.robot

    assert ask(client)["username"] == ROBOT
    assert [(login, form["client_id"]) for login, form in issuer.grants] == [(None, "kubectl")] * 2


@pytest.mark.parametrize(
    ("changes", "scheme", "message"),
    [
        ({"idp-certificate-authority-data": ""}, "https", "certificate verify failed"),
        ({"idp-certificate-authority": "absent"}, "https", "No such file"),
        ({"refresh-token": "spent"}, "https", "/token answered 400; log in again"),
        ({"refresh-token": ""}, "https", "the auth-provider has no refresh-token"),
        ({}, "http", "/token is not an https:// URL"),
    ],
)
def test_a_renewal_that_is_unsafe_or_refused_says_why(lab, issuer, changes, scheme, message):
    issuer.token_endpoint = issuer.token_endpoint.replace("https", scheme)
    lab.write(expired_oidc(issuer, changes))

    with pytest.raises(UserError, match=message):
        connect(None)
    assert issuer.grants == []


CLUSTERS = {
    "empty data beside a relative file": lambda lab: {
        "certificate-authority-data": "",
        "certificate-authority": lab.file("ca.crt", lab.plane.ca_file.read_text()),
    },
    "data": lambda lab: {
        "certificate-authority-data": encoded(lab.plane.ca_file.read_text()),
        "certificate-authority": None,
    },
    "insecure": lambda lab: {"certificate-authority": "", "insecure-skip-tls-verify": True},
    "a final slash": lambda lab: {"server": lab.plane.url + "/"},
}


@pytest.mark.filterwarnings("error::urllib3.exceptions.InsecureRequestWarning")
@pytest.mark.parametrize("case", CLUSTERS)
def test_clusters(lab, case):
    lab.write(cluster=CLUSTERS[case](lab))

    assert lab.user()["username"] == "admin"


def test_a_server_with_a_path_and_no_tls(lab):
    """The proxy passes a caller's own token on, so this one would be refused if it were sent."""
    (port,) = free_ports(1)
    flags = [f"--kubeconfig={lab.plane.kubeconfig}", f"--port={port}", "--api-prefix=/k8s/c-1/"]
    proxy = Child([lab.plane.programs["kubectl"], "proxy", *flags], lab.home / "proxy.log")
    try:
        proxy.wait_until(lambda: accepts_connections(port))
        lab.write({"token": "wrong", "as": "zed"}, {"server": f"http://127.0.0.1:{port}/k8s/c-1"})

        # With --raw, kubectl would drop the path.
        command = [lab.plane.programs["kubectl"], "auth", "whoami", "-ojson"]
        expected = json.loads(subprocess.check_output(command))["status"]["userInfo"]
        assert expected["username"] == "zed"
        assert ask(connect(None)) == ask_async(connect(None)) == expected
    finally:
        proxy.kill()


REFUSED_USERS = {
    "/.kube/absent was not found; ask Olga": lambda lab: lab.plugin(
        "", command="./absent", installHint="ask Olga"
    ),
    "failed: process returned 3. log in first": lambda lab: lab.plugin(
        "echo log in first >&2; exit 3"
    ),
    "failed: failed to decode process output": lambda lab: lab.plugin("echo hello"),
    "gave neither a token nor a certificate": lambda lab: lab.plugin(prints()),
    "needs a terminal": lambda lab: lab.plugin(prints(**lab.admin), interactiveMode="Always"),
    "/.kube/absent: No such file or directory": lambda lab: {"tokenFile": "absent"},
    'need a user name in "as"': lambda lab: lab.admin | {"as-groups": ["viewers"]},
    "both a token and a username": lambda lab: lab.admin | {"username": "a", "password": "b"},
    "needs client-key": lambda lab: {"client-certificate-data": encoded(ANNA[0])},
    "must be a matching pair": lambda lab: {
        "client-certificate-data": encoded(ANNA[0]),
        "client-key-data": encoded(BORIS[1]),
    },
    'no auth-provider "azure"': lambda lab: {"auth-provider": {"name": "azure"}},
    "id-token is missing or has expired": lambda lab: oidc(lab, ""),
    "Expected `array | null`, got `str`": lambda lab: lab.admin | {"as": "a", "as-groups": "b"},
}


@pytest.mark.parametrize("message", REFUSED_USERS)
def test_refused_users(lab, message):
    lab.write(REFUSED_USERS[message](lab))

    assert message in lab.refusal()


@pytest.mark.parametrize(
    ("cluster", "message"),
    [
        ({"insecure-skip-tls-verify": True}, "both insecure-skip-tls-verify and a certificate"),
        ({"certificate-authority-data": "eA=="}, "both certificate-authority and certificate-"),
        ({"certificate-authority": "absent"}, "/.kube/absent"),
        ({"certificate-authority": "config"}, "certificate authority is not a PEM certificate"),
        ({"certificate-authority": None}, "certificate verify failed"),
        ({"tls-server-name": "other"}, "not valid for 'other'"),
        ({"proxy-url": "socks4://127.0.0.1"}, "proxy-url must be http://, https:// or socks5://"),
    ],
)
def test_refused_clusters(lab, cluster, message):
    lab.write(cluster=cluster)

    assert message in lab.refusal()


@pytest.mark.parametrize("login", [False, True])
@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_proxy_url(lab, monkeypatch, scheme, login):
    monkeypatch.setenv("NO_PROXY", "*")
    with Proxy(scheme, lab.port, login=login) as proxy:
        lab.write(cluster=BEHIND_PROXY | {"proxy-url": proxy.url})

        assert lab.user()["username"] == "admin"
        assert proxy.asked == ["api.invalid"] * 3


def test_a_proxy_with_tls_is_trusted_by_the_clusters_authorities(lab):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(lab.folder / lab.file("proxy.pem", "".join(ANNA)))
    bundle = lab.file("ca.crt", lab.plane.ca_file.read_text() + ANNA[0])
    with Proxy("https", lab.port, tls=tls) as proxy:
        lab.write(cluster={"proxy-url": proxy.url, "certificate-authority": bundle})

        assert lab.user()["username"] == "admin"
        assert len(proxy.asked) == 3


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_a_proxy_that_refuses(lab, scheme):
    with Proxy(scheme, lab.port, login=True) as proxy:
        lab.write(cluster={"proxy-url": proxy.url.replace("word", "wrong")})

        message = lab.refusal()

    assert message.startswith(f"cannot reach the API server at {lab.plane.url}")
    assert "wrong" not in message


def test_the_environments_proxy_is_not_for_loopback(lab, monkeypatch):
    with Proxy("http", lab.port) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", proxy.url.removeprefix("http://"))
        for cluster in (BEHIND_PROXY, {}):
            lab.write(cluster=cluster)
            assert lab.user()["username"] == "admin"

        assert proxy.asked == ["api.invalid"] * 3
        monkeypatch.setenv("no_proxy", ".invalid")
        lab.write(cluster=BEHIND_PROXY)
        assert connect(None).configuration.proxy is None


@pytest.mark.parametrize(
    ("no_proxy", "host", "is_exempt"),
    [
        ("*.lab.invalid", "api.lab.invalid", True),
        ("*.lab.invalid", "lab.invalid", False),
        (".lab.invalid", "lab.invalid", False),
        ("other, LAB.invalid", "lab.invalid", True),
        ("lab.invalid", "api.lab.invalid", True),
        ("lab.invalid", "slab.invalid", False),
        ("*lab.invalid", "slab.invalid", False),
        ("*.invalid:6443", "lab.invalid", True),
        ("lab.invalid:443", "lab.invalid", False),
        ("other,*", "lab.invalid", True),
    ],
)
def test_no_proxy_names(lab, monkeypatch, no_proxy, host, is_exempt):
    with Proxy("http", lab.port) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", proxy.url)
        monkeypatch.setenv("NO_PROXY", no_proxy)
        lab.write(cluster=BEHIND_PROXY | {"server": f"https://{host}:6443"})

        assert connect(None).configuration.proxy == (None if is_exempt else proxy.url)
        if not is_exempt:  # Otherwise kubectl would look the name up, beyond loopback.
            assert lab.user()["username"] == "admin"
            assert proxy.asked == [host] * 3


@pytest.mark.parametrize(
    ("no_proxy", "host", "is_exempt"),
    [
        ("192.0.2.9/24", "192.0.2.1", True),
        ("192.0.2.1:443", "192.0.2.1", True),
        ("192.0.2.1:6443,192.0.2.128/25", "192.0.2.1", False),
        ("2001:db8::/32", "[2001:db8::1]", True),
        ("2001:db8:0::1", "[2001:db8::1]", True),
        ("[2001:db8::1]:443", "[2001:db8::1]", True),
        ("192.0.2.0/24,,:443", "[2001:db8::1]", False),
    ],
)
def test_no_proxy_addresses(lab, monkeypatch, no_proxy, host, is_exempt):
    monkeypatch.setenv("HTTPS_PROXY", "http://127.0.0.1:1")
    monkeypatch.setenv("NO_PROXY", no_proxy)

    assert (proxy_for(f"https://{host}", None) is None) == is_exempt


@pytest.mark.parametrize("password", ["hunter2", "hunter2/x", "a@hunter2", "[hunter2"])
def test_a_password_in_the_servers_url_is_never_shown(lab, password):
    lab.write({"token": "wrong"}, {"server": lab.plane.url.replace("//", f"//anna:{password}@")})

    message = lab.refusal()

    assert "hunter2" not in message
    assert f"at {lab.plane.url} does not accept" in message or "must be a URL" in message


def names_across(change, monkeypatch):
    """Whom both clients are taken for, before and after a change, without starting again."""
    monkeypatch.setattr(async_client, "_HEADER_SECONDS", 0)
    client = connect(None)

    async def asking(reader):
        before = [ask(client), await ask_on(reader)]
        change()
        return [each["username"] for each in (*before, await ask_on(reader), ask(client))]

    return ask_async(client, asking)


@pytest.mark.parametrize("emptied", [False, True])
def test_a_token_file_is_read_again(lab, monkeypatch, emptied):
    lab.write({"tokenFile": lab.file("token", lab.plane.token + "\n")})

    names = names_across(lambda: lab.file("token", "" if emptied else lab.plane.robot), monkeypatch)

    assert names == ["admin"] * 2 + ["admin" if emptied else ROBOT] * 2


def test_a_plugins_expired_certificate_is_replaced(lab, monkeypatch):
    def issue(pair):
        status = {"clientCertificateData": pair[0], "clientKeyData": pair[1]}
        return lab.plugin(prints(**status, expirationTimestamp="2020-01-01T00:00:00Z"))

    lab.write(issue(ANNA))

    assert names_across(lambda: issue(BORIS), monkeypatch) == ["anna", "anna", "boris", "boris"]


def test_a_plugin_runs_again_only_after_a_401_and_never_falls_back_to_anonymous(lab):
    lab.write(lab.plugin(prints(token="revoked")))
    client = connect(None)
    lab.plugin("exit 1")

    with pytest.raises(ApiError, match="does not accept these credentials"):
        ask(client)
    for asking in (ask, ask_async):
        with pytest.raises(ApiError, match="cannot get credentials: the exec plug-in"):
            asking(client)
    lab.plugin(prints(**lab.admin))
    assert ask(client)["username"] == "admin"


def test_a_plugins_error_output_is_logged_and_never_put_in_a_reply(lab, caplog):
    lab.write(lab.plugin(prints(**lab.admin, expirationTimestamp="2020-01-01T00:00:00Z")))
    client = connect(None)
    lab.plugin("echo vault-7 refuses key 1234 >&2; exit 3")

    def read(calls):
        reader = AsyncReader(calls, Watches(client, (), built_in_registry()))
        return reader.fetch(Get(NAMESPACE_KIND, "default", None), time.monotonic() + 60)

    failure = ask_async(client, read)

    assert (
        str(failure) == """cannot read Namespace "default": the call failed; see Keelhook's log"""
    )
    assert "vault-7 refuses key 1234" in caplog.text
