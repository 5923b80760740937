"""An item's neighbours: from its stored list where that answers the question, else from a scan."""

from collections.abc import Callable, Iterator
from typing import Literal, TypeVar

import numpy as np

from recsys_core.catalogue.features import Features
from recsys_core.content.catalogue import AnyCatalogue, Catalogue, LiveCatalogue
from recsys_core.counters.audience import Audience
from recsys_core.counters.tallies import READERS
from recsys_core.feeds.view import View
from recsys_core.queries.arranging import arranged
from recsys_core.queries.blend import NO_READERS, ReadersParts, blended, readers_parts
from recsys_core.queries.filtering import Selection
from recsys_core.queries.listing import Listed, Listing, listed, listing_of
from recsys_core.similarity.arrays import Mask, Points, Rows
from recsys_core.similarity.lists import ListKind
from recsys_core.similarity.ordering import in_order
from recsys_core.similarity.plain import POINTS
from recsys_core.similarity.scan import Scan, Similarities
from recsys_core.similarity.tag_lists import points_of
from schemas.queries import Filters, SimilarBy
from schemas.results import Scored, StoredList

By = Literal["content", "tags", "blend"]  # the blend is the list by content, with the readers' parts
_T = TypeVar("_T")

NO_FILTERS = Filters()


class NeedsScanError(Exception):
    pass


def similar(
    catalogue: AnyCatalogue, row: int, by: By, selection: Selection, parts: ReadersParts = NO_READERS
) -> Listing:
    """On a snapshot, it raises NeedsScanError unless the stored list has the answer."""
    return listing_of(catalogue, neighbours(catalogue, row, by, selection, parts))


def neighbours(
    catalogue: AnyCatalogue,
    row: int,
    by: By,
    selection: Selection,
    parts: ReadersParts = NO_READERS,
    among: Mask | None = None,
) -> Listed:
    """The entries of `similar`. `among` narrows them as a filter does."""
    allowed = selection.allowed(catalogue) if among is None else selection.narrowed(among, catalogue)
    if isinstance(catalogue, Catalogue):
        ranking = _stored(catalogue, row, by, selection, allowed)
    else:
        features = catalogue.store.items[catalogue.index.ids[row]].features
        ranking = _scanned(catalogue, features, row, by, selection, allowed)
    return _finished(catalogue, row, by, selection, ranking, allowed, parts)


def similar_to_draft(
    catalogue: LiveCatalogue, draft: Features, id: str, by: By, selection: Selection
) -> Listed:
    allowed = selection.allowed(catalogue)
    ranking = _scanned(catalogue, draft, catalogue.index.rows.get(id), by, selection, allowed)
    return _finished(catalogue, None, by, selection, ranking, allowed, NO_READERS)


def read_together(catalogue: Catalogue, audience: Audience, row: int, selection: Selection) -> Listed:
    index, context = catalogue.index, selection.context
    if not audience.totals[READERS, row]:  # as with most of a large catalogue
        return []
    eligible = index.candidates(index.traits[row], row, context, selection.filters.language)
    _, rows, scores = audience.read_together(np.array([row]))
    scores = (scores * index.factors[context][rows]).round(6)
    kept = selection.narrowed(eligible, catalogue)[rows] & (scores > 0)
    return listed(catalogue, *in_order(index, rows[kept], scores[kept], selection.end), selection)


def scanning_if_needed(catalogue: Catalogue, answer: Callable[[AnyCatalogue], _T]) -> _T:
    try:
        return answer(catalogue)
    except NeedsScanError:
        with catalogue.live() as live:
            return answer(live)


def all_lists(view: View, context: str, by: SimilarBy) -> Iterator[StoredList]:
    """Every list of the context, by id, as long as it is in Redis."""
    catalogue, selection = view.catalogue, _whole(view.catalogue, context, by)
    catalogue.settings.context(context)

    def one(id: str) -> list[Scored] | None:
        if by == "readers":
            return _scored(read_together(catalogue, view.audience, catalogue.index.rows[id], selection))
        parts = readers_parts(view.audience, view.panel, id, context) if by == "blend" else NO_READERS
        return list_of(catalogue, id, context, selection.limit, by, parts)

    found = ((id, one(id)) for id in sorted(catalogue.index.owners_in(context)))
    return (StoredList(id=id, items=items) for id, items in found if items is not None)


def list_of(
    catalogue: Catalogue,
    id: str,
    context: str,
    limit: int,
    by: By = "content",
    parts: ReadersParts = NO_READERS,
) -> list[Scored] | None:
    """None unless the item has a list in the context."""

    def answer(at: AnyCatalogue) -> list[Scored] | None:
        if not at.index.has_list(id, context):
            return None
        return _scored(neighbours(at, at.index.rows[id], by, Selection(NO_FILTERS, context, limit), parts))

    return scanning_if_needed(catalogue, answer)


def stored_list(
    catalogue: Catalogue, kind: ListKind, context: str, row: int, parts: ReadersParts = NO_READERS
) -> Listed | None:
    """The list as it stands, which during a sweep may be stale. None while it waits for a scan."""
    packed = catalogue.store.lists.get((kind, context, row))
    if not packed or (kind == "tagged" and not packed.rows and not packed.complete):
        return None
    rows, points = packed.unpacked()
    listable = catalogue.index.listed[context][rows]  # before a sweep, an item may have aged since
    by: By = "tags" if kind == "tagged" else "content"
    ranking = rows[listable], points[listable]
    return _finished(catalogue, row, by, _whole(catalogue, context, by), ranking, None, parts)


def _whole(catalogue: Catalogue, context: str, by: SimilarBy) -> Selection:
    settings = catalogue.settings
    return Selection(NO_FILTERS, context, settings.tags.top_k if by == "tags" else settings.top_k)


def _scored(entries: Listed) -> list[Scored]:
    return [Scored(id=id, score=score) for id, score in entries]


def _needed(catalogue: AnyCatalogue, by: By, selection: Selection) -> int:
    if by == "tags":  # whose scores do not fall along the list
        return catalogue.index.size if selection.filters.min_score > 0 else selection.end
    spreads = catalogue.settings.contexts[selection.context].max_per_collection
    return max(selection.end, catalogue.settings.top_k) if spreads else selection.end


def _stored(
    catalogue: Catalogue, row: int, by: By, selection: Selection, allowed: Mask | None
) -> tuple[Rows, Points]:
    index = catalogue.index
    packed = catalogue.store.lists.get(("tagged" if by == "tags" else "similar", selection.context, row))
    is_own_language = selection.filters.language in (None, index.traits[row].language)
    is_stale = catalogue.store.sweep.value or selection.tried
    if not (packed and is_own_language) or is_stale:
        raise NeedsScanError
    (rows, points), is_complete = packed.unpacked(), packed.complete
    if allowed is not None:
        # Below a group's best item that a filter refuses, one of its copies may belong.
        doubtful = np.flatnonzero(~allowed[rows] & (index.groups[rows] > 0))
        end, is_complete = (doubtful[0], False) if len(doubtful) else (len(rows), is_complete)
        kept = np.flatnonzero(allowed[rows[:end]])
        rows, points = rows[kept], points[kept]
    if len(rows) < _needed(catalogue, by, selection) and not is_complete:
        raise NeedsScanError
    return rows, points


def _scanned(
    catalogue: LiveCatalogue,
    source: Features,
    row: int | None,
    by: By,
    selection: Selection,
    allowed: Mask | None,
) -> tuple[Rows, Points]:
    index, count = catalogue.index, _needed(catalogue, by, selection)
    eligible = index.candidates(source, row, selection.context, selection.filters.language)
    eligible = eligible if allowed is None else eligible & allowed
    if not eligible.any():
        return np.zeros(0, np.intp), np.zeros(0, np.int32)
    all_signals = selection.tried is not None  # also those that no context gives a weight
    rough = index.start_scan(source, all_signals, np.flatnonzero(eligible).astype(np.int32))
    scan = Scan(index, source, rough, all_signals=all_signals)
    similarities = Similarities(scan, selection.context, selection.settings(catalogue).shares)
    if by == "tags":
        return catalogue.neighbours.tags.best(source, similarities, eligible, count)
    return similarities.best(eligible, count)


def _finished(
    catalogue: AnyCatalogue,
    row: int | None,
    by: By,
    selection: Selection,
    ranking: tuple[Rows, Points],
    allowed: Mask | None,
    parts: ReadersParts,
) -> Listed:
    context = selection.context
    if by == "tags":
        return listed(catalogue, ranking[0], points_of(ranking[1]) / POINTS, selection)
    if row is not None and parts:
        ranking = blended(catalogue, row, context, ranking, parts, allowed, _needed(catalogue, by, selection))
    rows, points = arranged(catalogue, row, selection, *ranking, allowed, parts)
    return listed(catalogue, rows, points / POINTS, selection)
