"""One JSON object a line, on standard error."""

import json
import logging
import traceback
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

_STANDARD = {*logging.makeLogRecord({}).__dict__, "message", "asctime", "color_message"}


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage().strip(),
        }
        entry |= {key: value for key, value in vars(record).items() if key not in _STANDARD}
        if record.exc_info and record.exc_info[0]:
            # An exception's text may quote the object, so only its type and place are kept.
            entry["exception"] = record.exc_info[0].__name__
            entry["frames"] = [
                f"{Path(frame.filename).name}:{frame.lineno} {frame.name}"
                for frame in traceback.extract_tb(record.exc_info[2], limit=-20)
            ]
        return json.dumps(entry, default=str)


def log_as_json() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("keelhook").setLevel(logging.INFO)
    # Its retries are reported by whoever made the call, if they fail.
    logging.getLogger("urllib3").setLevel(logging.ERROR)
