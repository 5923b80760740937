"""An item's neighbours: from its stored list where that answers the question, else from a scan."""

from collections.abc import Iterator

import numpy as np

from recsys_core.catalogue.features import Item
from recsys_core.pipeline.state import State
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


def similar(state: State, query: SimilarQuery, public: bool = False) -> Page:
    """With `public`, items outside the context do not exist, and nothing tells why one is hidden."""
    query = query.model_copy(update={"context": state.settings.context_for(query.context, query.reader)})
    with state.reading():
        if public and not state.index.holds(query.id, query.context):
            raise UnknownItemError(f"unknown item {excerpt(query.id)}")
        return page_of(state, _ranked(state, visible_item(state, query.id), query))


def page_of(state: State, entries: list[Scored]) -> Page:
    return Page(items=[Entry(**dict(entry), **dict(state.store.items[entry.id].card())) for entry in entries])


def all_lists(state: State, context: str) -> Iterator[StoredList]:
    """Every list of the context, by id. Other work goes on between one list and the next."""
    state.settings.context(context)
    with state.reading():
        ids = sorted(state.index.ids_in(context))
    found = ((id, list_of(state, id, context, state.settings.top_k)) for id in ids)
    return (StoredList(id=id, items=items) for id, items in found if items is not None)


def stored_list(state: State, kind: ListKind, context: str, row: int) -> Entries:
    """The list as it stands, which during a sweep may be stale."""
    lists = state.neighbours.all_lists[kind, context]
    rows, points = lists.get(row)
    if kind == "tagged":
        return _entries(rows, points_of(points))[: lists.top_k]
    return arranged(state, row, context, _entries(rows, points))[: lists.top_k]


def read_together(state: State, id: str, context: str) -> list[Scored]:
    query = SimilarQuery(id=id, by="readers", context=context, limit=state.settings.top_k)
    return _ranked(state, state.store.items[id], query)


def visible_item(state: State, id: str) -> Item:
    if item := state.store.items.get(id):
        return item
    record = state.store.records.get(id)
    cause = record and (
        record.why_hidden(state.clock(), state.settings.zone) or "it is waiting to be indexed"
    )
    raise UnknownItemError(f"unknown item {excerpt(id)}" + (f": {cause}" if cause else ""))


def title_of(state: State, id: str | None) -> str | None:
    with state.reading():
        item = state.store.items.get(id) if id else None
    return item.display.title if item else None


def list_of(state: State, id: str, context: str, limit: int) -> list[Scored] | None:
    """None unless the item is in the context."""
    with state.reading():
        if not state.index.holds(id, context):
            return None
        return _ranked(state, state.store.items[id], SimilarQuery(id=id, context=context, limit=limit))


def _ranked(state: State, source: Item, query: SimilarQuery) -> list[Scored]:
    settings, allowed = state.settings, _allowed(state, query)
    end = query.offset + (query.limit or (settings.tags.top_k if query.by == "tags" else PAGE_LENGTH))
    if query.by == "readers":
        entries = _entries(*_by_readers(state, source.row, _eligible(state, source, query, allowed)))
    elif query.by == "tags":
        rows, ranks = _best(state, source, query, allowed, state.index.size if query.min_score > 0 else end)
        entries = _entries(rows, points_of(ranks))
    else:
        count = max(end, settings.top_k) if settings.contexts[query.context].max_per_collection else end
        ranking = _entries(*_best(state, source, query, allowed, count))
        entries = arranged(state, source.row, query.context, ranking, allowed)
    kept = [(row, points / POINTS) for row, points in entries if points / POINTS >= query.min_score]
    return [Scored(id=state.index.ids[row], score=score) for row, score in kept[query.offset : end]]


def _entries(rows: Rows, points: Points) -> Entries:
    return list(zip(rows.tolist(), points.tolist(), strict=True))


def _by_readers(state: State, row: int, eligible: Mask) -> tuple[Rows, Points]:
    rows, scores = state.audience.read_together(row)
    points = np.rint(scores * POINTS).astype(np.int32)
    kept = eligible[rows] & (points > 0)
    rows, points = rows[kept], points[kept]
    order = np.lexsort((state.index.ids[rows], -points))
    return rows[order], points[order]


def _best(
    state: State, source: Item, query: SimilarQuery, allowed: Mask | None, count: int
) -> tuple[Rows, Points]:
    """At least that many, if they exist."""
    neighbours = state.neighbours
    lists = (neighbours.tags.lists if query.by == "tags" else neighbours.lists)[query.context]
    own_language = query.language in (None, source.features.language)
    if own_language and lists.has(source.row) and not state.store.sweep.value:  # a sweep means stale lists
        rows, points = lists.get(source.row)
        if allowed is not None:
            rows, points = rows[allowed[rows]], points[allowed[rows]]
        if len(rows) >= count or lists.complete(source.row):
            return rows, points
    similarities = Similarities(Scan(state.index, source.features), query.context)
    eligible = _eligible(state, source, query, allowed)
    if query.by == "tags":
        return neighbours.tags.best(source.row, similarities, eligible, count)
    return similarities.best(eligible, count)


def _eligible(state: State, source: Item, query: SimilarQuery, allowed: Mask | None) -> Mask:
    eligible = state.index.candidates(source.row, query.context, query.language)
    return eligible if allowed is None else eligible & allowed


def _allowed(state: State, query: SimilarQuery) -> Mask | None:
    """The rows that pass the filters, or None when there are none."""
    if not (query.exclude or query.type or query.category or query.label or query.max_age_days is not None):
        return None
    index = state.index
    allowed = np.ones(index.size, bool)
    allowed[index.visible(query.exclude)] = False
    if query.type:
        allowed &= index.having("type", query.type)
    if query.category:
        allowed &= index.having_any("categories", query.category)
    if query.label:
        allowed &= index.having_any("labels", query.label)
    if query.max_age_days is not None:
        allowed &= index.dates[: index.size] >= state.clock() - query.max_age_days * DAY
    return allowed
