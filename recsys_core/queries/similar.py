"""An item's neighbours: from its stored list where that answers the question, else from a scan."""

from collections.abc import Iterator

import numpy as np

from recsys_core.catalogue.features import Item
from recsys_core.pipeline.state import State
from recsys_core.similarity.arrays import Mask, Points, Rows
from recsys_core.similarity.plain import POINTS
from recsys_core.similarity.scan import Scan, Similarities
from schemas.errors import UnknownItemError, excerpt
from schemas.queries import SimilarQuery
from schemas.results import Entry, Page, Scored, StoredList
from schemas.times import DAY


def similar(state: State, query: SimilarQuery, public: bool = False) -> Page:
    """With `public`, items outside the context do not exist, and nothing tells why one is hidden."""
    state.settings.context(query.context)
    with state.reading():
        row = state.index.rows.get(query.id)
        if public and (row is None or not state.index.members[query.context][row]):
            raise UnknownItemError(f"unknown item {excerpt(query.id)}")
        return page_of(state, _ranked(state, visible_item(state, query.id), query))


def page_of(state: State, entries: list[Scored]) -> Page:
    return Page(items=[Entry(**dict(entry), **dict(state.store.items[entry.id].card())) for entry in entries])


def all_lists(state: State, context: str) -> Iterator[StoredList]:
    """Every list of the context, by id. Other work goes on between one list and the next."""
    state.settings.context(context)
    with state.reading():
        ids = sorted(state.index.ids_in(context))
    return filter(None, (_whole_list(state, id, context) for id in ids))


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


def _whole_list(state: State, id: str, context: str) -> StoredList | None:
    with state.reading():
        item = state.store.items.get(id)
        if not item or not state.index.members[context][item.row]:
            return None
        query = SimilarQuery(id=id, context=context, limit=state.settings.top_k)
        return StoredList(id=id, items=_ranked(state, item, query))


def _ranked(state: State, source: Item, query: SimilarQuery) -> list[Scored]:
    index, end = state.index, query.offset + query.limit
    excluded = [source.row, *(index.rows[id] for id in query.exclude if id in index.rows)]
    found = _from_stored_list(state, source, query, excluded) if query.by == "content" else None
    if found is None:
        eligible = _eligible(state, source, query)
        eligible[excluded] = False
        if query.by == "readers":
            found = _by_readers(state, source.row, eligible)
        else:
            found = Similarities(Scan(index, source.features), query.context).best(eligible, end)
    rows, points = (array[query.offset : end] for array in found)
    scored = zip(index.ids[rows].tolist(), (points / POINTS).tolist(), strict=True)
    return [Scored(id=id, score=score) for id, score in scored if score >= query.min_score]


def _by_readers(state: State, row: int, eligible: Mask) -> tuple[Rows, Points]:
    rows, scores = state.audience.read_together(row)
    points = np.rint(scores * POINTS).astype(np.int32)
    kept = eligible[rows] & (points > 0)
    rows, points = rows[kept], points[kept]
    order = np.lexsort((state.index.ids[rows], -points))
    return rows[order], points[order]


def _from_stored_list(
    state: State, source: Item, query: SimilarQuery, excluded: list[int]
) -> tuple[Rows, Points] | None:
    lists = state.neighbours.lists[query.context]
    filtered = query.type or query.category or query.label or query.max_age_days is not None
    if filtered or query.language not in (None, source.features.language):
        return None
    if state.store.sweep.value or not lists.has(source.row):  # during a sweep, stored lists may be stale
        return None
    rows, points = lists.get(source.row)
    kept = ~np.isin(rows, excluded)
    enough = kept.sum() >= query.offset + query.limit or lists.complete(source.row)
    return (rows[kept], points[kept]) if enough else None


def _eligible(state: State, source: Item, query: SimilarQuery) -> Mask:
    index, language = state.index, query.language or source.features.language
    eligible = index.facet(query.context, language)
    if query.type:
        eligible &= index.having("type", query.type)
    if query.category:
        eligible &= index.shared("categories", query.category) > 0
    if query.label:
        eligible &= index.shared("labels", query.label) > 0
    if query.max_age_days is not None:
        eligible &= index.dates[: index.size] >= state.clock() - query.max_age_days * DAY
    return eligible
