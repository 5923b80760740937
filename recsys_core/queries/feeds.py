"""The lists that come from what readers do: feeds, and what is trending."""

import numpy as np

from recsys_core.counters.tallies import TRENDING
from recsys_core.feeds import ranking
from recsys_core.feeds.candidates import View
from recsys_core.feeds.taste import Taste
from recsys_core.queries.similar import page_of
from recsys_core.readers.store import Reader
from schemas.queries import FeedQuery, TrendingQuery
from schemas.results import Feed, FeedEntry, Page, Scored


def feed(view: View, reader: Reader, query: FeedQuery) -> Feed:
    context = view.catalogue.settings.context_for(query.context, query.reader)
    picks = _picks(view, reader, context, query.language, query.offset + query.limit)[query.offset :]
    entries = zip(page_of(view.catalogue, _scored(view, picks)).items, picks, strict=True)
    return Feed(items=[FeedEntry(**dict(entry), why=pick.why(view.audience)) for entry, pick in entries])


def stored_feed(view: View, reader: Reader, context: str) -> list[Scored]:
    return _scored(view, _picks(view, reader, context, None, view.catalogue.settings.top_k))


def trending(view: View, query: TrendingQuery) -> Page:
    view.catalogue.settings.context(query.context)
    found = trending_list(view, query.context, query.language, query.offset + query.limit)
    return page_of(view.catalogue, found[query.offset :])


def trending_list(view: View, context: str, language: str | None, count: int) -> list[Scored]:
    language = language or view.catalogue.settings.default_language
    read = view.catalogue.index.facet(context, language) & np.isfinite(view.audience.levels[TRENDING])
    return _scored(view, ranking.trending_then_new(view.audience, read, count))


def _picks(view: View, reader: Reader, context: str, language: str | None, count: int) -> list[ranking.Pick]:
    if not view.catalogue.index.rows:
        return []
    taste = Taste(reader, view.catalogue.index)
    return ranking.feed(view, taste, context, taste.eligible(context, language), count)


def _scored(view: View, picks: list[ranking.Pick]) -> list[Scored]:
    ids = view.catalogue.index.ids
    return [Scored(id=ids[pick.row], score=round(pick.score, 6)) for pick in picks]
