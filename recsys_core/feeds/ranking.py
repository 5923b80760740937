"""From a batch of readers to their feeds: retrieve, score, rerank, and fill up."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from recsys_core.counters.tallies import POSITIVES
from recsys_core.feeds.batch import Batch, batches_of
from recsys_core.feeds.features import Features, features_of
from recsys_core.feeds.reranking import rerank
from recsys_core.feeds.retrieval import Candidates, retrieve
from recsys_core.feeds.view import Pool, View
from recsys_core.readers.store import Reader
from recsys_core.similarity.arrays import Rows, Values
from schemas.results import Reason

# Until a ranker is trained, these features are added up. Counts enter as log(1 + count), so a stranger's
# few views weigh less than what the reader has read.
FIXED_WEIGHTS = {
    "reads, 1 h": 1.3,
    "reads, 24 h": 0.3,
    "readers": -0.15,
    "outcome": 0.5,
    "age": -0.1,
    "freshness": 2.2,
    "newer than the last visit": 1.0,
    "similar readers, near": 0.4,
    "similar readers, lately": 0.2,
    "similar readers, this hour": 0.2,
    "similar readers, last hours": 0.2,
    "relative similar readers, near": 1.0,
    "co-reading, recent": 0.4,
    "read next, latest": 0.2,
    "content, latest": 0.2,
    "content, overall": 0.3,
    "relative content, overall": 1.0,
    "categories": 1.0,
    "labels": 1.5,
    "meaning, usual": 0.7,
    "chosen": 1.5,
    "towers": 0.3,
}
BATCH = 64  # readers; more would gain little, and need more memory


class Picks(NamedTuple):
    """One reader's feed."""

    rows: Rows
    scores: Values
    candidates: Candidates | None = None
    places: Rows = np.zeros(0, np.intp)  # of its first entries among them

    def why(self, view: View, rank: int) -> Reason:
        if self.candidates and rank < len(self.places):
            return self.candidates.reason(int(self.places[rank]))
        return Reason(
            kind="trending" if view.audience.totals[POSITIVES, self.rows[rank]] else "new", item=None
        )


def feeds(
    view: View, readers: Sequence[Reader], context: str, language: str | None, count: int
) -> list[Picks]:
    if not view.catalogue.settings.contexts[context].use_model:
        view = replace(view, model=None)
    found: dict[int, Picks] = {}
    for places, pool, batch in batches_of(view, readers, context, language):
        found.update(zip(places, ranked(view, pool, batch, count), strict=True))
    return [found[place] for place in range(len(readers))]


def ranked(view: View, pool: Pool, batch: Batch, count: int) -> list[Picks]:
    """The ranked candidates, then what is trending, then what is new."""
    picks, known = [Picks(np.zeros(0, np.intp), np.zeros(0))] * len(batch), batch.known(view.audience.now)
    if any(known) and len((candidates := retrieve(view, pool, batch)).rows):
        bounds, order, scores = rerank(candidates, _scores(view, features_of(candidates)), count)
        rows = candidates.rows[order]
        for reader, (start, end) in enumerate(pairwise(bounds.tolist())):
            if known[reader]:
                own = slice(start, min(end, start + count))
                picks[reader] = Picks(rows[own], scores[own], candidates, order[own])
    return [
        one if len(one.rows) == count else _filled(one, pool, batch, n, count) for n, one in enumerate(picks)
    ]


def _scores(view: View, features: Features) -> Values:
    if view.model and view.model.ranker:
        return view.model.ranker.scores(features).astype(np.float64)
    scores: Values = np.array([*FIXED_WEIGHTS.values()]) @ np.array(
        [features[name] for name in FIXED_WEIGHTS]
    )
    return scores


def _filled(picks: Picks, pool: Pool, batch: Batch, reader: int, count: int) -> Picks:
    bounds, acted_on = batch.acted_on
    own, groups = acted_on[bounds[reader] : bounds[reader + 1]], pool.audience.index.groups
    left_out, copies, wanted = (
        {*own.tolist(), *picks.rows.tolist()},
        {*groups[picks.rows].tolist()} - {0},
        count - len(picks.rows),
    )
    rows, scores = pool.trending_then_new(wanted + len(left_out))
    entries = enumerate(zip(rows.tolist(), groups[rows].tolist(), strict=True))
    kept = [place for place, (row, group) in entries if row not in left_out and group not in copies][:wanted]
    scores = scores[kept] * (not len(picks.rows))
    return picks._replace(rows=np.append(picks.rows, rows[kept]), scores=np.append(picks.scores, scores))
