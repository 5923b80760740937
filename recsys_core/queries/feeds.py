"""The lists that come from what readers do: feeds, and what is trending."""

from collections.abc import Sequence

from recsys_core.feeds import ranking
from recsys_core.feeds.view import View
from recsys_core.queries.similar import page_of
from recsys_core.readers.store import Reader
from recsys_core.similarity.arrays import Rows, Values
from schemas.queries import FeedQuery, TrendingQuery
from schemas.results import Feed, FeedEntry, Page, Scored

Listed = list[tuple[str, float]]  # ids with their scores


def feed(view: View, reader: Reader, query: FeedQuery) -> Feed:
    settings = view.catalogue.settings
    context = settings.context_for(query.context, query.reader)
    (picks,) = ranking.feeds(view, [reader], context, query.language, query.offset + query.limit)
    entries = _page(view, _listed(view, picks.rows, picks.scores)[query.offset :]).items
    items = [
        FeedEntry(**dict(entry), why=picks.why(view, rank))
        for rank, entry in enumerate(entries, query.offset)
    ]
    return Feed(items=items, arm=settings.arm_for(query.context, query.reader))


def stored_feeds(view: View, readers: Sequence[Reader], context: str) -> list[Listed]:
    found = ranking.feeds(view, readers, context, None, view.catalogue.settings.top_k)
    return [_listed(view, picks.rows, picks.scores) for picks in found]


def trending(view: View, query: TrendingQuery) -> Page:
    view.catalogue.settings.context(query.context)
    found = trending_list(
        view, query.context, query.language, query.offset + query.limit, query.half_life_hours
    )
    return _page(view, found[query.offset :])


def trending_list(
    view: View, context: str, language: str | None, count: int, half_life_hours: float | None = None
) -> Listed:
    pool = view.pool(context, [language or view.catalogue.settings.default_language])
    return _listed(view, *pool.trending_then_new(min(count, len(pool.read)), half_life_hours))


def _listed(view: View, rows: Rows, scores: Values) -> Listed:
    return list(zip(view.catalogue.index.ids[rows].tolist(), scores.round(6).tolist(), strict=True))


def _page(view: View, listed: Listed) -> Page:
    return page_of(view.catalogue, [Scored(id=id, score=score) for id, score in listed])
