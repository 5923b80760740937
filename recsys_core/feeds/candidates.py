"""The items worth ranking for a reader, and what is known about each."""

from collections.abc import Callable
from functools import partial
from itertools import repeat
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recsys_core.catalogue.features import OVERLAP_SIGNALS
from recsys_core.content.catalogue import Catalogue
from recsys_core.counters.audience import Audience
from recsys_core.counters.tallies import POPULAR, TRENDING
from recsys_core.feeds.taste import Taste
from recsys_core.models.model import Model
from recsys_core.similarity.arrays import Mask, Rows, Values
from recsys_core.similarity.plain import POINTS
from schemas.results import ReasonKind
from schemas.times import DAY

_ZEROS = repeat(0.0)
_PER_SOURCE = 100
_SEEDS = 20  # how many of the latest reads bring their neighbours


class View(NamedTuple):
    """All that feeds are made from besides the reader, as of one moment."""

    catalogue: Catalogue
    audience: Audience
    model: Model | None


class Related:
    """The neighbours of a reader's latest reads, added up."""

    def __init__(
        self, size: int, seeds: Rows, neighbours: Callable[[int], tuple[Rows, NDArray[Any]]]
    ) -> None:
        self.latest, self.recent, self.strongest = np.zeros((3, size))
        self.because = np.zeros(size, np.intp)
        for age, seed in enumerate(seeds.tolist()):
            rows, scores = neighbours(seed)
            self.latest[rows] += scores * 0.6**age
            self.recent[rows] += scores * 0.93**age
            stronger = scores > self.strongest[rows]
            self.strongest[rows[stronger]], self.because[rows[stronger]] = scores[stronger], seed


class Candidates:
    def __init__(
        self,
        view: View,
        taste: Taste,
        context: str,
        eligible: Mask,
    ) -> None:
        catalogue, audience, model = view
        index = self.index = catalogue.index
        self.audience, self.taste = audience, taste
        self.together = Related(index.size, taste.reads[:_SEEDS], audience.read_together)
        self.alike = Related(
            index.size, taste.reads[:_SEEDS], lambda row: _scores(*catalogue.similar_to(context, row))
        )
        self.chosen = index.having_any("categories", taste.chosen) | index.having_any("labels", taste.chosen)
        self.towers = (
            model.tower_scores(index, taste.past, context) if model else np.zeros(index.size, np.float32)
        )
        dates, trending = index.dates[: index.size], audience.levels[TRENDING]
        chosen = self.chosen & eligible if taste.chosen else eligible[:0]
        best = partial(index.best, count=_PER_SOURCE)
        # In the order in which they are given as the reason for an entry that several rank alike.
        self.sources: dict[ReasonKind, Rows] = {
            "interest": np.union1d(best(dates, chosen), best(trending, chosen)),
            "read_together": best(self.together.recent, eligible, above=0),
            "similar": best(self.alike.recent, eligible, above=0),
            "trending": best(trending, eligible),
            "taste": best(self.towers, eligible if model else eligible[:0]),
            "popular": best(audience.levels[POPULAR], eligible),
            "new": best(dates, eligible),
        }
        self.rows = np.unique(np.concatenate(list(self.sources.values())))

    def features(self) -> dict[str, Values]:
        """Counts also come relative to the best candidate, so that they mean the same on any day."""
        index, rows, taste = self.index, self.rows, self.taste
        counts = self.audience.counts(rows)
        positives, observed, outcomes = self.audience.totals[rows].T
        dates = index.dates[rows]
        age = max(self.audience.now, dates.max()) - dates
        features = {
            "age": np.log1p(age / 3600),
            "freshness": np.exp(-age / (2 * DAY)),
            "reads": np.log1p(positives),
            "outcome": (outcomes - observed * outcomes.sum() / max(observed.sum(), 1)) / (observed + 5),
            "chosen": self.chosen[rows].astype(float),
            "shown": np.log1p((taste.only_seen[:, None] == rows).sum(axis=0)),
            "towers": np.maximum(self.towers[rows] - self.towers[rows].max(), -20).astype(float),
            "history": np.full(len(rows), np.log1p(len(taste.reads))),
            "absence": np.full(len(rows), np.log1p(self._absence() / 3600)),
        }
        for place, count in enumerate(counts.T):
            features[f"count {place}"] = np.log1p(count)
            features[f"relative count {place}"] = _relative(count)
        for name, related in (("together", self.together), ("alike", self.alike)):
            for span, scores in (("latest", related.latest[rows]), ("recent", related.recent[rows])):
                features[f"{name} {span}"] = np.sqrt(scores)
                features[f"relative {name} {span}"] = _relative(scores)
        return features | self._affinities() | self._meaning()

    def _absence(self) -> float:
        times = self.taste.observations["at"]
        return max(0.0, self.audience.now - float(times[-1])) if len(times) else 0.0

    def _affinities(self) -> dict[str, Values]:
        index, rows, affinities = self.index, self.rows, dict[str, Values]()
        traits = [index.traits[row] for row in rows.tolist()]
        for line, overlap in enumerate(OVERLAP_SIGNALS):
            share = dict(self.taste.interests(overlap)).get
            shared = [sum(map(share, names, _ZEROS)) for names in map(attrgetter(overlap), traits)]
            affinities[overlap] = shared / np.sqrt(np.maximum(index.counts[line, rows], 1))
        for trait in ("type", "language"):
            share = dict(self.taste.interests(trait)).get
            affinities[trait] = np.array([*map(share, map(attrgetter(trait), traits), _ZEROS)])
        return affinities

    def _meaning(self) -> dict[str, Values]:
        vectors, reads = self.index.vectors, self.taste.past.reads
        cosines = np.zeros((len(self.rows), 1))
        if vectors.length and len(reads):
            cosines = (vectors.exact[self.rows] @ vectors.exact[reads].T).astype(float)
        return {"nearest meaning": cosines.max(axis=1), "usual meaning": cosines.mean(axis=1)}


def as_matrix(features: dict[str, Values]) -> Values:
    """The ranker's input: a row for each candidate, a column for each feature."""
    return np.stack(list(features.values()), axis=1)


def _scores(rows: Rows, points: NDArray[Any]) -> tuple[Rows, Values]:
    return rows, points / POINTS


def _relative(values: Values) -> Values:
    return np.sqrt(values / (values.max() or 1))
