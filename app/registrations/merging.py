"""Keelhook's webhooks beside what other managers have put into the same configuration."""

import json
from collections.abc import Iterable, Set

from keelhook.app.cluster.client import FIELD_MANAGER
from keelhook.manifests.names import LABELS, address_of
from keelhook.manifests.records import InstallRecord
from keelhook.manifests.registrations import WEBHOOK_DOMAIN
from keelhook.objects.paths import Json

_WEBHOOKS = "f:webhooks"


def merged(stored: Json, wanted: list[Json], former_selectors: Iterable[Json | None]) -> list[Json]:
    """`wanted`, with all that others have added to `stored`.

    `former_selectors` are the namespace selectors that Keelhook may have written before.
    """
    present = {webhook["name"]: webhook for webhook in stored.get("webhooks", [])}
    former = [selector for selector in former_selectors if selector]
    ours = [
        _webhook(present.get(each["name"], {}), each, former, added_conditions(stored, each))
        for each in wanted
    ]
    return ours + [each for name, each in present.items() if not name.endswith(WEBHOOK_DOMAIN)]


def disowned(stored: Json) -> list[Json] | None:
    """The managedFields in which neither Keelhook nor its installer owns a webhook, if they differ.

    An installer that owned them would remove them with its next server-side apply. And if Keelhook
    did, a rollback to a release that spells them out would end in a conflict.
    """
    entries = stored["metadata"].get("managedFields", [])
    after = [
        entry | {"fieldsV1": {k: v for k, v in entry["fieldsV1"].items() if k != _WEBHOOKS}}
        # The chart tells by a client-side Helm's entry that it must go on rendering the webhooks.
        if entry.get("manager") == FIELD_MANAGER
        or (entry["operation"] == "Apply" and _is_installer(entry))
        else entry
        for entry in entries
    ]
    return None if after == entries else after


def _webhook(stored: Json, wanted: Json, former: list[Json], added: Set[str]) -> Json:
    ours = wanted.get("matchConditions", [])
    foreign = added - {condition["name"] for condition in ours}
    conditions = ours + [c for c in stored.get("matchConditions", []) if c["name"] in foreign]
    webhook = stored | wanted
    webhook |= {
        "clientConfig": _client_config(stored.get("clientConfig", {}), wanted["clientConfig"]),
        "matchConditions": conditions,
        "namespaceSelector": _selector(stored, wanted, "namespaceSelector", former),
        "objectSelector": _selector(stored, wanted, "objectSelector", []),
    }
    # The API server leaves empty lists out.
    return {key: value for key, value in webhook.items() if value != []}


def _client_config(stored: Json, wanted: Json) -> Json:
    """A Service's caBundle is kept by the certificate's issuer, who knows of a new CA first."""
    homes = [config.get("service", {}).get("namespace") for config in (stored, wanted)]
    if "service" in wanted and homes[0] == homes[1] and stored.get("caBundle"):
        return address_of(wanted) | {"caBundle": stored["caBundle"]}
    return wanted


def _selector(stored: Json, wanted: Json, key: str, former: list[Json]) -> Json:
    """A selector is atomic to managedFields, so an addition is known by not being Keelhook's."""
    found, ours = stored.get(key, {}), wanted.get(key, {})
    old_labels = [pair for each in former for pair in each.get("matchLabels", {}).items()]
    labels = {k: v for k, v in found.get("matchLabels", {}).items() if (k, v) not in old_labels}
    old, new = [term for each in former for term in _terms(each)], _terms(ours)
    terms = [term for term in _terms(found) if term in new or term not in old]
    selector = {
        "matchLabels": labels | ours.get("matchLabels", {}),
        "matchExpressions": terms + [term for term in new if term not in terms],
    }
    return {name: part for name, part in selector.items() if part}


def _terms(selector: Json) -> list[Json]:
    """As the API server stores them, which is without empty `values`."""
    terms = selector.get("matchExpressions") or []
    return [{key: value for key, value in term.items() if value} for term in terms]


def added_conditions(stored: Json, webhook: Json) -> set[str]:
    """The names of the match conditions that another manager has given the webhook."""
    key = "k:" + json.dumps({"name": webhook["name"]}, separators=(",", ":"))
    return {
        json.loads(item.removeprefix("k:"))["name"]
        for entry in stored["metadata"].get("managedFields", [])
        if entry.get("manager") != FIELD_MANAGER and not _is_installer(entry)
        for item in entry["fieldsV1"].get(_WEBHOOKS, {}).get(key, {}).get("f:matchConditions", {})
        if item.startswith("k:")
    }


def _is_installer(entry: Json) -> bool:
    metadata = entry["fieldsV1"].get("f:metadata", {})
    owned = metadata.get("f:labels", {}) | metadata.get("f:annotations", {})
    return any(f"f:{name}" in owned for name in (*LABELS, InstallRecord.annotation))
