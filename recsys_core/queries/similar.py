"""An item's neighbours: from its stored list where that answers the question, else from a scan."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from recsys_core.catalogue.features import Item
from recsys_core.content.catalogue import AnyCatalogue, Catalogue
from recsys_core.counters.audience import Audience, Popularity
from recsys_core.queries.arranging import Entries, arranged
from recsys_core.similarity.arrays import Mask, Points, Rows
from recsys_core.similarity.lists import ListKind
from recsys_core.similarity.plain import POINTS
from recsys_core.similarity.scan import Scan, Similarities
from recsys_core.similarity.tag_lists import points_of
from schemas.errors import UnknownItemError, excerpt
from schemas.queries import PAGE_LENGTH, SimilarQuery
from schemas.results import Entry, Page, Scored, StoredList
from schemas.times import DAY

_T = TypeVar("_T")


class _NeedsScanError(Exception):
    pass


def similar(catalogue: Catalogue, popularity: Popularity, query: SimilarQuery, public: bool = False) -> Page:
    """With `public`, items outside the context do not exist, and nothing tells why one is hidden."""
    arm = catalogue.settings.arm_for(query.context, query.reader)
    query = query.model_copy(update={"context": catalogue.settings.context_for(query.context, query.reader)})
    audience = popularity.audience(catalogue.index) if query.by == "readers" else None

    def page(catalogue: AnyCatalogue) -> Page:
        if public and not catalogue.index.holds(query.id, query.context):
            raise UnknownItemError(f"unknown item {excerpt(query.id)}")
        return page_of(
            catalogue, _ranked(catalogue, visible_item(catalogue, query.id).row, query, audience), arm
        )

    return _scanning_if_needed(catalogue, page)


def _scanning_if_needed(catalogue: Catalogue, answer: Callable[[AnyCatalogue], _T]) -> _T:
    try:
        return answer(catalogue)
    except _NeedsScanError:
        with catalogue.live() as live:
            return answer(live)


def page_of(catalogue: AnyCatalogue, entries: list[Scored], arm: str | None = None) -> Page:
    items = [Entry(**dict(entry), **dict(catalogue.store.items[entry.id].card())) for entry in entries]
    return Page(items=items, arm=arm)


def all_lists(catalogue: Catalogue, context: str) -> Iterator[StoredList]:
    """Every list of the context, by id."""
    catalogue.settings.context(context)
    ids = sorted(catalogue.index.ids_in(context))
    found = ((id, list_of(catalogue, id, context, catalogue.settings.top_k)) for id in ids)
    return (StoredList(id=id, items=items) for id, items in found if items is not None)


def stored_list(catalogue: Catalogue, kind: ListKind, context: str, row: int) -> Entries | None:
    """The list as it stands, which during a sweep may be stale. None while it waits for a scan."""
    packed, settings = catalogue.store.lists.get((kind, context, row)), catalogue.settings
    if not packed or (kind == "tagged" and not packed.rows and not packed.complete):
        return None
    rows, points = packed.unpacked()
    if kind == "tagged":
        return _entries(rows, points_of(points))[: settings.tags.top_k]
    return arranged(catalogue, row, context, _entries(rows, points))[: settings.top_k]


def read_together(catalogue: Catalogue, audience: Audience, id: str, context: str) -> list[Scored]:
    query = SimilarQuery(id=id, by="readers", context=context, limit=catalogue.settings.top_k)
    return _ranked(catalogue, catalogue.index.rows[id], query, audience)


def visible_item(catalogue: AnyCatalogue, id: str) -> Item:
    if item := catalogue.store.items.get(id):
        return item
    record = catalogue.store.records.get(id)
    cause = record and (
        record.why_hidden(catalogue.clock(), catalogue.settings.zone) or "it is waiting to be indexed"
    )
    raise UnknownItemError(f"unknown item {excerpt(id)}" + (f": {cause}" if cause else ""))


def title_of(catalogue: Catalogue, id: str | None) -> str | None:
    item = catalogue.store.items.get(id) if id else None
    return item.display.title if item else None


def list_of(catalogue: Catalogue, id: str, context: str, limit: int) -> list[Scored] | None:
    """None unless the item is in the context."""
    query = SimilarQuery(id=id, context=context, limit=limit)
    return _scanning_if_needed(
        catalogue, lambda at: _ranked(at, at.index.rows[id], query) if at.index.holds(id, context) else None
    )


def _ranked(
    catalogue: AnyCatalogue, source: int, query: SimilarQuery, audience: Audience | None = None
) -> list[Scored]:
    settings, allowed = catalogue.settings, _allowed(catalogue, query)
    end = query.offset + (query.limit or (settings.tags.top_k if query.by == "tags" else PAGE_LENGTH))
    if audience:
        entries = _entries(*_by_readers(audience, source, _eligible(catalogue, source, query, allowed)))
    elif query.by == "tags":
        rows, ranks = _best(
            catalogue, source, query, allowed, catalogue.index.size if query.min_score > 0 else end
        )
        entries = _entries(rows, points_of(ranks))
    else:
        count = max(end, settings.top_k) if settings.contexts[query.context].max_per_collection else end
        ranking = _entries(*_best(catalogue, source, query, allowed, count))
        entries = arranged(catalogue, source, query.context, ranking, allowed)
    kept = [(row, points / POINTS) for row, points in entries if points / POINTS >= query.min_score]
    return [Scored(id=catalogue.index.ids[row], score=score) for row, score in kept[query.offset : end]]


def _entries(rows: Rows, points: Points) -> Entries:
    return list(zip(rows.tolist(), points.tolist(), strict=True))


def _by_readers(audience: Audience, row: int, eligible: Mask) -> tuple[Rows, Points]:
    _, rows, scores = audience.read_together(np.array([row]))
    points = np.rint(scores * POINTS).astype(np.int32)
    kept = eligible[rows] & (points > 0)
    rows, points = rows[kept], points[kept]
    order = np.lexsort((audience.index.ids[rows], -points))
    return rows[order], points[order]


def _best(
    catalogue: AnyCatalogue, source: int, query: SimilarQuery, allowed: Mask | None, count: int
) -> tuple[Rows, Points]:
    """At least that many, if they exist."""
    if isinstance(catalogue, Catalogue):
        packed = catalogue.store.lists.get(
            ("tagged" if query.by == "tags" else "similar", query.context, source)
        )
        own_language = query.language in (None, catalogue.index.traits[source].language)
        if own_language and packed and not catalogue.store.sweep.value:  # a sweep means stale lists
            rows, points = packed.unpacked()
            if allowed is not None:
                rows, points = rows[allowed[rows]], points[allowed[rows]]
            if len(rows) >= count or packed.complete:
                return rows, points
        raise _NeedsScanError
    features = catalogue.store.items[catalogue.index.ids[source]].features
    similarities = Similarities(Scan(catalogue.index, features), query.context)
    eligible = _eligible(catalogue, source, query, allowed)
    if query.by == "tags":
        return catalogue.neighbours.tags.best(source, similarities, eligible, count)
    return similarities.best(eligible, count)


def _eligible(catalogue: AnyCatalogue, source: int, query: SimilarQuery, allowed: Mask | None) -> Mask:
    eligible = catalogue.index.candidates(source, query.context, query.language)
    return eligible if allowed is None else eligible & allowed


def _allowed(catalogue: AnyCatalogue, query: SimilarQuery) -> Mask | None:
    """The rows that pass the filters, or None when there are none."""
    if not (query.exclude or query.type or query.category or query.label or query.max_age_days is not None):
        return None
    index = catalogue.index
    allowed = np.ones(index.size, bool)
    allowed[index.visible(query.exclude)] = False
    if query.type:
        allowed &= index.having("type", query.type)
    if query.category:
        allowed &= index.having_any("categories", query.category)
    if query.label:
        allowed &= index.having_any("labels", query.label)
    if query.max_age_days is not None:
        allowed &= index.dates[: index.size] >= catalogue.clock() - query.max_age_days * DAY
    return allowed
