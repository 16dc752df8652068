"""The three kinds of server that `install` can register, and how each is made ready."""

from dataclasses import dataclass
from pathlib import Path

from keelhook.app.cluster.client import CRD, Client, path_of
from keelhook.app.tls.certificates import read_authorities
from keelhook.app.tls.secret_store import secret_files
from keelhook.certs.keyring import BUNDLE
from keelhook.manifests.deployment import Deployment
from keelhook.manifests.kinds import SECRET
from keelhook.manifests.names import NAME, ServerEndpoint, title
from keelhook.objects.errors import UserError
from keelhook.objects.paths import Json
from keelhook.tools.install.edits import without_edited_fields
from keelhook.tools.install.objects import Writer, path_to
from keelhook.tools.install.owners import tool_of

_CERTIFICATES_CRD = "certificates.cert-manager.io"


@dataclass(frozen=True)
class ExternalServer:
    """It runs outside the cluster."""

    url: str
    cert_dir: Path

    @property
    def endpoint(self) -> ServerEndpoint:
        return ServerEndpoint(url=self.url)


@dataclass(frozen=True)
class ForeignDeployment:
    """It runs in the cluster, and `install` must not write its objects."""

    endpoint: ServerEndpoint


Server = ExternalServer | ForeignDeployment | Deployment


def read_bundle(client: Client, server: Server) -> bytes:
    """The CA certificates by which the API server is to trust the server."""
    if isinstance(server, ExternalServer):
        return read_authorities(server.cert_dir / BUNDLE)
    namespace, name = server.endpoint.namespace, server.endpoint.secret
    if bundle := secret_files(client.get(path_of(SECRET, name, namespace))).get(BUNDLE):
        return bundle
    raise UserError(f"the Secret {namespace}/{name} has no {BUNDLE} yet")


def how_to_revive(server: Server) -> str:
    if isinstance(server, ExternalServer):
        return f"start `keelhook serve --cert-dir {server.cert_dir}` where the URL leads"
    return f"see `kubectl -n {server.endpoint.namespace} describe pods` and `logs deploy/{NAME}`"


def how_to_mend_image(server: Server) -> str:
    where = "with --image" if isinstance(server, Deployment) else "in its values or manifests"
    return (
        f"Name another image {where}. Or push this one, and delete the waiting pods in"
        f" {server.endpoint.namespace}, so that it is pulled at once. Then run this again."
    )


def deploy(writer: Writer, deployment: Deployment, objects: list[Json]) -> None:
    """`objects` are the deployment's, with its Namespace first."""
    if deployment.cert_manager and not writer.client.get(path_of(CRD, _CERTIFICATES_CRD)):
        raise UserError("cert-manager is not installed; install it, or leave out --cert-manager")
    namespace, *objects = objects
    # Its Pod Security labels could stop other people's pods in a namespace that exists.
    is_new = writer.client.get(path_to(namespace)) is None
    if is_new:
        writer.apply(namespace)
    for obj in objects:
        if writer.dry_run and is_new and "namespace" in obj["metadata"]:
            writer.report(obj, "created")  # No server can try it before its namespace exists.
        else:
            apply_unless_managed(writer, obj)


def apply_unless_managed(writer: Writer, obj: Json) -> None:
    """Leaves a deployment tool's object alone, and keeps an operator's edits to any other."""
    stored = writer.client.get(path_to(obj))
    if tool := tool_of(stored):
        writer.report(obj, f"left alone: {tool} owns it")
        return
    obj, edited = without_edited_fields(obj, stored) if stored else (obj, [])
    writer.apply(obj)
    for field in edited:
        writer.say(f"{title(obj)} keeps your {field}")
