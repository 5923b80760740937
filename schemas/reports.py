"""The reports. Each field that is a list of rows is one table."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

ReportName = Literal["flow", "views", "clicks", "searches", "links"]


class _Part(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class _OverAPeriod(_Part):
    since: str | None
    until: str | None


class FlowStep(_Part):
    pages: int
    visits: int
    """With at least that many different items."""
    rate: float | None
    """Their share of all visits."""
    onward_rate: float | None
    """Their share of the visits that came one page less far."""


class FlowDay(_Part):
    day: str
    visits: int
    went_on: int
    rate: float | None


class FlowReport(_OverAPeriod):
    visits: list[int]
    """How many viewed at least 1, 2, 3... different items."""
    steps: list[FlowStep]
    days: list[FlowDay]


class KindClicks(_Part):
    via: str | None
    shows: int
    clicks: int
    rate: float | None


class Linked(_Part):
    id: str
    title: str | None


class DayViews(_Part):
    day: str
    views: int
    finishes: int
    rate: float | None


class ItemViews(Linked):
    views: int
    finishes: int
    rate: float | None


class ViewReport(_OverAPeriod):
    views: int
    """An item counts once in a visit."""
    finishes: int
    """The views in which the item was read to its end."""
    rate: float | None
    days: list[DayViews]
    items: list[ItemViews]
    """The most viewed first."""
    item_count: int
    notes: list[str]


class ItemClicks(Linked):
    shows: int
    clicks: int
    rate: float | None


class Comparison(_Part):
    measure: Literal["click rate", "second page"]
    arm: str
    """A context, or `second - first` for their difference."""
    readers: int | None = None
    count: int | None = None
    out_of: int | None = None
    rate: float | None
    low: float | None
    high: float | None
    """With `low`, the 95% confidence interval."""


class ClickReport(_OverAPeriod):
    kinds: list[KindClicks]
    items: list[ItemClicks]
    unlisted: list[Linked]
    """Not among the first ten of any other item's list, the newest first."""
    unlisted_count: int
    split: list[Comparison]
    notes: list[str]


class QueryDemand(_Part):
    query: str
    clicks: int
    impressions: int
    position: float | None


class AnsweredQuery(QueryDemand):
    id: str | None
    """The nearest article, if one answers the query."""
    title: str | None


class LabelDemand(_Part):
    label: str
    items: int
    clicks: int
    impressions: int


class SearchReport(_Part):
    queries: list[AnsweredQuery]
    labels: list[LabelDemand]
    poorly_placed: list[AnsweredQuery]
    unanswered: list[QueryDemand]


class LinkSource(Linked):
    url: str | None
    score: float


class Orphan(Linked):
    url: str | None
    link_from: list[LinkSource]
    """The related items that should link to it, the best first."""


class LinkReport(_Part):
    orphans: list[Orphan]
    """The items that no other visible item links to, the newest first."""
    orphan_count: int
    notes: list[str]


Report = FlowReport | ViewReport | ClickReport | SearchReport | LinkReport
REPORT_TYPES: dict[ReportName, type[Report]] = {
    "flow": FlowReport,
    "views": ViewReport,
    "clicks": ClickReport,
    "searches": SearchReport,
    "links": LinkReport,
}
