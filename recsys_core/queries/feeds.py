"""The lists that come from what readers do: feeds, what is trending, and what is read together."""

from collections.abc import Iterator

import numpy as np

from recsys_core.feeds import ranking
from recsys_core.feeds.taste import Taste
from recsys_core.pipeline.state import State
from recsys_core.queries.similar import page_of
from recsys_core.readers.counters import TRENDING
from recsys_core.readers.observations import Reader
from schemas.queries import FeedQuery, TrendingQuery
from schemas.results import Feed, FeedEntry, Page, Scored, StoredFeed


def feed(state: State, query: FeedQuery) -> Feed:
    context = state.settings.context_for(query.context, query.reader)
    with state.reading():
        picks = _picks(state, query.reader, context, query.language, query.offset + query.limit)
        picks = picks[query.offset :]
        entries = zip(page_of(state, _scored(state, picks)).items, picks, strict=True)
        return Feed(items=[FeedEntry(**dict(entry), why=pick.why(state.audience)) for entry, pick in entries])


def stored_feed(state: State, reader: str, context: str) -> list[Scored]:
    with state.reading():
        return _scored(state, _picks(state, reader, context, None, state.settings.top_k))


def all_feeds(state: State, context: str) -> Iterator[StoredFeed]:
    state.settings.context(context)
    with state.reading():
        state.commit()
        readers = sorted(reader for reader, _ in state.store.activity.items())
    return (StoredFeed(reader=reader, items=stored_feed(state, reader, context)) for reader in readers)


def trending(state: State, query: TrendingQuery) -> Page:
    state.settings.context(query.context)
    with state.reading():
        found = trending_list(state, query.context, query.language, query.offset + query.limit)
        return page_of(state, found[query.offset :])


def trending_list(state: State, context: str, language: str | None, count: int) -> list[Scored]:
    language = language or state.settings.default_language
    read = state.index.facet(context, language) & np.isfinite(state.audience.levels(TRENDING))
    return _scored(state, ranking.trending_then_new(state.audience, read, count))


def _picks(state: State, reader: str, context: str, language: str | None, count: int) -> list[ranking.Pick]:
    if not state.index.rows:
        return []
    taste = Taste(state.store.readers.get(reader) or Reader(), state.index)
    eligible = taste.eligible(context, language)
    lists = state.neighbours.lists[context]
    return ranking.feed(state.audience, lists, taste, context, eligible, state.versions.model, count)


def _scored(state: State, picks: list[ranking.Pick]) -> list[Scored]:
    return [Scored(id=state.index.ids[pick.row], score=round(pick.score, 6)) for pick in picks]
