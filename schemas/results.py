"""What commands print with --json, and routes answer."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, RootModel

from schemas.settings import FilterRule, Signal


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
    summary: str | None = None
    authors: list[str] = []
    categories: list[str] = []
    extra: dict[str, Any] | None = None


class Entry(Card, Scored):
    pass


class _List(_Result):
    arm: str | None = Field(None, exclude_if=lambda arm: arm is None)
    """In a split, the context that answered this reader."""


class Page(_List):
    items: list[Entry]


class DraftEntry(Entry):
    linked: bool
    """Whether the draft links to it already."""


class DraftPage(_List):
    items: list[DraftEntry]


ReasonKind = Literal["interest", "read_together", "similar", "trending", "taste", "popular", "new"]


class Reason(_Result):
    kind: ReasonKind
    item: str | None
    """For `read_together` and `similar`, what the reader read that led here."""


class FeedEntry(Entry):
    why: Reason | None = None
    """Only for a caller with a key or the token."""


class Feed(_List):
    items: list[FeedEntry]


class PagePart(_Result):
    items: list[Entry]


class FrontPage(_List):
    lists: list[PagePart]
    """In the order in which they were asked for."""
    id: str | None = Field(None, exclude_if=lambda own: own is None)
    """The page's own item, if its `url` found one."""
    timezone: str = Field("UTC", exclude_if=lambda name: name == "UTC")
    """The site's, in which a page shows the day of a date."""


class AnyEvent(RootModel[dict[str, Any]]):
    pass


class StoredFeed(_Result):
    reader: str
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
    """The names or words that both items have, the most telling first. For `links`, how they are linked."""


class BlendScore(_Result):
    score: float
    """The score by content plus `readers_part`."""
    readers_part: float
    readers: int
    """At least so many have read both items. Fewer than three are given as 0."""


ObstacleKind = Literal[
    "itself", "context", "teaser", "blocked", "same_group", "language", FilterRule,
    "no_score", "min_score", "better_copy", "max_per_collection", "ranked_lower",
]  # fmt: skip


class Obstacle(_Result):
    kind: ObstacleKind
    text: str
    """The same as a sentence."""


class Placement(_Result):
    listed: bool
    """Whether `similar` by content gives it, with this `limit` and no filters."""
    place: int | None
    """From 1. It is given past `limit` too, as far as `top_k`."""
    obstacles: list[Obstacle]
    """What keeps it out. There is at least one unless it is listed."""


class Explanation(_Result):
    score: float
    similarity: float
    boost: float
    """From `content_weight`, the type's preference and the rules: score = similarity × boost."""
    eligible: bool
    """Whether the other item passes the context's rules, has the same language, and is no copy."""
    pick: Literal["pinned", "blocked"] | None
    """What an editor has decided about the other item."""
    placement: Placement
    """Where the other item stands in the list that is served."""
    signals: dict[Signal, SignalPart]
    blend: BlendScore | None = None
    """The other item's score in the blend."""


class PreviewEntry(Entry):
    parts: dict[Signal, float]
    """What each signal adds to the score."""


class Preview(_Result):
    items: list[PreviewEntry]
    settings: str
    """The context's whole section of the settings file with these weights, as TOML."""


LabelSource = Literal["author", "editor", "readers", "machine"]


class Label(_Result):
    label: str
    sources: list[LabelSource]
    active: bool
    """Whether it is one of the item's labels. If not, it is a suggestion, or was taken away."""
    votes: int
    """Readers' votes for it, less those against."""


class Picked(_Result):
    pinned: list[str]
    blocked: list[str]
    with_labels: list[str]
    without_labels: list[str]


class ItemDetails(Picked, Card):
    id: str
    text: str | None
    mime: str | None
    group: str | None
    picked_by: str | None
    """Who made the latest picks."""
    picked_at: str | None
    collections: list[str]
    contexts: list[str]
    """Those that hold it."""
    contexts_with_a_list: list[str]
    """Those that hold it, and those that have it as a teaser."""
    published_at: str | None
    expires_at: str | None
    labels: list[Label]
    leading_tags: list[str]
    """The first and second tag of its list by tags."""
    searches: list[str]
    """Most clicked first."""
    pending: bool
    """Whether a change to it has yet to reach the lists."""


class Refusal(_Result):
    origin: str
    reason: str


class Receipt(_Result):
    accepted: int
    rejected: int
    errors: list[Refusal]


class ImportReceipt(Receipt):
    kept_hidden: list[str] = []
    """Items that were unpublished after their source was written."""


class Holding(_Result):
    id: str
    title: str | None
    type: str | None
    published: float
    """The time of its latest `publish`."""
    source: str | None = None
    date: float | None = None
    """Its `published_at`."""
    language: str | None = None
    contexts: tuple[str, ...] = ()
    text_length: int = 0


class RejectedEvent(Refusal):
    at: str
    event: str


class Verdict(_Result):
    lists: int
    checked: int
    faults: list[str]


class Sighting(_Result):
    id: str
    at: str


class LatestReaders(_Result):
    readers: list[Sighting]


class Dossier(_Result):
    reader: str
    actions: list[dict[str, Any]]
    profile: dict[str, Any] | None
    votes: list[dict[str, Any]]
    replaced: list[dict[str, Any]]
    """Profiles and votes that gave way to a later one under another of the reader's ids."""
    aliases: list[dict[str, str]]
    """Those that name this id, as `reader` or as `was`."""
    observations: list[dict[str, Any]]
    interests: dict[str, dict[str, float]]
    languages: list[str]
    """Of all that they have read."""
    model_key: str | None
    """The random number by which trained models know the reader."""
    rejected: list[RejectedEvent]
    erased_until: str | None


Horizon = Literal["next read", "next days"]
Method = Literal["feed", "towers", "model-free", "trending", "popular", "current"]


class Interval(_Result):
    """A mean with its 95% confidence interval."""

    mean: float
    low: float
    high: float


class Figures(_Result):
    """For the first ten entries."""

    ndcg: float
    recall: float
    coverage: float
    ndcg_interval: Interval | None = None
    feed_gain: Interval | None = None
    """The feed's nDCG less this method's, on the same questions."""


class Evaluation(_Result):
    held_out_from: str
    held_out_until: str
    feeds: int
    methods: dict[Method, Figures]
    """For that many feeds, against what their readers took up in the next days."""
    reads: int = 0
    next_read: dict[Method, Figures] = {}
    """For the feeds just before that many reads, against those reads."""


class Training(_Result):
    at: str
    outcome: str
    failed: bool = False
    published: int | None = None
    evaluation: Evaluation | None = None


class ModelVersion(_Result):
    version: int = 0
    folder: str = ""
    current: bool = False
    trained_at: str
    towers: bool
    """False when it holds only the content model."""
    embedding_model: str
    evaluation: Evaluation | None


class ModelVersions(_Result):
    versions: list[ModelVersion]


class Pending(_Result):
    events: int
    """Accepted or on Kafka, and not yet merged."""
    items: int
    """Changed, and not yet indexed."""
    lists: int
    """To be computed anew."""
    vectors: int
    """Of items that are indexed by their words, and not yet embedded."""
    readers: int
    """With feedback that is not yet counted."""
    deliveries: int
    """Keys and records not yet written to Redis and Kafka."""


class Delay(_Result):
    """In seconds, for the latest live changes since the server started."""

    count: int
    median: float
    p99: float
    slowest: float


class Share(_Result):
    parts: list[int]
    """The partitions, of 32, whose readers this worker has and whose keys it writes."""
    lexicon: str
    """Names the rarity table. It is the same on all workers once they are idle."""


class Status(_Result):
    items: int
    """Visible items."""
    readers: int
    rejected: int
    idle: bool
    pending: Pending
    freshness: dict[Literal["lists", "redis"], Delay]
    """From an item's event arriving until it is there."""
    contexts: dict[str, int]
    embedding_model: str
    rarity_table: int
    share: Share | None
    model_version: int | None
    model_trained_at: str | None
    last_training: Training | None
    training_since: str | None = None
    """When the training began that is running now, on any worker."""
    pixel_drops: dict[str, int]
    """By reason, since the server started."""
    ignored_fields: dict[str, int]
    ignored_embeddings: int
    unknown_contexts: dict[str, int]
    languages_without_model: dict[str, int]
    apparent_languages: dict[str, int]
    """What the items that name no language look like, if many are plainly not in `default_language`."""
    overruled_takedowns: list[str]
    """Items whose unpublish lost to a publish with a later time; the latest 1,000."""
    overruled_erases: int
    """Readers who had done something after the time of their erase."""
    notes: list[str]
    """The seven fields above, in words."""
    problems: list[str]
    """What an operator has to look at."""
