"""Keeps the certificates of one store fresh, beside other processes that do the same."""

import logging
from collections.abc import Callable, Set
from datetime import datetime, timedelta
from typing import Protocol

from keelhook.certs.issue import issued_here
from keelhook.certs.keyring import (
    BUNDLE,
    CERTIFICATE,
    Files,
    Keyring,
    certificates_in,
    is_blank,
    read_keyring,
    vouches,
)
from keelhook.certs.renewal import is_premature, renew
from keelhook.certs.repair import salvage

_log = logging.getLogger(__name__)

# Each API server learns of a new caBundle through a watch, a moment after it is stored.
SETTLE = timedelta(seconds=4)
# Someone who copies in a pair of their own may write the key first.
STRAY_KEY_GRACE = timedelta(minutes=1)


class Store(Protocol):
    def read(self) -> Files: ...

    def update(self, change: Callable[[Files], Files]) -> Files:
        """Stores `change(files)` unless it is the same, with no other writer in between."""

    def publish(self, bundle: bytes) -> bool:
        """Hands the bundle to the callers. True only if all of them had it already."""


class Keeper:
    def __init__(self, store: Store, hosts: Set[str], clock: Callable[[], datetime]) -> None:
        self._store = store
        self._hosts = hosts
        self._clock = clock
        #: What the store held when it last held anything.
        self._held: Files = {}
        #: What it held when it was last all Keelhook's, and undamaged.
        self._last_whole: Files = {}
        #: The bundle that every caller was last seen to hold, and since when.
        self._trusted: tuple[bytes, datetime] | None = None
        self._stray_key_since: datetime | None = None
        #: What the change that is being stored mends.
        self._mended: list[str] = []

    def renew(self) -> Files:
        """What to serve now."""
        files = self._store.update(self._renewed)
        if self._mended:
            _log.warning("mended the certificates in %s: %s", self._store, "; ".join(self._mended))
        if files != self._held and not is_blank(files):
            self._held = files
            if read_keyring(files):
                self._last_whole, self._stray_key_since = files, None
            elif any(map(issued_here, certificates_in(files.get(CERTIFICATE, b"")))):
                _log.warning(
                    "not renewing the certificate in %s: Keelhook issued it, but the files beside"
                    " it are damaged or someone else's",
                    self._store,
                )
        return files

    def publish(self) -> None:
        bundle = self._held.get(BUNDLE)
        before, self._trusted = self._trusted, None
        if not bundle:
            return
        if not vouches(bundle, self._held.get(CERTIFICATE, b"")):
            raise ValueError(f"{BUNDLE} does not vouch for {CERTIFICATE}, so it is held back")
        if self._store.publish(bundle):
            self._trusted = before if before and before[0] == bundle else (bundle, self._clock())

    def _renewed(self, stored: Files) -> Files:
        now = self._clock()
        self._mended = []
        # Callers would refuse a new authority. So an emptied store gets ours back, or else
        # waits for whoever filled it before.
        files = self._held if is_blank(stored) else stored
        whole = read_keyring(files)
        keyring, hosts = (whole, self._hosts) if whole else self._salvaged(files, now)
        if keyring is None:
            return stored
        if is_premature(keyring.authority, now) or is_premature(keyring.successor, now):
            self._mended.append("the CA was not valid yet, so a clock is or was wrong")
        bundle, since = self._trusted or (b"", now)
        trusted = bundle == stored.get(BUNDLE) and now - since >= SETTLE
        renewed = renew(keyring, hosts, now, bundle_trusted=trusted)
        return stored if files is stored and renewed == whole else renewed.files()

    def _salvaged(self, files: Files, now: datetime) -> tuple[Keyring | None, Set[str]]:
        saved = salvage(files, self._last_whole, now)
        if saved is None:
            return None, self._hosts
        # Only a process that is already serving can afford to wait.
        if saved.has_stray_key and self._held:
            self._stray_key_since = self._stray_key_since or now
            if now - self._stray_key_since < STRAY_KEY_GRACE:
                return None, self._hosts
        self._mended += saved.damage
        return saved.keyring, self._hosts | saved.hosts
