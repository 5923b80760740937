"""What all importers of articles share: the event for a post, and its envelope."""

from collections.abc import Mapping
from typing import IO, Any

from msgspec import json

from recsys_core.catalogue.incoming import Envelope
from schemas import limits
from schemas.errors import TooLargeError
from schemas.flags import Standing, restricted


def post_event(id: object, standing: Standing, fields: Mapping[str, Any]) -> dict[str, Any]:
    event = {"event": "publish", "id": id, **{name: value for name, value in fields.items() if value}}
    return restricted(event, standing)


def enveloped(
    event: Mapping[str, Any], origin: str, source: str | None = None, written: float | None = None
) -> Envelope:
    return Envelope(json.encode(event), origin, written, source=source)


def refused(id: object, origin: str, cause: object, source: str | None = None) -> Envelope:
    """It names the id, so that a sync does not take the post for deleted."""
    return Envelope(json.encode({"id": id}), origin, fault=str(cause), source=source)


def whole_document(file: IO[bytes], name: str) -> bytes:
    content = file.read(limits.DOCUMENT_CHARS + 1)
    if len(content) > limits.DOCUMENT_CHARS:
        raise TooLargeError(
            f"{name}: it may have {limits.DOCUMENT_CHARS // limits.MIB} MiB; export it in parts"
        )
    return content
