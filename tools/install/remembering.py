"""Finds what the last install asked for, also after the webhook configurations were deleted.

Deleting them is the way out of an outage, and the next install must not then enforce everywhere.
So the ConfigMap beside the replicas holds a copy of the record. Where there is no such ConfigMap,
or it is a tool's and says something else, `install` keeps one of its own.
"""

from collections.abc import Mapping
from dataclasses import replace

from keelhook.app.cluster.client import ApiError, Client
from keelhook.manifests.names import NAME, ServerEndpoint, named
from keelhook.manifests.records import InstallRecord
from keelhook.manifests.registrations import MUTATING, VALIDATING, is_observing
from keelhook.objects.paths import Json
from keelhook.tools.install.objects import Writer, path_to

_OWN_COPY = ("v1", "ConfigMap", f"{NAME}-install", "kube-system")


def registered_record(registered: Mapping[str, Json]) -> InstallRecord | None:
    """The record on the configurations. One of version 1 gets the mode that its webhooks show."""
    validator = registered.get(VALIDATING)
    record = InstallRecord.on(validator) or InstallRecord.on(registered.get(MUTATING))
    if validator is None or (record and record.version > 1):
        return record
    mode = "observe" if is_observing(validator) else "enforce"
    return (record or InstallRecord(version=1)).model_copy(update={"mode": mode})


def remembered_record(client: Client, endpoint: ServerEndpoint) -> InstallRecord | None:
    copy = InstallRecord.on(_own_copy(client)) or InstallRecord.on(deployed_copy(client, endpoint))
    # The CRDs may have been handed back since the copy was made. They tell that themselves.
    return copy and copy.model_copy(update={"conversion": False})


def remember(writer: Writer, record: InstallRecord, endpoint: ServerEndpoint) -> None:
    otherwise = InstallRecord.on(deployed_copy(writer.client, endpoint)) or InstallRecord()
    quiet = replace(writer, say=lambda line: None)
    if (record.enforcement, record.extra_kinds) == (otherwise.enforcement, otherwise.extra_kinds):
        forget(quiet)
    else:
        quiet.apply(record.put_on(named(*_OWN_COPY)))


def forget(writer: Writer) -> bool:
    """False if there was nothing to forget."""
    stored = _own_copy(writer.client)
    return stored is not None and writer.delete(stored)


def deployed_copy(client: Client, endpoint: ServerEndpoint) -> Json | None:
    config_map = named("v1", "ConfigMap", NAME, endpoint.namespace)
    return None if endpoint.url else client.get(path_to(config_map))


def _own_copy(client: Client) -> Json | None:
    try:
        return client.get(path_to(named(*_OWN_COPY)))
    except ApiError as error:
        if error.status != 403:
            raise
        return None  # Someone with these rights cannot have left one either.
