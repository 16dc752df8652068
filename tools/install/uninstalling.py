"""Undo an install without asking anything of Keelhook itself. Each step is safe to repeat."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from keelhook.app.cluster.client import CRD, ApiError, path_of
from keelhook.app.registrations import converters
from keelhook.app.tls.secret_store import secret_files
from keelhook.certs.issue import issued_here
from keelhook.certs.keyring import CERTIFICATE, certificates_in
from keelhook.conversion import Registry
from keelhook.manifests.deployment import Deployment
from keelhook.manifests.kinds import DEPLOYMENT, convertible_kinds
from keelhook.manifests.names import (
    DEFAULT_NAMESPACE,
    LABELS,
    NAME,
    OWN_SECRET,
    ServerEndpoint,
    named,
    title,
)
from keelhook.manifests.rbac import conversion_access
from keelhook.manifests.records import ConverterRecord, InstallRecord
from keelhook.manifests.registrations import trial_registration
from keelhook.objects.errors import UserError
from keelhook.objects.paths import Json
from keelhook.tools.install import crds
from keelhook.tools.install.installed import (
    deployed_namespace,
    read_registrations,
    registered_endpoint,
)
from keelhook.tools.install.objects import Writer, path_to
from keelhook.tools.install.owners import tool_of
from keelhook.tools.install.registering import unregister
from keelhook.tools.install.remembering import forget
from keelhook.webhooks.model.catalog import Catalog
from keelhook.webhooks.model.settings import Settings


class _Unfinished:
    """What could not be done. One step's failure does not stop the next."""

    def __init__(self) -> None:
        self.causes: list[str] = []

    @contextmanager
    def noting(self, what: str) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            if isinstance(error, ApiError) and error.status in (0, 401):
                raise  # No other step would fare better.
            self.causes.append(f"{what}: {error}")

    def raise_if_any(self) -> None:
        if self.causes:
            listed = "".join(f"\n- {cause}" for cause in self.causes)
            raise UserError(
                f"all else is done, but not this:{listed}\nMend it, and run this again."
            )


def uninstall(writer: Writer, registry: Registry, *, agrees: Callable[[str], bool]) -> None:
    """`agrees` is shown what would be lost, if anything, before the first change."""
    client, unfinished = writer.client, _Unfinished()
    registered = read_registrations(client)
    endpoint = registered_endpoint(registered)
    namespace = deployed_namespace(client)
    if namespace is None and endpoint and not endpoint.url:
        namespace = endpoint.namespace
    # First, while the registrations still tell which converter is ours.
    found = _hand_back_crds(writer, registry, endpoint, agrees, unfinished)
    still_converts = bool(unfinished.causes)
    for registration in (trial_registration(ServerEndpoint()), *registered.values()):
        with unfinished.noting(f"{title(registration)} was not deleted"):
            unregister(writer, registration)
    if still_converts:
        writer.say("Keelhook was left running, since a CRD may still need it as its converter.")
    elif unfinished.causes:
        writer.say("Keelhook was left running, since a webhook still calls it.")
    else:
        with unfinished.noting("the remembered mode was not removed"):
            found |= forget(writer)
        with unfinished.noting("the right to patch CRDs was not removed"):
            found |= _revoke_conversion_access(writer, registry)
        if namespace:
            _remove_deployment(writer, namespace, unfinished)
    unfinished.raise_if_any()
    if not (found or registered or namespace):
        writer.say("Keelhook is not installed.")


def uninstall_conversion(
    writer: Writer, registry: Registry, *, agrees: Callable[[str], bool]
) -> None:
    """Hands the CRDs back, and leaves admission as it is. `agrees` is as for `uninstall`."""
    registered, unfinished = read_registrations(writer.client), _Unfinished()
    if not _hand_back_crds(writer, registry, registered_endpoint(registered), agrees, unfinished):
        writer.say("Keelhook converts no CRD.")
    unfinished.raise_if_any()
    for registration in registered.values():
        record = InstallRecord.on(registration)
        if record and record.conversion and not tool_of(registration):
            # Otherwise `status` would ask for the CRDs to be taken over again.
            annotations = record.model_copy(update={"conversion": False}).annotations()
            writer.annotate(registration, annotations)
    _revoke_conversion_access(writer, registry)


def _revoke_conversion_access(writer: Writer, registry: Registry) -> bool:
    """False if there was none to revoke. It may have outlived a pruned deployment."""
    # Its objects are cluster-scoped, so any namespace gives their names.
    access = conversion_access(DEFAULT_NAMESPACE, registry)
    stored = [writer.client.get(path_to(obj)) for obj in access]
    ours = [obj for obj in stored if obj and not tool_of(obj)]
    for obj in ours:
        writer.delete(obj)
    return bool(ours)


def _hand_back_crds(
    writer: Writer,
    registry: Registry,
    endpoint: ServerEndpoint | None,
    agrees: Callable[[str], bool],
    unfinished: _Unfinished,
) -> bool:
    """False if there was none to hand back."""
    touched = {}
    for kind, crd in crds.read_crds(writer.client, convertible_kinds(registry)).items():
        with unfinished.noting(f"{kind.name} was not handed back"):
            if ConverterRecord.on(crd) or converters.converted_by_keelhook(crd, endpoint):
                touched[kind] = crd
    orphans = [kind.name for kind, crd in touched.items() if _loses_its_converter(crd, endpoint)]
    if orphans and not agrees(_what_is_lost(orphans)):
        raise UserError("nothing was changed; add --yes to accept that loss")

    for kind, crd in touched.items():
        with unfinished.noting(f"{kind.name} was not handed back"):
            after = writer.edit(
                path_of(CRD, kind.crd_name), partial(converters.given_back, endpoint=endpoint)
            )
            converter = converters.converter_of(after)
            by = converters.describe_address(converter) if converter else "nobody"
            writer.report(crd, f"now converted by {by}")
    return bool(touched or unfinished.causes)


def _loses_its_converter(crd: Json, endpoint: ServerEndpoint | None) -> bool:
    restored = converters.converter_of(converters.given_back(crd, endpoint))
    return bool(converters.converter_of(crd)) and not restored and len(crd["spec"]["versions"]) > 1


def _what_is_lost(kinds: list[str]) -> str:
    return (
        f"These kinds had no converter before Keelhook, and will have none: {', '.join(kinds)}.\n"
        "The API server will then only relabel objects between v1beta1 and v1beta2. Fields that"
        " differ, such as image.format and image.diskFormat or failureDomainDataTemplates, will be"
        " missing from reads in the other version, and lost for good at its next write."
    )


def _remove_deployment(writer: Writer, namespace: str, unfinished: _Unfinished) -> None:
    if tool := tool_of(writer.client.get(path_of(DEPLOYMENT, NAME, namespace))):
        writer.say(
            f"The Deployment {namespace}/{NAME} and its objects were left in place: {tool} owns"
            " them. Remove them there, or it may register the webhooks again."
        )
        return
    # The objects' names depend on no rule, so a broken plug-in cannot stop an uninstall.
    own, with_cert_manager = (
        Deployment(namespace=namespace, image="", cert_manager=cert_manager).objects(
            Catalog(()), Settings(), InstallRecord()
        )
        for cert_manager in (False, True)
    )
    issued = [
        obj["spec"]["secretName"] for obj in with_cert_manager if obj["kind"] == "Certificate"
    ]
    secrets = [named("v1", "Secret", name, namespace) for name in (OWN_SECRET, *issued)]
    # In reverse, so that the binding which names the namespace outlasts an interruption, and the
    # Secrets go once neither a terminating replica nor cert-manager would put them back.
    _, binding, *rest = own
    planned = [binding, *secrets, *rest, *with_cert_manager[1:]]
    for path, obj in reversed({path_to(obj): obj for obj in planned}.items()):
        if path == path_to(binding) and unfinished.causes:
            continue
        with unfinished.noting(f"{title(obj)} was not deleted"):
            _remove_if_ours(writer, writer.client.get(path))
    writer.say(f"The namespace {namespace} was left in place, as it may hold other things.")


def _remove_if_ours(writer: Writer, stored: Json | None) -> None:
    if not stored or not LABELS.items() <= stored["metadata"].get("labels", {}).items():
        return
    if stored["metadata"]["name"] == OWN_SECRET and _holds_anothers_certificate(stored):
        writer.report(stored, "left in place: Keelhook did not issue its certificate")
    else:
        writer.delete(stored)


def _holds_anothers_certificate(secret: Json) -> bool:
    return not all(map(issued_here, certificates_in(secret_files(secret).get(CERTIFICATE, b""))))
