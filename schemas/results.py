"""What commands print with --json, and routes answer."""

from pydantic import BaseModel, ConfigDict

from schemas.settings import Signal


class _Result(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Scored(_Result):
    id: str
    score: float


class Card(_Result):
    """What a page needs to show a link. Nothing else about an item is public."""

    title: str | None
    url: str | None
    image: str | None
    type: str | None
    language: str
    date: str


class Entry(Card, Scored):
    pass


class Page(_Result):
    items: list[Entry]


class StoredList(_Result):
    id: str
    items: list[Scored]


class SignalPart(_Result):
    value: float
    weight: float
    contribution: float
    """Value times weight. The contributions add up to the similarity."""
    shared: list[str]
    """The names or words that both items have; words come heaviest first."""


class Explanation(_Result):
    score: float
    similarity: float
    boost: float
    """From `content_weight` and the preference for the other item's type: score = similarity × boost."""
    eligible: bool
    """Whether the other item is in the context and has the same language."""
    signals: dict[Signal, SignalPart]


class Refusal(_Result):
    origin: str
    reason: str


class Receipt(_Result):
    accepted: int
    rejected: int
    errors: list[Refusal]


class RejectedEvent(Refusal):
    at: str
    event: str


class Verdict(_Result):
    lists: int
    checked: int
    faults: list[str]


class Pending(_Result):
    events: int
    """Accepted or on Kafka, and not yet merged."""
    items: int
    """Changed, and not yet embedded and indexed."""
    lists: int
    """To be computed anew."""
    deliveries: int
    """Keys and rejected events not yet written to Redis and Kafka."""


class Status(_Result):
    items: int
    """Visible items."""
    rejected: int
    idle: bool
    pending: Pending
    contexts: dict[str, int]
    model: str
    rarity_table: int
    ignored_fields: dict[str, int]
    ignored_embeddings: int
    unknown_contexts: dict[str, int]
    languages_without_model: dict[str, int]
    notes: list[str]
    """The four counts above, in words."""
    problems: list[str]
    """What an operator has to look at."""
