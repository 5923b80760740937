"""What may be asked, on the command line and over HTTP alike."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from schemas import limits
from schemas.settings import DEFAULT_CONTEXT, HalfLifeHours, Weights
from schemas.spelling import fold, main_language

ANY_LANGUAGE = "any"
PAGE_LENGTH = 10

_Limit = Annotated[int, Field(ge=1, le=limits.PAGE_SIZE)]
_Folded = Annotated[list[Annotated[str, AfterValidator(fold)]], Field(max_length=limits.NAMES)]


class _PageQuery(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    context: str = DEFAULT_CONTEXT
    language: Annotated[str, AfterValidator(main_language)] | None = None
    """A language tag or `any`. When left out, that of the item or the reader, else the default one."""
    offset: int = Field(0, ge=0, le=limits.PAGE_OFFSET)


class TrendingQuery(_PageQuery):
    limit: _Limit = PAGE_LENGTH
    half_life_hours: HalfLifeHours | None = None
    """After how long a read counts half. When left out, the setting `trending.half_life_hours`."""


class FeedQuery(_PageQuery):
    limit: _Limit = PAGE_LENGTH
    reader: str
    signature: str | None = None
    """Stands in for the token in a public context, for a reader who is not anonymous."""


class SimilarQuery(_PageQuery):
    id: str
    by: Literal["content", "tags", "readers"] = "content"
    reader: str | None = None
    """Who is asking; it only chooses the arm of a split."""
    limit: _Limit | None = None
    """When left out 10, or by tags the setting `tags.top_k`."""
    exclude: list[str] = Field([], max_length=limits.NAMES)
    """Ids to leave out."""
    type: _Folded = []
    """Only items of one of these types."""
    category: _Folded = []
    """Only items in one of these categories."""
    label: _Folded = []
    """Only items with one of these labels."""
    max_age_days: float | None = Field(None, ge=0)
    min_score: float = 0.0


class ExplainQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    id: str
    other: str
    context: str = DEFAULT_CONTEXT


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


class ExportQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    context: str = DEFAULT_CONTEXT
    feeds: bool = False
    events: bool = False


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
