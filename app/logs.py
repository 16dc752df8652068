"""One JSON object a line, on standard error."""

import json
import logging
import os
import traceback
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import Any

_STANDARD = {*logging.makeLogRecord({}).__dict__, "message", "asctime", "color_message"}
#: It carries the level to the worker process, too.
LEVEL_VARIABLE = "KEELHOOK_LOG_LEVEL"


class LogLevel(StrEnum):
    DEBUG = "debug"
    INFO = "info"
    WARNING = "warning"
    ERROR = "error"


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


def log_as_json(level: LogLevel | None = None) -> None:
    """With no level, that of the process that started this one."""
    level = level or LogLevel(os.environ.get(LEVEL_VARIABLE, LogLevel.INFO))
    os.environ[LEVEL_VARIABLE] = level
    number = logging.getLevelNamesMapping()[level.name]
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    # Libraries stay at warnings, since their debug lines quote URLs, tokens and objects.
    logging.basicConfig(level=max(number, logging.WARNING), handlers=[handler], force=True)
    logging.getLogger("keelhook").setLevel(number)
    # Its retries are reported by whoever made the call, if they fail.
    logging.getLogger("urllib3").setLevel(logging.ERROR)
