"""The events that a CMS sends, and the table of all kinds of event."""

import json
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    WithJsonSchema,
    field_validator,
    model_validator,
)

from schemas import limits
from schemas.editor_events import Curate, Search
from schemas.links import Links
from schemas.markup import Body, Markup
from schemas.reader_events import READER_EVENTS, Erase, ReaderEvent
from schemas.spelling import Id, Language, Line, Mime, Name, Names, Text
from schemas.times import Time

_SYNONYMS = {"tags": "labels", "category": "categories", "collection": "collections", "context": "contexts"}

ItemField = Literal[
    "title", "text", "url", "image", "language", "mime", "type", "categories", "labels", "collections",
    "contexts", "embedding", "published_at", "expires_at", "summary", "authors", "extra", "group", "links",
]  # fmt: skip

_Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
_Vector = Annotated[list[_Number], Field(max_length=limits.VECTOR_LENGTH, fail_fast=True)]
_VECTOR_SCHEMA = {"type": "array", "items": {"type": "number"}, "maxItems": limits.VECTOR_LENGTH}
_CHUNKS_SCHEMA = {"type": "array", "items": _VECTOR_SCHEMA, "maxItems": limits.VECTOR_CHUNKS}


def _as_chunks(value: object) -> object:
    return [value] if isinstance(value, list) and value and not isinstance(value[0], list) else value


Chunks = Annotated[
    list[_Vector],
    Field(max_length=limits.VECTOR_CHUNKS, fail_fast=True),
    BeforeValidator(_as_chunks),
    WithJsonSchema({"anyOf": [_VECTOR_SCHEMA, _CHUNKS_SCHEMA]}),
]


def _small(extra: dict[str, Any]) -> dict[str, Any]:
    if (
        len(json.dumps(extra, ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode())
        > limits.EXTRA_BYTES
    ):
        raise ValueError(f"may have {limits.EXTRA_BYTES:,} bytes")
    return extra


Extra = Annotated[dict[str, Any], AfterValidator(_small)]
_LENIENT: dict[str, TypeAdapter[Any]] = {
    "summary": TypeAdapter(Line | None),
    "authors": TypeAdapter(Names | None),
    "extra": TypeAdapter(Extra | None),
    "group": TypeAdapter(Id | None),
    "links": TypeAdapter(Links | None),
}


class _ContentEvent(BaseModel):
    model_config = ConfigDict(extra="allow", frozen=True, use_attribute_docstrings=True)

    id: Id
    """The item's id, compared exactly. The number 7 is the id "7"."""
    at: Time | None = None
    """When it happened: RFC 3339, a date, or Unix seconds or milliseconds. The latest event wins."""

    def changes(self) -> dict[str, Any]:
        """The item fields that this event names, under their main names. None clears a field."""
        return {}


class _ItemEvent(_ContentEvent):
    title: Line | None = None
    text: Text | None = None
    """The body, as plain text."""
    html: Markup | None = None
    """The body, as markup. It wins over `text`."""
    url: Line | None = None
    image: Line | None = None
    language: Language | None = None
    """A language tag such as `en` or `pt-BR`."""
    mime: Mime | None = None
    type: Name | None = None
    """The editorial type, such as `review`."""
    categories: Names | None = None
    labels: Names | None = None
    collections: Names | None = None
    """Series, issues or dossiers."""
    contexts: Names | None = None
    """Where the item may appear; `default` when there is none."""
    embedding: Chunks | None = None
    """A vector, or one per chunk of the text. Used when `embedding.model` is "none"."""
    published_at: Time | None = None
    """The item's date. It is hidden until then."""
    expires_at: Time | None = None
    """The item is hidden from then on."""
    summary: Line | None = None
    """Shown with each entry."""
    authors: Names | None = None
    extra: Extra | None = None
    """An object of up to 2 KiB, which comes back with each entry."""
    group: Id | None = None
    """Names the copies and translations of one story. A list holds at most one of them."""
    links: Links | None = None
    """The urls that the body links to, which may be relative to `url`. Without it, those in `html` count."""
    tags: Names | None = None
    """Read as `labels`."""
    category: Names | None = None
    """Read as `categories`."""
    collection: Names | None = None
    """Read as `collections`."""
    context: Names | None = None
    """Read as `contexts`."""
    members_only: bool | None = None
    """A flag: true takes the item out of `default`, into the context `members`."""
    paid_only: bool | None = None
    """A flag: true takes the item out of `default` and `members`, into the context `paid`."""

    @model_validator(mode="before")
    @classmethod
    def _ignore_wrong_shapes(cls, fields: Any) -> Any:
        """A CMS may have sent these names for something else before they had a meaning here."""
        for name in _LENIENT.keys() & fields.keys() if isinstance(fields, dict) else ():
            try:
                _LENIENT[name].validate_python(fields[name])
            except ValidationError:
                fields = {
                    f"{key} (wrong shape)" if key == name else key: value for key, value in fields.items()
                }
        return fields

    @field_validator("embedding")
    @classmethod
    def _chunks_have_one_length(cls, chunks: list[list[float]] | None) -> list[list[float]] | None:
        if chunks and len({len(chunk) for chunk in chunks}) > 1:
            raise ValueError("its chunks differ in length")
        return chunks

    def changes(self) -> dict[str, Any]:
        named = self.model_fields_set & _ITEM_FIELDS
        changes = {name: value for name, value in vars(self).items() if name in named}
        if "html" in changes:
            changes["text"] = (changes.pop("html") or Body()).text or self.text
        for synonym, name in _SYNONYMS.items():
            if synonym in named or name in named:
                names = (changes.get(name) or ()) + (changes.pop(synonym, None) or ())
                changes[name] = tuple(dict.fromkeys(names)) or None
        if "contexts" in changes:  # they replace what earlier flags did
            return {"members_only": None, "paid_only": None} | changes
        return changes


_ITEM_FIELDS = _ItemEvent.model_fields.keys() - _ContentEvent.model_fields.keys()


class DraftItem(_ItemEvent):
    """An item's fields. With the id of a published item, that one is left out of the answer."""

    id: Id = Field(default_factory=str)  # a generated client would send a default, and "" is no id


class _FromAPage(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    page_digest: Name | None = None
    """Written by `import` for a built page. While it stays the same, the page counts as no newer."""


class Publish(_ItemEvent, _FromAPage):
    """The item is visible and has exactly these fields; those left out are cleared."""

    event: Literal["publish"]
    imported_from: Line | None = None
    """Written by `export --events`, so that `import --sync` still knows the item's source."""
    keep_fields: list[ItemField] | None = None
    """Fields that stay as they are when this event leaves them out."""


class Edit(_ItemEvent):
    """Changes the fields named; null clears one. It never shows a hidden item."""

    event: Literal["edit"]
    published: Time | None = None
    """Becomes `published_at` if it is later than the edit, so it never shows a scheduled item."""


class Unpublish(_ContentEvent, _FromAPage):
    """The item is hidden until a later publish, and all but its contexts and dates is forgotten."""

    model_config = ConfigDict(extra="ignore")  # a CMS may send the whole item with it

    event: Literal["unpublish"]


RecordEvent = Publish | Edit | Unpublish | Curate  # those that concern one item
ContentEvent = RecordEvent | Search
CONTENT_EVENTS: dict[str, type[ContentEvent]] = {
    "publish": Publish,
    "edit": Edit,
    "unpublish": Unpublish,
    "curate": Curate,
    "search": Search,
}

Event = ContentEvent | ReaderEvent
EVENT_TYPES: dict[str, type[Event]] = {**CONTENT_EVENTS, **READER_EVENTS}


def key_of(event: Event) -> str:
    """Events with one key keep their order in a log."""
    if isinstance(event, RecordEvent):
        return event.id
    if isinstance(event, Erase):
        return event.reader or event.reader_hash or ""
    return event.query if isinstance(event, Search) else event.reader
