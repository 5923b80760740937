"""The events that steer lists from outside the items: editors' picks, and search statistics."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from schemas import limits
from schemas.spelling import Id, Ids, Line, Name, Names, RequiredName
from schemas.times import Time

_Count = Annotated[int, Field(ge=0, le=10**12)]


class _EditorEvent(BaseModel):
    model_config = ConfigDict(extra="allow", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False)

    at: Time | None = None
    """When it happened: RFC 3339, a date, or Unix seconds or milliseconds. The latest event wins."""


class Curate(_EditorEvent):
    """An editor's picks for one item. They replace the previous ones, and outlive a publish."""

    event: Literal["curate"]
    id: Id
    pinned: Ids | None = None
    """Items that come first in its list, in this order."""
    blocked: Ids | None = None
    """Items that are left out of its lists."""
    with_labels: Names | None = None
    """Labels that it has, whatever its author and readers say."""
    without_labels: Names | None = None
    """Labels that it never has."""
    by: Name | None = None
    """Who made these picks. For an event sent with a key, it is that key's name."""

    @field_validator("pinned")
    @classmethod
    def _few_pins(cls, pinned: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if pinned and len(pinned) > limits.PINS:
            raise ValueError(f"has {len(pinned):,} entries; the limit is {limits.PINS:,}")
        return pinned


class Search(_EditorEvent):
    """One row of search statistics. It replaces the earlier row with that query and url."""

    event: Literal["search"]
    query: RequiredName
    clicks: _Count | None = None
    impressions: _Count | None = None
    position: Annotated[float, Field(ge=0, le=10**6)] | None = None
    """The average place among the results, from 1."""
    url: Line | None = None
    """The page that was found. Without it, the row is for the whole site."""
