"""The last configuration that a replica could use, kept in a ConfigMap for those that follow."""

import hashlib
import logging
import time

from keelhook.app.cluster.client import ApiError, Client, path_of
from keelhook.app.configuration import RefusedSettings
from keelhook.manifests.deployment import CONFIG_KEY
from keelhook.manifests.kinds import CONFIG_MAP
from keelhook.manifests.names import LAST_GOOD_CONFIG_MAP, NAME
from keelhook.objects.errors import UserError

_log = logging.getLogger(__name__)

_FORMAT = "1"
_REFUSED, _REASON = "refused-sha256", "refused-because"
_LONGEST_REASON = 4000
_TIMEOUT = 5.0
#: Seconds until the copy is looked at again: after a success, and after a failure.
_LOOK_AGAIN, _TRY_AGAIN = 60.0, 5.0


class LastGood:
    """A replica writes only when its own file changes, so two that disagree do not take turns."""

    def __init__(self, client: Client, config_map: str) -> None:
        namespace, _, name = config_map.partition("/")
        if not namespace or not name or "/" in name:
            raise UserError(f'--last-good-config takes NAMESPACE/NAME, not "{config_map}"')
        self._client, self._name = client, config_map
        self._path = path_of(CONFIG_MAP, name, namespace)
        self._saved: tuple[bytes | None, RefusedSettings | None] | None = None
        self._next_look = 0.0
        self._failing = False

    def read(self) -> bytes | None:
        text = _data(self._client, self._path).get(CONFIG_KEY)
        return None if text is None else text.encode()

    def save(self, good: bytes | None, refusal: RefusedSettings | None) -> None:
        """Call it often: it does nothing until there is news. A failure is logged and retried."""
        is_news = (good, refusal) != self._saved
        if time.monotonic() < self._next_look and (self._failing or not is_news):
            return
        try:
            stored = _data(self._client, self._path)
            if is_news or CONFIG_KEY not in stored:
                self._write(stored, good, refusal)
        except ApiError as error:
            if not self._failing:
                _log.warning("cannot keep the configuration in %s: %s", self._name, error)
            self._failing, self._next_look = True, time.monotonic() + _TRY_AGAIN
        else:
            self._saved = good, refusal
            self._failing, self._next_look = False, time.monotonic() + _LOOK_AGAIN

    def _write(
        self, stored: dict[str, str], good: bytes | None, refusal: RefusedSettings | None
    ) -> None:
        data = {
            "format": _FORMAT,
            _REFUSED: _digest(refusal.text) if refusal else None,
            _REASON: refusal.reason[:_LONGEST_REASON] if refusal else None,
        }
        # A replica that runs on an older text must not put it in place of a newer one.
        if good is not None and (refusal is None or CONFIG_KEY not in stored):
            data[CONFIG_KEY] = good.decode(errors="replace")
        if any(stored.get(key) != value for key, value in data.items()):
            merge = "application/merge-patch+json"
            self._client.request(
                "PATCH", self._path, {"data": data}, content_type=merge, timeout=_TIMEOUT
            )


def why_refused(client: Client, namespace: str) -> str | None:
    """What the replicas in a namespace hold against the configuration that is stored now."""
    text = _data(client, path_of(CONFIG_MAP, NAME, namespace)).get(CONFIG_KEY, "")
    kept = _data(client, path_of(CONFIG_MAP, LAST_GOOD_CONFIG_MAP, namespace))
    # During an upgrade, an old replica may refuse a rule that a new one knows.
    if kept.get(CONFIG_KEY) == text or kept.get(_REFUSED) != _digest(text.encode()):
        return None
    return kept.get(_REASON)


def _data(client: Client, path: str) -> dict[str, str]:
    return (client.get(path, timeout=_TIMEOUT) or {}).get("data") or {}


def _digest(text: bytes) -> str:
    return hashlib.sha256(text).hexdigest()
