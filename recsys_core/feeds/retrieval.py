"""The sources of candidates. Each takes a batch of readers, and its scores go on to be features."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from recsys_core import kernels
from recsys_core.feeds.batch import Batch, Seeds
from recsys_core.feeds.view import Pool, View
from recsys_core.kernels.shapes import Array, Scores
from recsys_core.models.towers import FrozenTowers
from recsys_core.readers.changes import PANEL_READS
from recsys_core.similarity.arrays import Mask, Rows, Values
from recsys_core.similarity.plain import POINTS
from schemas.results import Reason, ReasonKind

# The columns of each source's scores, and how many candidates the best of some of them bring.
SCORES = {
    "co-reading": {"latest": 0, "recent": 30, "strongest": 0},
    "read next": {"latest": 20},
    "similar readers": {
        "overall": 0,
        "near": 70,
        "nearest": 0,
        "lately": 20,
        "this hour": 0,
        "last hours": 20,
        "today": 0,
        "strongest": 0,
    },
    "content": {"latest": 15, "overall": 30, "strongest": 0},
}
_CO_READING_SEEDS, _READ_NEXT_SEEDS, _CONTENT_SEEDS = 8, 4, 100
_THIS_HOUR, _THIS_DAY, _POPULAR, _NEW, _TASTE, _INTEREST = 15, 30, 20, 25, 30, 50


class Offer(NamedTuple):
    """Reader n may have the first `most` new rows from `starts[n]` to `ends[n]`."""

    reason: ReasonKind
    starts: Array
    ends: Array
    rows: Rows
    most: int
    source: str = ""  # that knows which read led to each


@dataclass(frozen=True)
class Candidates:
    view: View
    batch: Batch
    context: str
    bounds: Array
    rows: Rows
    offers: list[Offer]
    offered_by: Array  # the offer that ranks each highest
    scores: dict[str, Array]  # by source, with a line for each of its scores
    because: dict[str, Rows]
    reader_vectors: Array | None

    @cached_property
    def lengths(self) -> Array:
        return np.diff(self.bounds)

    @cached_property
    def names(self) -> Array:
        return self.view.catalogue.index.names_of(self.rows)

    @cached_property
    def dates(self) -> Values:
        return self.view.catalogue.index.dates.take(self.rows)

    @cached_property
    def ages(self) -> Values:
        """In seconds. On a quiet site, the newest item may be later than the newest feedback."""
        return np.maximum(self.view.audience.now, self.best(self.dates)) - self.dates

    @cached_property
    def chosen(self) -> Mask:
        """Which have a category or label that their reader has chosen."""
        chosen = np.zeros(len(self.rows), bool)
        for reader, choices in enumerate(self.batch.choices):
            if choices.interests:
                own = slice(*self.bounds[reader : reader + 2])
                chosen[own] = _having(self.view, choices.interests)[self.rows[own]]
        return chosen

    def reason(self, place: int) -> Reason:
        """A chosen interest if it has one, else the source that ranks it highest."""
        if self.chosen[place]:
            return Reason(kind="interest", item=None)
        offer, ids = self.offers[self.offered_by[place]], self.view.catalogue.index.ids
        return Reason(
            kind=offer.reason, item=ids[self.because[offer.source][place]] if offer.source else None
        )

    def for_each(self, by_reader: Array) -> Array:
        """From a value for each reader to one for each candidate."""
        return by_reader.repeat(self.lengths, axis=-1)

    def best(self, values: Array) -> Array:
        """For each candidate, the highest value among its reader's."""
        filled = self.lengths.nonzero()[0]
        best: Array = np.maximum.reduceat(values, self.bounds[filled], axis=-1)
        return best.repeat(self.lengths[filled], axis=-1)


def retrieve(view: View, pool: Pool, batch: Batch) -> Candidates:
    index, size = view.catalogue.index, view.catalogue.index.size
    towers = view.model.towers if view.model else None
    vectors = towers.reader_vectors(index, batch.pasts) if towers else None
    found = {
        "co-reading": _co_reading(view, batch),
        "read next": _read_next(view, batch),
        "similar readers": _similar_readers(view, batch),
        "content": _content(view, pool, batch),
    }

    def best_of(source: str, reason: ReasonKind) -> list[Offer]:
        return [
            _best_of(reason, found[source], column, count, view, pool, batch)._replace(source=source)
            for column, count in enumerate(SCORES[source].values())
            if count
        ]

    def shared(reason: ReasonKind, rows: Rows, count: int) -> Offer:
        return Offer(reason, np.zeros(len(batch), np.intp), np.full(len(batch), len(rows)), rows, count)

    # In the order in which they are given as the reason for an entry that several rank alike.
    offers = [
        *_interests(view, pool, batch),
        *best_of("co-reading", "read_together"),
        *best_of("read next", "read_together"),
        *best_of("similar readers", "read_together"),
        *best_of("content", "similar"),
        shared("trending", pool.this_hour, _THIS_HOUR),
        shared("trending", pool.this_day, _THIS_DAY),
        *(
            [_taste(view, pool, batch, tower_scores(view, towers, pool, vectors))]
            if towers and vectors is not None
            else []
        ),
        shared("popular", pool.popular, _POPULAR),
        shared("new", pool.newest, _NEW),
    ]
    _, starts, ends, offered, counts, _ = zip(*offers, strict=True)
    shifts = np.cumsum([0, *map(len, offered[:-1])])[:, None]
    bounds, rows, offered_by = kernels.candidates.unite(
        np.array(starts) + shifts,
        np.array(ends) + shifts,
        np.concatenate(offered),
        np.array(counts),
        batch.acted_on,
        size,
    )
    scores, because = {}, {}
    for source, own in found.items():
        scores[source], because[source] = kernels.candidates.scores_of(bounds, rows, own, size)
    return Candidates(view, batch, pool.context, bounds, rows, offers, offered_by, scores, because, vectors)


def _similar_readers(view: View, batch: Batch) -> Scores:
    (by_reader, by_item, until), size = view.panel, view.catalogue.index.size
    return kernels.retrieval.similar_readers(
        batch.reads, by_reader, by_item, size, view.audience.now, until, PANEL_READS
    )


def _read_next(view: View, batch: Batch) -> Scores:
    seeds = batch.seeds(_READ_NEXT_SEEDS)
    return _added_up(view, seeds, (0.5,), kernels.retrieval.read_next(seeds.rows, *view.panel))


def _co_reading(view: View, batch: Batch) -> Scores:
    seeds = batch.seeds(_CO_READING_SEEDS)
    rows, places = np.unique(seeds.rows, return_inverse=True)
    bounds, others, scores = view.audience.read_together(rows)
    return _added_up(view, seeds, (0.5, 0.9), (bounds[places], bounds[places + 1], others, scores))


def _content(view: View, pool: Pool, batch: Batch) -> Scores:
    seeds = batch.seeds(_CONTENT_SEEDS)
    entries, points, lengths = view.catalogue.similar_to(pool.context, seeds.rows)
    starts = np.arange(len(lengths)) * entries.shape[1]
    lists = starts, starts + lengths, entries.ravel().astype(np.intp), points.ravel() / POINTS
    return _added_up(view, seeds, (0.6, 1.0), lists)


def _added_up(
    view: View, seeds: Seeds, fadings: tuple[float, ...], lists: tuple[Array, Array, Array, Array]
) -> Scores:
    weights = np.array(fadings) ** seeds.steps[:, None] * seeds.outcomes[:, None]
    return kernels.retrieval.add_neighbours(
        seeds.bounds, seeds.rows, weights, lists, view.catalogue.index.size
    )


def tower_scores(view: View, towers: FrozenTowers, pool: Pool, vectors: Array) -> Array:
    """For each reader's vector, a line with a score for each of `pool.for_towers`."""
    index, rows = view.catalogue.index, pool.for_towers
    scores: Array = vectors @ towers.item_vectors(index, pool.context).take(rows, axis=0).T
    scores += towers.age_scores(view.audience.now - index.dates[rows])
    return scores


def _taste(view: View, pool: Pool, batch: Batch, scores: Array) -> Offer:
    rows = pool.for_towers
    scores -= scores.min(initial=0) - 1
    every = np.tile(rows, len(batch))
    found = Scores(np.arange(len(batch) + 1) * len(rows), every, scores.reshape(-1, 1), every)
    return _best_of("taste", found, 0, _TASTE, view, pool, batch)


def _best_of(
    reason: ReasonKind, found: Scores, column: int, count: int, view: View, pool: Pool, batch: Batch
) -> Offer:
    bounds, rows = kernels.selection.best_of_each(
        found, column, count, pool.eligible, batch.acted_on, view.catalogue.index.hashes
    )
    return Offer(reason, bounds[:-1], bounds[1:], rows, count)


def _interests(view: View, pool: Pool, batch: Batch) -> list[Offer]:
    """The most read and the newest with what each reader has chosen."""
    if not any(choices.interests for choices in batch.choices):
        return []
    pools = {
        interests: Pool(view.audience, pool.context, pool.eligible & _having(view, interests))
        for interests in {choices.interests for choices in batch.choices}
    }
    own = [pools[choices.interests] for choices in batch.choices]
    offers = []
    for lists in ([one.this_day for one in own], [one.newest for one in own]):
        bounds = np.cumsum([0, *map(len, lists)])
        offers.append(Offer("interest", bounds[:-1], bounds[1:], np.concatenate(lists), _INTEREST))
    return offers


def _having(view: View, interests: tuple[str, ...]) -> Mask:
    index = view.catalogue.index
    return index.having_any("categories", interests) | index.having_any("labels", interests)
