"""Which replicas write a configuration, while some have other rules than the rest.

Those that started last take it, once. The others give way, and now and then ask whether the
writers still run. So an upgrade takes effect at once, a rollback soon, and nobody takes turns.
"""

from collections.abc import Callable
from enum import Enum, auto

from keelhook.manifests.records import FillRecord

#: Seconds between a replica's challenges, and seconds that the writers have to answer one.
CHALLENGE_AFTER = 20.0
ANSWER_WITHIN = 10.0


class TurnMove(Enum):
    WRITE = auto()
    CHALLENGE = auto()
    WAIT = auto()


class Turn:
    """One replica's view of one configuration."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._written: str | None = None
        #: The other writers' record as it was last seen, and since when it has been so.
        self._seen: tuple[FillRecord, float] | None = None

    def move(self, last: FillRecord | None, catalog: str, install: str) -> TurnMove:
        """`catalog` and `install` are the digests that this replica would record."""
        if last is None or last.by_install or catalog == last.catalog or catalog != self._written:
            self._seen = None
            return TurnMove.WRITE
        now = self._clock()
        if self._seen is None or self._seen[0] != last:
            self._seen = (last, now)
        waited = now - self._seen[1]
        if last.challenged:
            return TurnMove.WRITE if waited >= ANSWER_WITHIN else TurnMove.WAIT
        # Writers that run follow a new install within moments.
        patience = CHALLENGE_AFTER if last.install == install else 1.0
        return TurnMove.CHALLENGE if waited >= patience else TurnMove.WAIT

    def challenged(self) -> None:
        # The answer may come before the next look, and must not pass for the old silence.
        self._seen = None

    def wrote(self, catalog: str) -> None:
        self._written = catalog
