"""Ordering a feed, and saying why each entry is in it."""

from typing import NamedTuple

import numpy as np

from recsys_core.counters.audience import Audience
from recsys_core.counters.tallies import TRENDING
from recsys_core.feeds.candidates import Candidates, View, as_matrix
from recsys_core.feeds.taste import Taste
from recsys_core.models.model import Model
from recsys_core.similarity.arrays import Mask, Rows, Values
from schemas.results import Reason

# Without a model, these features are simply added up.
_BLEND = {
    f"relative count {TRENDING}": 1.0,
    "relative together latest": 0.3,
    "relative together recent": 0.3,
    "relative alike latest": 0.4,
    "relative alike recent": 0.1,
    "chosen": 0.5,
    "freshness": 0.3,
    "categories": 0.1,
    "outcome": 0.3,
    "shown": -0.1,
}


class Pick(NamedTuple):
    row: int
    score: float
    candidates: Candidates | None = None  # those that it was ranked among

    def why(self, audience: Audience) -> Reason:
        if self.candidates:
            return _reason(self.candidates, self.row)
        return Reason(
            kind="trending" if np.isfinite(audience.levels[TRENDING][self.row]) else "new", item=None
        )


def feed(view: View, taste: Taste, context: str, eligible: Mask, count: int) -> list[Pick]:
    """The ranked candidates, then what is trending, then what is new."""
    picks: list[Pick] = []
    if taste.known and eligible.any():
        candidates = Candidates(view, taste, context, eligible)
        rows, scores = ranked(candidates, view.model)
        top = zip(rows[:count].tolist(), scores[:count].tolist(), strict=True)
        picks = [Pick(row, score, candidates) for row, score in top]
        eligible = eligible.copy()
        eligible[rows] = False
    rest = trending_then_new(view.audience, eligible, count - len(picks))
    return picks + [pick._replace(score=0.0) for pick in rest] if picks else rest


def ranked(candidates: Candidates, model: Model | None) -> tuple[Rows, Values]:
    """Best first, with scores from 1 down towards 0."""
    features, rows = candidates.features(), candidates.rows
    if model:
        scores = model.rank(as_matrix(features))
    else:
        scores = np.sum([weight * features[name] for name, weight in _BLEND.items()], axis=0)
    if not len(candidates.taste.reads):  # until they have read something, what they chose comes first
        scores = scores + features["chosen"] * (np.ptp(scores) + 0.1)
    order = np.lexsort((candidates.index.hashes[rows], -candidates.index.dates[rows], -scores))
    return rows[order], np.exp(scores[order] - scores.max())


def trending_then_new(audience: Audience, eligible: Mask, count: int) -> list[Pick]:
    if count <= 0:
        return []
    index, levels, rows = audience.index, audience.levels[TRENDING], np.flatnonzero(eligible)
    # Rounded, or the order of adding up would decide between equal counts.
    keys = [np.round(levels[rows], 9), index.dates[rows]]
    if len(rows) > count:  # only those that can be among the first go through the slow sort by id
        last = np.lexsort(keys[::-1])[-count]
        near = (keys[0] > keys[0][last]) | ((keys[0] == keys[0][last]) & (keys[1] >= keys[1][last]))
        rows, keys = rows[near], [key[near] for key in keys]
    by_id = np.argsort(index.ids[rows])
    rows = rows[by_id[np.lexsort([-key[by_id] for key in keys[::-1]])[:count]]]
    counts = audience.counts(rows)[:, TRENDING].tolist()
    return [Pick(row, score) for row, score in zip(rows.tolist(), counts, strict=True)]


def _reason(candidates: Candidates, row: int) -> Reason:
    """A chosen interest if it has one, else the source that ranks it highest."""
    if candidates.chosen[row]:
        return Reason(kind="interest", item=None)
    places = {
        kind: found[0]
        for kind, rows in candidates.sources.items()
        if len(found := np.flatnonzero(rows == row))
    }
    kind = min(places, key=lambda kind: places[kind])
    related = {"read_together": candidates.together, "similar": candidates.alike}.get(kind)
    return Reason(kind=kind, item=candidates.index.ids[related.because[row]] if related else None)
