"""From the bytes of one record to an event, or to the reason why it is none."""

import re
from contextlib import suppress
from typing import Any, cast

from pydantic import ValidationError
from pydantic_core import from_json

from schemas import limits
from schemas.errors import describe, excerpt
from schemas.events import EVENT_TYPES, Event
from schemas.flags import flag_name, with_flags_applied
from schemas.spelling import bare_name, fold

_FIELDS = {name for model in EVENT_TYPES.values() for name in model.model_fields}
_NO_FLAGS = {name for name in _FIELDS if not flag_name(name)}
_NAMES_BY_KIND = {
    kind: {bare_name(name): name for name in model.model_fields if not flag_name(name)}
    for kind, model in EVENT_TYPES.items()
}
# To guess between two values of these could show an item to the wrong people.
_UNAMBIGUOUS = {bare_name(name): name for name in ("contexts", "context", "expires_at")}
_RESTRICTING = {*_UNAMBIGUOUS.values(), "published_at"}
_EMPTY: tuple[object, ...] = (None, "", [])


class BadEventError(ValueError):
    """Says what is wrong with one event, as `field: cause` where a field is at fault."""


def event_fields(raw: bytes) -> dict[str, Any]:
    """Under their usual names. Only `event` is checked."""
    fields = with_usual_names(_json_object(raw))
    kind = fields.get("event")
    if not isinstance(kind, str) or (kind not in EVENT_TYPES and (kind := fold(kind)) not in EVENT_TYPES):
        found = "it is missing" if kind is None else f"not {excerpt(kind)}"
        raise BadEventError(f"event: must be one of {', '.join(EVENT_TYPES)}; {found}")
    fields["event"] = kind
    return fields


def parse_event(raw: bytes) -> Event:
    fields = event_fields(raw)
    try:
        if fields["event"] in ("publish", "edit") and (others := fields.keys() - _NO_FLAGS):
            given, fields = fields, with_flags_applied(fields) if any(map(flag_name, others)) else fields
            if fields["event"] != "unpublish":
                _refuse_two_audiences(given)
        return cast(Event, EVENT_TYPES[fields["event"]].__pydantic_validator__.validate_python(fields))
    except ValidationError as error:
        raise BadEventError(describe(error.errors(include_input=False))) from None
    except ValueError as error:
        raise BadEventError(str(error)) from None


def with_usual_names(fields: dict[str, Any]) -> dict[str, Any]:
    """A field's name counts in any letter case, or `Contexts` would be ignored and its item public.

    The exact spelling wins, or else the first. Another stays as it is, and is counted as ignored.
    """
    if fields.keys() <= _FIELDS:
        return fields
    kind = fields.get("event") or next((v for name, v in fields.items() if name.lower() == "event"), None)
    names, renamed = _NAMES_BY_KIND.get(fold(str(kind)), {"event": "event"}), dict(fields)
    for written in fields:
        name = names.get(bare_name(written), written)
        if name not in renamed or (name in _RESTRICTING and renamed[name] in _EMPTY):
            renamed[name] = renamed.pop(written)
    return renamed


def _refuse_two_audiences(fields: dict[str, Any]) -> None:
    for written, value in fields.items():
        name = None if written in _FIELDS else _UNAMBIGUOUS.get(bare_name(written))
        if name and value not in (*_EMPTY, fields[name], [fields[name]]) and [value] != fields[name]:
            raise ValueError(f"{name}: is given twice, in two spellings and with different values")


def readers_named_in(raw: bytes) -> list[str]:
    """Whom a rejected event concerns, even if the rest of it is not JSON."""
    readers = []
    for found in re.findall(rb'(?i)"(?:reader|was)"\s*:\s*("(?:[^"\\]|\\.){1,6200}"|\d{1,1024})', raw):
        with suppress(ValueError):
            readers.append(str(from_json(found)))
    return readers


def _json_object(raw: bytes) -> dict[str, Any]:
    if len(raw) > limits.EVENT_BYTES:
        raise BadEventError(f"the event is larger than the limit of {limits.EVENT_BYTES // limits.MIB} MiB")
    if not raw:
        raise BadEventError("the record has no value; to remove an item, send an unpublish event")
    if raw.startswith(b"\x1f\x8b"):
        raise BadEventError("it is compressed; unpack it, or give the file a name that ends in .gz")
    if raw[:1] == b"\0" and raw[1:2] not in b"{[ \t\r\n":
        raise BadEventError("it has the framing of a Schema Registry; send plain JSON, with no serializer")
    if b"\0" in raw:
        raise BadEventError("not UTF-8: it has zero bytes, as UTF-16 does; save or send it as UTF-8")
    try:
        value = from_json(raw.decode().removeprefix("\ufeff"))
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
