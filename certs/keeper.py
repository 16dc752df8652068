"""Keeps the certificates of one store fresh, beside other processes that do the same."""

from collections.abc import Callable, Set
from datetime import datetime, timedelta
from typing import Protocol

from keelhook.certs.keyring import (
    BUNDLE,
    CERTIFICATE,
    Files,
    certificates_in,
    is_blank,
    read_keyring,
    signed_by_any,
)
from keelhook.certs.renewal import renew

# Each API server learns of a new caBundle through a watch, a moment after it is stored.
SETTLE = timedelta(seconds=4)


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
        #: The bundle that every caller was last seen to hold, and since when.
        self._trusted: tuple[bytes, datetime] | None = None

    def renew(self) -> Files:
        """What to serve now."""
        files = self._store.update(self._renewed)
        if not is_blank(files):
            self._held = files
        return files

    def publish(self) -> None:
        bundle = self._held.get(BUNDLE)
        before, self._trusted = self._trusted, None
        if not bundle:
            return
        trusted, chain = certificates_in(bundle), certificates_in(self._held.get(CERTIFICATE, b""))
        if not any(each in trusted or signed_by_any(each, trusted) for each in chain):
            raise ValueError(f"{BUNDLE} does not vouch for {CERTIFICATE}, so it is held back")
        if self._store.publish(bundle):
            self._trusted = before if before and before[0] == bundle else (bundle, self._clock())

    def _renewed(self, stored: Files) -> Files:
        # Callers would refuse a new authority. So an emptied store gets ours back, or else
        # waits for whoever filled it before.
        emptied = is_blank(stored)
        keyring = read_keyring(self._held if emptied else stored)
        if keyring is None:
            return stored
        now = self._clock()
        bundle, since = self._trusted or (b"", now)
        trusted = bundle == stored.get(BUNDLE) and now - since >= SETTLE
        renewed = renew(keyring, self._hosts, now, bundle_trusted=trusted)
        return stored if not emptied and renewed == keyring else renewed.files()
