"""When two ways of writing an id, a name, a language or a MIME type mean the same."""

import re
import unicodedata
from typing import Annotated

from pydantic import PlainValidator, WithJsonSchema

from schemas import limits
from schemas.errors import excerpt

TRADITIONAL_CHINESE = "zh-Hant"


def fold(name: str) -> str:
    """The form in which labels, categories, collections, contexts and types are compared."""
    if name.isascii():
        return " ".join(name.lower().split())
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold())
    return " ".join(folded.split())


def bare_name(field: str) -> str:
    """The form in which `published_at`, `publishedAt` and `Published-At` are one field.

    A leading underscore stays: `_id` and `_type` are a database's own, beside `id` and `type`.
    """
    return "_" * field.startswith("_") + field.lower().replace("_", "").replace("-", "").replace(" ", "")


def main_language(tag: str) -> str:
    main, *parts = re.split(r"[-_.]", tag.strip().lower())
    if not re.fullmatch(r"[a-z]{2,3}", main):
        raise ValueError(f"{excerpt(tag)} is not a language tag such as en or pt-BR")
    if main == "zh" and "hans" not in parts and {"hant", "tw", "hk", "mo"} & set(parts):
        return TRADITIONAL_CHINESE
    return main


def _text(value: object, most: int) -> str:
    if type(value) is str and len(value) <= most:  # nearly every value
        return value
    if value is False:  # how PHP says "none"
        return ""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError(f"must be text, not {excerpt(value)}")
    text = str(value)
    if len(text) > most:
        raise ValueError(f"has {len(text):,} characters; the limit is {most:,}")
    return text


def _id(value: object) -> str:
    if type(value) is str and value.isascii() and 0 < len(value) <= limits.ID_BYTES:  # nearly every id
        return value
    if isinstance(value, float):
        # Past 2**53 a float has lost digits, and would name another item.
        if not value.is_integer() or abs(value) >= 2**53:
            raise ValueError(f"must be text or a whole number, not {excerpt(value)}")
        value = int(value)
    text = _text(value, limits.EVENT_BYTES)
    if not 0 < len(text.encode()) <= limits.ID_BYTES:
        raise ValueError(f"must have 1 to {limits.ID_BYTES:,} bytes, not {len(text.encode()):,}")
    return text


def _ids(value: object) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(_id, _entries(value))))


def _name(value: object) -> str | None:
    return " ".join(_text(value, limits.NAME_CHARS).split()) or None


def _required_name(value: object) -> str:
    if not (name := _name(value)):
        raise ValueError("must not be empty")
    return name


def _entries(value: object) -> list[object]:
    values = value if isinstance(value, list) else [value]
    if len(values) > limits.NAMES:
        raise ValueError(f"has {len(values):,} entries; the limit is {limits.NAMES:,}")
    return [entry for entry in values if entry is not None]


def _names(value: object) -> tuple[str, ...]:
    return tuple(filter(None, map(_name, _entries(value))))


def _language(value: object) -> str | None:
    tag = _name(value)
    return tag and main_language(tag)


def _mime(value: object) -> str | None:
    return _text(value, limits.NAME_CHARS).partition(";")[0].strip().lower() or None


def _text_schema(most: int) -> dict[str, object]:
    return {"type": ["string", "number"], "maxLength": most}


_NAME_SCHEMA = _text_schema(limits.NAME_CHARS)
_NAME_LIST_SCHEMA = {"type": "array", "items": _NAME_SCHEMA, "maxItems": limits.NAMES}
_ID_SCHEMA = {"type": ["string", "integer"], "minLength": 1, "maxLength": limits.ID_BYTES}
_ID_LIST_SCHEMA = {"type": "array", "items": _ID_SCHEMA, "maxItems": limits.NAMES}

Id = Annotated[str, PlainValidator(_id), WithJsonSchema(_ID_SCHEMA)]
Ids = Annotated[
    tuple[str, ...], PlainValidator(_ids), WithJsonSchema({"anyOf": [_ID_SCHEMA, _ID_LIST_SCHEMA]})
]
Line = Annotated[
    str | None,
    PlainValidator(lambda value: _text(value, limits.LINE_CHARS).strip() or None),
    WithJsonSchema(_text_schema(limits.LINE_CHARS)),
]
Text = Annotated[
    str | None,
    PlainValidator(lambda value: _text(value, limits.TEXT_CHARS).strip() or None),
    WithJsonSchema(_text_schema(limits.TEXT_CHARS)),
]
Name = Annotated[str | None, PlainValidator(_name), WithJsonSchema(_NAME_SCHEMA)]
RequiredName = Annotated[str, PlainValidator(_required_name), WithJsonSchema(_NAME_SCHEMA)]
Names = Annotated[
    tuple[str, ...], PlainValidator(_names), WithJsonSchema({"anyOf": [_NAME_SCHEMA, _NAME_LIST_SCHEMA]})
]
Language = Annotated[str | None, PlainValidator(_language), WithJsonSchema({"type": "string"})]
Mime = Annotated[str | None, PlainValidator(_mime), WithJsonSchema({"type": "string"})]
