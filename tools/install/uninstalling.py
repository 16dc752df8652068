"""Undo an install without asking anything of Keelhook itself. Each step is safe to repeat."""

from collections.abc import Callable
from functools import partial

from keelhook.app.cluster.client import CRD, path_of
from keelhook.app.tls.secret_store import secret_files
from keelhook.certs.issue import issued_here
from keelhook.certs.keyring import CERTIFICATE, certificates_in
from keelhook.conversion import Registry
from keelhook.manifests.deployment import Deployment
from keelhook.manifests.kinds import DEPLOYMENT, convertible_kinds
from keelhook.manifests.names import DEFAULT_NAMESPACE, LABELS, NAME, OWN_SECRET, Endpoint, named
from keelhook.manifests.rbac import conversion_access
from keelhook.manifests.registrations import VALIDATING, trial_registration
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
from keelhook.tools.install.records import ConverterRecord, InstallRecord
from keelhook.tools.install.registering import unregister
from keelhook.webhooks.model.catalog import Catalog
from keelhook.webhooks.model.settings import Settings


def uninstall(writer: Writer, registry: Registry, *, agrees: Callable[[str], bool]) -> None:
    """`agrees` is shown what would be lost, if anything, before the first change."""
    client = writer.client
    registered = read_registrations(client)
    endpoint = registered_endpoint(registered)
    namespace = deployed_namespace(client)
    if namespace is None and endpoint and not endpoint.url:
        namespace = endpoint.namespace
    # First, while the registrations still tell which converter is ours.
    touched = _hand_back_crds(writer, registry, endpoint, agrees)
    writer.delete(trial_registration(Endpoint()))
    unregister(writer, registered.values())
    had_access = _revoke_conversion_access(writer, registry)
    if namespace:
        _remove_deployment(writer, namespace)
    if not (touched or registered or had_access or namespace):
        writer.say("Keelhook is not installed.")


def uninstall_conversion(
    writer: Writer, registry: Registry, *, agrees: Callable[[str], bool]
) -> None:
    """Hands the CRDs back, and leaves admission as it is. `agrees` is as for `uninstall`."""
    registered = read_registrations(writer.client)
    record = InstallRecord.on(registered.get(VALIDATING))
    if not _hand_back_crds(writer, registry, registered_endpoint(registered), agrees):
        writer.say("Keelhook converts no CRD.")
    if record and record.conversion and not tool_of(registered[VALIDATING]):
        # Otherwise `status` would ask for the CRDs to be taken over again.
        annotations = record.model_copy(update={"conversion": False}).annotations()
        writer.annotate(registered[VALIDATING], annotations)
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
    writer: Writer, registry: Registry, endpoint: Endpoint | None, agrees: Callable[[str], bool]
) -> bool:
    """False if there was none to hand back."""
    touched = {
        kind: crd
        for kind, crd in crds.read_crds(writer.client, convertible_kinds(registry)).items()
        if ConverterRecord.on(crd) or crds.converted_by_keelhook(crd, endpoint)
    }
    orphans = [kind.name for kind, crd in touched.items() if _loses_its_converter(crd, endpoint)]
    if orphans and not agrees(_what_is_lost(orphans)):
        raise UserError("nothing was changed; add --yes to accept that loss")

    for kind, crd in touched.items():
        after = writer.edit(
            path_of(CRD, kind.crd_name), partial(crds.given_back, endpoint=endpoint)
        )
        converter = crds.converter_of(after)
        by = crds.describe_address(converter) if converter else "nobody"
        writer.report(crd, f"now converted by {by}")
    return bool(touched)


def _loses_its_converter(crd: Json, endpoint: Endpoint | None) -> bool:
    restored = crds.converter_of(crds.given_back(crd, endpoint))
    return bool(crds.converter_of(crd)) and not restored and len(crd["spec"]["versions"]) > 1


def _what_is_lost(kinds: list[str]) -> str:
    return (
        f"These kinds had no converter before Keelhook, and will have none: {', '.join(kinds)}.\n"
        "The API server will then only relabel objects between v1beta1 and v1beta2. Fields that"
        " differ, such as image.format and image.diskFormat or failureDomainDataTemplates, will be"
        " missing from reads in the other version, and lost for good at its next write."
    )


def _remove_deployment(writer: Writer, namespace: str) -> None:
    if tool := tool_of(writer.client.get(path_of(DEPLOYMENT, NAME, namespace))):
        writer.say(
            f"The Deployment {namespace}/{NAME} and its objects were left in place: {tool} owns"
            " them. Remove them there, or it may register the webhooks again."
        )
        return
    # The objects' names depend on no rule, so a broken plug-in cannot stop an uninstall.
    own, with_cert_manager = (
        Deployment(namespace=namespace, image="", cert_manager=cert_manager).objects(
            Catalog(()), Settings()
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
        stored = writer.client.get(path)
        if not stored or not LABELS.items() <= stored["metadata"].get("labels", {}).items():
            continue
        if obj["metadata"]["name"] == OWN_SECRET and _holds_anothers_certificate(stored):
            writer.report(obj, "left in place: Keelhook did not issue its certificate")
        else:
            writer.delete(obj)
    writer.say(f"The namespace {namespace} was left in place, as it may hold other things.")


def _holds_anothers_certificate(secret: Json) -> bool:
    return not all(map(issued_here, certificates_in(secret_files(secret).get(CERTIFICATE, b""))))
