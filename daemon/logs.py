"""One JSON object a line, on stderr. Messages name calls by `call_id` and hold nothing else about them."""

import json
import logging
from datetime import UTC, datetime

from aiohttp.http import HttpProcessingError

# At their own lower levels these log addresses, payloads or SQL parameters.
QUIET_LIBRARIES = ("aioice", "aiortc", "alembic", "amqtt", "mqtt", "sqlalchemy", "transitions")


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if record.exc_info and isinstance(error := record.exc_info[1], HttpProcessingError):
            # Its text quotes the request, where a phone system may have put a patient's id or a token.
            line["message"] = f"Refused a malformed HTTP request: {type(error).__name__}"
        elif record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line)


def start_logging(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=level.upper(), handlers=[handler], force=True)
    logging.captureWarnings(capture=True)
    for name in QUIET_LIBRARIES:
        logging.getLogger(name).setLevel(logging.ERROR)
