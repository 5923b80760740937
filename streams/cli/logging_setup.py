"""The server's log, on standard error."""

import json
import logging

from schemas.times import rfc3339


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        message = super().format(record)
        return json.dumps(
            {"at": rfc3339(record.created), "level": record.levelname.lower(), "message": message}
        )


def start_logging(as_json: bool) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(
        _JsonLines() if as_json else logging.Formatter("%(asctime)s %(levelname)s %(message)s")
    )
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("streams").setLevel(logging.INFO)
