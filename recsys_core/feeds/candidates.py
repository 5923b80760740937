"""The items worth ranking for a reader, and what is known about each."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recsys_core.catalogue.features import OVERLAP_SIGNALS
from recsys_core.feeds.taste import Taste
from recsys_core.models.model import Model
from recsys_core.readers.audience import Audience
from recsys_core.readers.counters import POPULAR, TRENDING
from recsys_core.similarity.arrays import Mask, Rows, Values
from recsys_core.similarity.lists import Lists
from recsys_core.similarity.plain import POINTS
from recsys_core.text.terms import Terms, hashed, hashes_of
from schemas.results import ReasonKind
from schemas.times import DAY

_PER_SOURCE = 100
_SEEDS = 20  # how many of the latest reads bring their neighbours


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
        audience: Audience,
        lists: Lists,
        taste: Taste,
        context: str,
        eligible: Mask,
        model: Model | None,
    ) -> None:
        index = self.index = audience.index
        self.audience, self.taste = audience, taste
        self.together = Related(index.size, taste.reads[:_SEEDS], audience.read_together)
        self.alike = Related(index.size, taste.reads[:_SEEDS], lambda row: _scores(*lists.get(row)))
        self.chosen = (index.shared("categories", taste.chosen) + index.shared("labels", taste.chosen)) > 0
        self.towers = model.tower_scores(taste.past, context) if model else np.zeros(index.size, np.float32)
        self._rows = np.flatnonzero(eligible)
        dates, trending = index.dates[: index.size], audience.levels(TRENDING)
        # In the order in which they are given as the reason for an entry that several rank alike.
        self.sources: dict[ReasonKind, Rows] = {
            "interest": np.union1d(self._best(dates, self.chosen), self._best(trending, self.chosen)),
            "read_together": self._best(self.together.recent, self.together.recent > 0),
            "similar": self._best(self.alike.recent, self.alike.recent > 0),
            "trending": self._best(trending),
            "taste": self._best(self.towers, self.towers != 0),
            "popular": self._best(audience.levels(POPULAR)),
            "new": self._best(dates),
        }
        self.rows = np.unique(np.concatenate(list(self.sources.values())))

    def features(self) -> dict[str, Values]:
        """Counts also come relative to the best candidate, so that they mean the same on any day."""
        index, rows, taste = self.index, self.rows, self.taste
        counts = self.audience.counts(rows)
        positives, observed, outcomes = self.audience.totals(rows).T
        dates = index.dates[rows]
        age = max(self.audience.now, dates.max()) - dates
        features = {
            "age": np.log1p(age / 3600),
            "freshness": np.exp(-age / (2 * DAY)),
            "reads": np.log1p(positives),
            "outcome": (outcomes - observed * outcomes.sum() / max(observed.sum(), 1)) / (observed + 5),
            "chosen": self.chosen[rows].astype(float),
            "shown": np.log1p(np.bincount(taste.only_seen, minlength=index.size)[rows]),
            "towers": np.maximum(self.towers[rows] - self.towers[rows].max(), -20).astype(float),
            "history": np.full(len(rows), np.log1p(len(taste.reads))),
            "absence": np.full(len(rows), np.log1p(self._absence() / 3600)),
        }
        for place, count in enumerate(counts.T):
            features[f"count {place}"], features[f"relative count {place}"] = (
                np.log1p(count),
                _relative(count),
            )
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
        for overlap in OVERLAP_SIGNALS:
            shared = index.names[overlap].dot(_as_terms(self.taste.interests(overlap)), index.size)
            affinities[overlap] = shared[rows] / np.sqrt(np.maximum(index.counts[overlap][rows], 1))
        for trait in ("type", "language"):
            shares = {hashed(name): share for name, share in self.taste.interests(trait).items()}
            affinities[trait] = np.array(
                [shares.get(code, 0.0) for code in index.codes[trait][rows].tolist()]
            )
        return affinities

    def _meaning(self) -> dict[str, Values]:
        vectors, reads = self.index.vectors, self.taste.past.reads
        cosines = np.zeros((len(self.rows), 1))
        if vectors is not None and len(reads):
            cosines = (vectors[self.rows] @ vectors[reads].T).astype(float)
        return {"nearest meaning": cosines.max(axis=1), "usual meaning": cosines.mean(axis=1)}

    def _best(self, values: NDArray[Any], among: Mask | None = None) -> Rows:
        rows = self._rows if among is None else self._rows[among[self._rows]]
        return best(rows[np.isfinite(values[rows])], values, _PER_SOURCE)


def as_matrix(features: dict[str, Values]) -> Values:
    """The ranker's input: a row for each candidate, a column for each feature."""
    return np.stack(list(features.values()), axis=1)


def best(rows: Rows, values: NDArray[Any], count: int) -> Rows:
    """The rows with the highest values, highest first."""
    if len(rows) > count:
        rows = np.sort(rows[np.argpartition(-values[rows], count)[:count]])
    return rows[np.argsort(-values[rows], kind="stable")]


def _scores(rows: Rows, points: NDArray[Any]) -> tuple[Rows, Values]:
    return rows, points / POINTS


def _relative(values: Values) -> Values:
    return np.sqrt(values / (values.max() or 1))


def _as_terms(shares: Counter[str]) -> Terms:
    return Terms.of(hashes_of(shares), list(shares.values()))
