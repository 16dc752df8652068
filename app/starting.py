"""What a replica puts up with before it serves."""

import logging
import os
import signal
import time
from collections.abc import Callable
from typing import TypeVar

from keelhook.objects.errors import UserError

_log = logging.getLogger(__name__)

Opened = TypeVar("Opened")

_PAUSE = 1.0
#: An API server that has just come back refuses everyone until it has read its roles.
_TRIES_AFTER_OUTAGE = 15


def end_at_once_on_sigterm() -> None:
    """Until the server takes the signal over, there is no request to finish."""
    # Not sys.exit, since whatever is being imported might catch that.
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))


def outlasting_outages(step: Callable[[], Opened]) -> Opened:
    """Repeats a step for as long as the API server is down. A crash would only add a back-off."""
    complaint, spare_tries = "", 0
    while True:
        try:
            return step()
        except UserError as error:
            status = _status_behind(error)
            if status is not None and (status in (0, 429) or status >= 500):
                spare_tries = _TRIES_AFTER_OUTAGE
            elif status in (401, 403) and spare_tries:
                spare_tries -= 1
            else:
                raise
            if str(error) != complaint:
                complaint = str(error)
                _log.warning("waiting for the API server: %s", complaint)
        time.sleep(_PAUSE)


def _status_behind(error: BaseException | None) -> int | None:
    # Imported here, since the cluster's client slows a start that has no use for it.
    from keelhook.app.cluster.client import ApiError

    while error is not None and not isinstance(error, ApiError):
        error = error.__cause__
    return None if error is None else error.status
