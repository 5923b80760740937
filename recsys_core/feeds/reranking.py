"""After any ranker: ignored items sink, subjects are spread, and new items get a place."""

import numpy as np

from recsys_core import kernels
from recsys_core.counters.tallies import POSITIVES, READERS, SHOWS
from recsys_core.feeds.retrieval import Candidates
from recsys_core.kernels.shapes import Array
from recsys_core.similarity.arrays import Values
from recsys_core.similarity.name_numbers import COLUMNS
from recsys_core.similarity.ordering import first_of_their_group
from schemas.times import DAY

_AFTER_A_SHOW = 0.6  # what is left of a score after each visit in which its reader ignored the item
_SHOWS_FOR_A_READ = 50  # an item that needs more than this sinks for everyone
_MOST_ALIKE, _WINDOW = 7, 10
_FIRST_SLOT = 3  # a new item never displaces the entries above this
_NEW_DAYS, _NEW_READERS, _NEW_SHOWS = 2, 3, 200


def rerank(candidates: Candidates, scores: Values, count: int) -> tuple[Array, Array, Values]:
    """Each reader's bounds, the candidates' places in their order, and scores that fall from 1 along it."""
    view, rows, bounds = candidates.view, candidates.rows, candidates.bounds
    index, totals = view.catalogue.index, view.audience.totals
    ignored = kernels.candidates.times_among(
        bounds, rows, candidates.batch.ignored(view.audience.now), index.size
    )
    opened = (totals[POSITIVES].take(rows) + 1) / (totals[SHOWS].take(rows) / _SHOWS_FOR_A_READ + 1)
    scores = (
        scores
        + ignored * np.log(_AFTER_A_SHOW)
        + np.log(np.minimum(opened, 1) * index.factors[candidates.context][rows])
    )
    # Until a reader has read something, what they chose comes first.
    favoured = candidates.chosen & candidates.for_each(candidates.batch.lengths == 0)
    if favoured.any():
        scores += favoured * (candidates.best(scores) + candidates.best(-scores) + 0.1)
    order = kernels.selection.order_each(bounds, scores, rows, index.hashes)
    falling = np.exp(scores[order] - candidates.best(scores))
    if (groups := index.groups[rows[order]]).any():
        kept = np.flatnonzero(np.concatenate([*map(first_of_their_group, np.split(groups, bounds[1:-1]))]))
        bounds, order, falling = kept.searchsorted(bounds), order[kept], falling[kept]

    subjects = _subjects(candidates)
    counts = index.name_counts()
    is_capped = (counts > 0) & (2 * counts <= len(index.rows))  # what most items have is no subject
    slots = _FIRST_SLOT + (candidates.batch.reads.keys % (_WINDOW - _FIRST_SLOT)).astype(np.intp)
    lots = _lots(candidates) * (ignored == 0)
    if favoured.any():
        subjects[favoured], lots = 0, lots * (favoured | ~candidates.best(favoured))
    kernels.candidates.spread(bounds, order, subjects, is_capped, (_MOST_ALIKE, _WINDOW), lots, slots, count)
    return bounds, order, falling


def _subjects(candidates: Candidates) -> Array:
    """Collections and categories, with the first labels in place of categories for an item that has none."""
    names, (_, _, collections, categories, labels, _) = candidates.names, COLUMNS
    subjects = names[:, collections:labels].copy()
    if (bare := names[:, categories] == 0).any():
        subjects[bare, categories - collections :] = names[bare, labels : 2 * labels - categories]
    return subjects


def _lots(candidates: Candidates) -> Array:
    """Above 0 for a new item that has had no chance yet. All workers draw alike, by the ids."""
    index, audience, rows = candidates.view.catalogue.index, candidates.view.audience, candidates.rows
    is_untried = (
        (candidates.ages < _NEW_DAYS * DAY)
        & (audience.totals[READERS].take(rows) < _NEW_READERS)
        & (audience.totals[SHOWS].take(rows) < _NEW_SHOWS)
    )
    mixed = (index.hashes[rows] ^ candidates.for_each(candidates.batch.reads.keys)) * np.uint64(
        0x9E3779B97F4A7C15
    )
    lots: Array = (mixed | np.uint64(1)) * is_untried
    return lots
