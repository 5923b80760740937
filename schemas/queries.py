"""What may be asked, on the command line and over HTTP alike."""

import json
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator, model_validator

from schemas import limits
from schemas.events import DraftItem
from schemas.settings import DEFAULT_CONTEXT, HalfLifeHours, Weights
from schemas.spelling import Id, fold, main_language

ANY_LANGUAGE = "any"
PAGE_LENGTH = 10

SimilarBy = Literal["content", "tags", "readers", "blend"]

_Limit = Annotated[int, Field(ge=1, le=limits.PAGE_SIZE)]
_Folded = Annotated[list[Annotated[str, AfterValidator(fold)]], Field(max_length=limits.NAMES)]


class _Query(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


class Filters(_Query):
    """An item must pass every kind of filter, and match any one value of a kind."""

    language: Annotated[str, AfterValidator(main_language)] | None = None
    """A language tag or `any`. When left out, that of the item or the reader, else the default one."""
    exclude: list[Id] = Field(default_factory=list, max_length=limits.NAMES)
    """Ids to leave out."""
    type: _Folded = Field(default_factory=list)
    """Only items of one of these types."""
    category: _Folded = Field(default_factory=list)
    """Only items in one of these categories."""
    label: _Folded = Field(default_factory=list)
    """Only items with one of these labels."""
    author: _Folded = Field(default_factory=list)
    """Only items by one of these authors."""
    not_type: _Folded = Field(default_factory=list)
    not_category: _Folded = Field(default_factory=list)
    not_label: _Folded = Field(default_factory=list)
    max_age_days: float | None = Field(None, ge=0)
    min_score: float = 0.0


class _Asker(_Query):
    context: str = DEFAULT_CONTEXT
    reader: str | None = None
    """Who is asking. It chooses the arm of a split, and counts for `unread`."""
    signature: str | None = None
    """Stands in for a key in a public context, for a reader who is not anonymous."""


class ListQuery(Filters, _Asker):
    offset: int = Field(0, ge=0, le=limits.PAGE_OFFSET)
    unread: bool = False
    """Only items that `reader` has not acted on. It is guarded as their feed is."""

    @model_validator(mode="after")
    def _unread_needs_a_reader(self) -> Self:
        if self.unread and not self.reader:
            raise ValueError("unread: needs a reader")
        return self

    @property
    def reads_history(self) -> bool:
        return self.unread


class TrendingQuery(ListQuery):
    limit: _Limit = PAGE_LENGTH
    half_life_hours: HalfLifeHours | None = None
    """After how long a read counts half. When left out, the setting `trending.half_life_hours`."""


class FeedQuery(ListQuery):
    limit: _Limit = PAGE_LENGTH
    reader: str

    @property
    def reads_history(self) -> bool:
        return True


class SearchQuery(ListQuery):
    """Without `language`, it finds items of every language."""

    q: str = Field(min_length=1, max_length=limits.SEARCH_CHARS)
    limit: _Limit = PAGE_LENGTH


class DraftQuery(ListQuery):
    by: Literal["content", "tags", "blend"] = "content"
    """A draft has no readers, so its blend is its list by content."""
    limit: _Limit | None = None
    """When left out 10, or by tags the setting `tags.top_k`."""


class SimilarQuery(ListQuery):
    id: str | None = None
    url: str | None = Field(None, max_length=limits.LINE_CHARS)
    """Finds the source in place of `id`."""
    by: SimilarBy = "content"
    """`readers` lists what is read together, and `blend` joins that with content."""
    limit: _Limit | None = None
    """When left out 10, or by tags the setting `tags.top_k`."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.id is None) == (self.url is None):
            raise ValueError("id: give the item's id or its url, and not both")
        return self


class Draft(_Query):
    item: DraftItem
    markdown: str | None = Field(None, max_length=limits.DRAFT_BYTES)
    """The body as Markdown. It wins over the item's `text` and `html`."""

    @field_validator("item", mode="before")
    @classmethod
    def _not_too_large(cls, item: object) -> object:
        if (
            isinstance(item, dict)
            and len(json.dumps(item, ensure_ascii=False).encode(errors="replace")) > limits.DRAFT_BYTES
        ):
            raise ValueError(f"a draft may have {limits.DRAFT_BYTES // limits.MIB} MiB")
        return item


class PageList(Filters):
    list: Literal["similar", "tags", "readers", "blend", "feed", "trending"]
    limit: Annotated[int, Field(ge=1, le=limits.ENTRIES_ON_A_PAGE)] | None = None
    """When left out 10, or for `tags` the setting `tags.top_k`."""
    offset: int = Field(0, ge=0, le=limits.PAGE_SIZE)
    unread: bool = False
    half_life_hours: HalfLifeHours | None = None
    """For `trending`."""
    has_url: bool = False
    """Only items that a page can link to, whose url is relative or starts with http or https."""

    @field_validator(
        "exclude",
        "type",
        "category",
        "label",
        "author",
        "not_type",
        "not_category",
        "not_label",
        mode="before",
    )
    @classmethod
    def _one_stands_for_a_list(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value


class PageQuery(_Asker):
    """Several lists at once. No item comes twice, nor the page's own."""

    id: Id | None = None
    """The page's own item."""
    url: str | None = Field(None, max_length=limits.LINE_CHARS)
    """Finds it in place of `id`."""
    shown: list[Id] = Field(default_factory=list, max_length=limits.NAMES)
    """Ids that the page shows already. No list has them, nor their copies."""
    lists: list[PageList] = Field(min_length=1, max_length=limits.LISTS_ON_A_PAGE)

    @model_validator(mode="after")
    def _lists_have_what_they_need(self) -> Self:
        if self.id is not None and self.url is not None:
            raise ValueError("id: give the item's id or its url, and not both")
        for place, one in enumerate(self.lists):
            if one.list not in ("feed", "trending") and self.id is None and self.url is None:
                raise ValueError(f"lists.{place}: {one.list} needs the page's id or url")
            if one.unread and not self.reader:
                raise ValueError(f"lists.{place}: unread needs a reader")
            if one.half_life_hours and one.list != "trending":
                raise ValueError(f"lists.{place}: half_life_hours is for trending")
        return self

    @property
    def reads_history(self) -> bool:
        return bool(self.reader) and any(one.unread or one.list == "feed" for one in self.lists)


class ExplainQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    id: str
    other: str
    context: str = DEFAULT_CONTEXT
    limit: _Limit = Field(PAGE_LENGTH, description="The length of the list that `placement` is about.")


class LookupQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    q: str = Field("", max_length=limits.LINE_CHARS)
    context: str = DEFAULT_CONTEXT
    limit: _Limit = 20


class PreviewQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    id: str
    weights: Weights
    context: str = DEFAULT_CONTEXT
    limit: _Limit = PAGE_LENGTH


class FeedsExport(Filters):
    context: str = DEFAULT_CONTEXT
    limit: _Limit | None = None
    """When left out, the setting `top_k`."""
    readers: list[str] | None = Field(None, max_length=limits.EXPORTED_READERS)
    """When left out, all of whom something is held."""


class ExportQuery(FeedsExport):
    """The filters, `limit` and `readers` go with `feeds`."""

    by: SimilarBy = "content"
    """Which of each item's lists."""
    feeds: bool = False
    events: bool = False

    @model_validator(mode="after")
    def _filters_are_for_feeds(self) -> Self:
        given = self.model_dump(exclude={"context", "by", "feeds", "events"})
        if self.by != "content" and (self.feeds or self.events):
            raise ValueError("by: goes with neither feeds nor events")
        if not self.feeds and (names := [name for name, value in given.items() if value]):
            raise ValueError(f"{names[0]}: goes with feeds=true")
        return self


class ReportQuery(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    context: str = DEFAULT_CONTEXT
    since: str | None = None
    """The start of the period: a date or time."""
    until: str | None = None
    """Its end. A date counts as a whole day."""
    days: Annotated[float, Field(gt=0, le=1e6)] | None = None
    """Its length, counted back from `until` or from now."""
    limit: int = Field(20, ge=1, le=limits.REPORT_ROWS)
    """How many rows each table has at most."""
