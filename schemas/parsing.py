"""From the bytes of one record to an event, or to the reason why it is none."""

import re

from pydantic import ValidationError
from pydantic_core import from_json

from schemas import limits
from schemas.errors import describe, excerpt
from schemas.events import EVENT_TYPES, Event
from schemas.spelling import fold


class BadEventError(ValueError):
    """Says what is wrong with one event, as `field: cause` where a field is at fault."""


def parse_event(raw: bytes) -> Event:
    fields = _json_object(raw)
    kind = fields.get("event")
    if not isinstance(kind, str) or (kind := fold(kind)) not in EVENT_TYPES:
        found = "it is missing" if kind is None else f"not {excerpt(kind)}"
        raise BadEventError(f"event: must be one of {', '.join(EVENT_TYPES)}; {found}")
    try:
        return EVENT_TYPES[kind].model_validate(fields | {"event": kind})
    except ValidationError as error:
        raise BadEventError(describe(error.errors(include_input=False))) from None


def reader_named_in(raw: bytes) -> str | None:
    """Whom a rejected event concerns, even if the rest of it is not JSON."""
    found = re.search(rb'"reader"\s*:\s*("(?:[^"\\]|\\.){1,6200}"|\d{1,1024})', raw)
    try:
        return str(from_json(found[1])) if found else None
    except ValueError:
        return None


def _json_object(raw: bytes) -> dict[str, object]:
    if len(raw) > limits.EVENT_BYTES:
        raise BadEventError(f"the event is larger than the limit of {limits.EVENT_BYTES // limits.MIB} MiB")
    if not raw:
        raise BadEventError("the record has no value; to remove an item, send an unpublish event")
    if raw.startswith(b"\x1f\x8b"):
        raise BadEventError("it is compressed; unpack it, or give the file a name that ends in .gz")
    if b"\0" in raw:
        raise BadEventError("not UTF-8: it has zero bytes, as UTF-16 does; save or send it as UTF-8")
    try:
        value = from_json(raw.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise BadEventError(f"not UTF-8 at byte {error.start + 1}; save or send it as UTF-8") from None
    except ValueError as error:
        if "hex escape" in str(error) or "surrogate" in str(error):
            raise BadEventError(
                f"not JSON: a text is cut in the middle of an emoji or escape ({error})"
            ) from None
        # The parser counts lines within the event, which would be taken for lines of the file.
        raise BadEventError("not JSON: " + re.sub(r"at line 1 column", "at column", str(error))) from None
    if not isinstance(value, dict):
        raise BadEventError(f"an event is a JSON object, not {excerpt(raw.decode().strip())}")
    return value
