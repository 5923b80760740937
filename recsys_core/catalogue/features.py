"""What the index needs of a visible item. All of it follows from the record and the settings."""

import json
import math
from typing import Literal, get_args

from msgspec import Struct, msgpack
from msgspec.structs import replace
from xxhash import xxh3_128_digest

from recsys_core.catalogue.addresses import resolved
from recsys_core.catalogue.link_terms import MOST_CITED, Links, link_terms
from recsys_core.catalogue.record import Record
from recsys_core.text.embedding import EMBEDDED_CHARS
from recsys_core.text.rarity import RarityTable
from recsys_core.text.term_vectors import TermVector
from recsys_core.text.terms import Terms
from recsys_core.text.words import Wording, count_words
from schemas.results import Card
from schemas.settings import Settings
from schemas.spelling import fold
from schemas.times import DAY, rfc3339

EqualitySignal = Literal["mime", "language", "type"]
OverlapSignal = Literal["categories", "labels", "collections"]
EQUALITY_SIGNALS: tuple[EqualitySignal, ...] = get_args(EqualitySignal)
OVERLAP_SIGNALS: tuple[OverlapSignal, ...] = get_args(OverlapSignal)

_SHORT, _LONG = 100, 10_000  # in counted words


class Features(Struct, frozen=True, gc=False):
    """All that decides an item's scores and where it may appear. Names are folded."""

    language: str
    date: float
    mime: str | None = None
    type: str | None = None
    categories: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    collections: tuple[str, ...] = ()
    contexts: tuple[str, ...] = ()
    keywords: TermVector = TermVector()
    title: TermVector = TermVector()
    has_text: bool = False
    length: float = 0.0  # of its text, from 0 to 1
    links: Links = Links()
    cited: int = 0  # how many other visible items link to it, rounded down to a power of two
    vector: bytes | None = None
    stand_ins: tuple[str, ...] = ()  # machine labels, for an item that has no others
    pinned: tuple[str, ...] = ()
    blocked: tuple[str, ...] = ()
    authors: tuple[str, ...] = ()
    group: str | None = None
    too_old_for: tuple[str, ...] = ()  # the contexts whose `max_age_days` it has passed

    @property
    def tags(self) -> tuple[str, ...]:
        return self.labels or self.stand_ins

    @property
    def body(self) -> TermVector:
        """What another item's title is matched against. Two bare titles meet in `keywords` alone."""
        return self.keywords if self.has_text else TermVector()

    @property
    def prominence(self) -> float:
        """How much it is linked, from 0 to 1."""
        return _scaled(1 + self.cited + self.links.internal, 1, MOST_CITED)


class Display(Struct, frozen=True):
    """What a link to the item shows, and until when. Changing it moves no score."""

    title: str | None
    url: str | None
    image: str | None
    type: str | None
    expires_at: float | None
    summary: str | None = None
    authors: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    extra: str | None = None  # as JSON


class Item(Struct, frozen=True):
    """A visible item as it stands in the index."""

    row: int
    features: Features
    display: Display
    # Digests of what was counted and embedded, so that unchanged text is not worked on again.
    counted: bytes
    embedded: bytes | None
    written_under: int  # the rarity table's number when its words or links last changed

    def card(self) -> Card:
        shown, features = self.display, self.features
        return Card(
            title=shown.title,
            url=shown.url,
            image=resolved(shown.image, shown.url),
            type=shown.type,
            language=features.language,
            date=rfc3339(features.date),
            summary=shown.summary,
            authors=list(shown.authors),
            categories=list(shown.categories),
            extra=json.loads(shown.extra) if shown.extra else None,
        )


def features_of(
    record: Record,
    settings: Settings,
    counts: Terms | None,
    rarities: RarityTable,
    vector: bytes | None,
    now: float,
    id: str = "",
) -> Features:
    """Without `cited` and `stand_ins`, which depend on other items. With no counts it is not `weighed`."""
    fields = record.fields
    features = Features(
        language=language_of(record, settings),
        date=record.date(settings.zone),
        mime=fields.mime,
        type=fold(fields.type or "") or None,
        categories=_folded(fields.categories),
        labels=record.labels(),
        collections=_folded(fields.collections),
        contexts=record.contexts(),
        has_text=bool(fields.text),
        links=link_terms(fields, id),
        vector=vector,
        pinned=record.picks.pinned,
        blocked=record.picks.blocked,
        authors=_folded(fields.authors),
        group=fields.group,
        too_old_for=tuple(sorted(name for name, end in _age_limits(record, settings).items() if end < now)),
    )
    return features if counts is None else weighed(features, fields.title, counts, rarities)


def weighed(features: Features, title: str | None, counts: Terms, rarities: RarityTable) -> Features:
    """With all that follows from the word counts and the rarities."""
    own, links = rarities.of(features.language), features.links
    return replace(
        features,
        keywords=own.keywords(counts, features.has_text),
        title=own.keywords(count_words(Wording(features.language, [title or ""], ""))),
        length=_scaled(float(counts.weights.sum()), _SHORT, _LONG) if features.has_text else 0.0,
        links=replace(links, outgoing=rarities.links.links(links.outgoing.hashes)),
    )


def _scaled(count: float, low: int, high: int) -> float:
    """From 0 to 1 on a logarithmic scale, in steps that a float32 holds."""
    return round(256 * math.log(min(max(count, low), high) / low, high / low)) / 256


def next_change(record: Record, settings: Settings, now: float) -> float | None:
    """When the clock alone may next show the item, hide it, or take it out of lists."""
    limits = (math.nextafter(end, math.inf) for end in _age_limits(record, settings).values() if end >= now)
    times = [*filter(None, [record.next_change(now, settings.zone)]), *(limits if record.published else ())]
    return min(times, default=None)


def _age_limits(record: Record, settings: Settings) -> dict[str, float]:
    ages = ((name, context.rules.max_age_days) for name, context in settings.contexts.items())
    return {name: record.date(settings.zone) + days * DAY for name, days in ages if days}


def display_of(record: Record, settings: Settings) -> Display:
    fields = record.fields
    return Display(
        fields.title,
        fields.url,
        fields.image,
        fields.type,
        record.expiry(settings.zone),
        fields.summary,
        fields.authors or (),
        fields.categories or (),
        fields.extra,
    )


def shown_in(record: Record, settings: Settings, now: float) -> set[str | None]:
    """The contexts that show the item, and None if it is visible at all."""
    if record.why_hidden(now, settings.zone):
        return set()
    return {None, *settings.contexts_of(record.contexts())}


def language_of(record: Record, settings: Settings) -> str:
    return record.fields.language or settings.default_language


def wording_of(record: Record, settings: Settings, with_labels: bool = True) -> Wording:
    fields = record.fields
    headings = [fields.title or "", *(record.labels() if with_labels else ()), *_folded(fields.categories)]
    return Wording(language_of(record, settings), headings, fields.text or "")


def text_to_embed(record: Record, settings: Settings) -> str:
    """Empty when the model is not to be asked."""
    if settings.embedding.supplied or language_of(record, settings) not in settings.embedding.languages:
        return ""
    return "\n".join(filter(None, (record.fields.title, record.fields.text)))[:EMBEDDED_CHARS]


def digest(content: object) -> bytes:
    return xxh3_128_digest(msgpack.encode(content))


def _folded(names: tuple[str, ...] | None) -> tuple[str, ...]:
    return tuple(sorted({fold(name) for name in names or ()}))
