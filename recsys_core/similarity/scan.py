"""One item against every row of the index."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recsys_core.catalogue.features import Features
from recsys_core.similarity.arrays import Mask, Points, Rows, Values
from recsys_core.similarity.index import ContentIndex
from recsys_core.similarity.plain import POINTS
from recsys_core.text.terms import hashed
from recsys_core.text.vectors import as_vector
from schemas.settings import SIGNALS, Signal
from schemas.times import DAY


class Scan:
    """The signals between an item and every row, each computed once for all contexts."""

    def __init__(self, index: ContentIndex, source: Features) -> None:
        self.index, self.source = index, source
        self._signals: dict[Signal, NDArray[Any] | None] = {}

    def signal(self, name: Signal, context: str) -> NDArray[Any] | None:
        """Exact, but for `semantic`, which is in float32. None stands for all zeros."""
        if name == "date":
            scale = self.index.settings.contexts[context].date_scale_days * DAY
            return np.exp(-np.abs(self.index.dates[: self.index.size] - self.source.date) / scale)
        if name not in self._signals:
            self._signals[name] = self._compute(name)
        return self._signals[name]

    def _compute(self, name: Signal) -> NDArray[Any] | None:
        index, size = self.index, self.index.size
        own = getattr(self.source, "vector" if name == "semantic" else name)
        values: NDArray[Any] | None = None
        if not own:
            return None
        match name:
            case "mime" | "language" | "type":
                values = index.codes[name][:size] == hashed(own)
            case "categories" | "labels" | "collections":
                values = index.shared(name, own) / np.sqrt(
                    np.maximum(index.counts[name][:size], 1) * len(own)
                )
            case "keywords":
                values = index.keywords.dot(own, size)
            case "semantic" if index.vectors is not None:
                values = np.maximum(index.vectors[:size] @ as_vector(own), 0).astype(np.float64)
        return values


class Similarities:
    """A scan, weighted for one context.

    The float32 product with all vectors only nominates rows, with a margin for its worst error. The scores
    of those are then computed exactly.
    """

    def __init__(self, scan: Scan, context: str, shares: Mapping[Signal, float] | None = None) -> None:
        self._index = scan.index
        self._boosts = scan.index.boosts[context][: scan.index.size]
        shares = shares or scan.index.settings.contexts[context].shares
        self._others = np.zeros(scan.index.size)
        for name in SIGNALS[:-1]:
            if shares[name] and (values := scan.signal(name, context)) is not None:
                self._others += shares[name] * values
        self._share, self._vector = shares["semantic"], None
        self._rough, self._error = self._others, 0.0
        if self._share and scan.source.vector and (cosines := scan.signal("semantic", context)) is not None:
            self._vector = as_vector(scan.source.vector).astype(np.float64)
            self._rough = self._others + self._share * cosines
            self._error = self._share * (len(self._vector) + 2) * float(np.finfo(np.float32).eps)

    def best(self, eligible: Mask, count: int, least: int = 1) -> tuple[Rows, Points]:
        """The best rows that score at least that as candidates for the item; equal scores go by id."""
        rows = np.flatnonzero(eligible)
        rough = self._rough[rows] * self._boosts[rows] * POINTS
        margin = self._error * float(self._boosts.max(initial=0)) * POINTS
        last = np.partition(rough, -count)[-count] if len(rows) > count else 0.0
        rows = rows[rough >= max(last - 2 * margin - 1.5, least - 0.75 - margin)]
        points = self._points(rows, self._boosts[rows])
        rows, points = rows[points >= least], points[points >= least]
        ids = self._index.ids[rows].tolist()
        by_id = np.array(sorted(range(len(ids)), key=ids.__getitem__), np.intp)
        order = by_id[np.argsort(-points[by_id], kind="stable")[:count]]
        return rows[order], points[order]

    def reaching(self, eligible: Mask, bars: Points, boost: float) -> tuple[Rows, Points]:
        """The rows for which the item, as a candidate with this boost, scores at least their bar."""
        rows = np.flatnonzero(eligible & ((self._rough + self._error) * (boost * POINTS) + 0.75 >= bars))
        points = self._points(rows, boost)
        reached = points >= bars[rows]
        return rows[reached], points[reached]

    def _points(self, rows: Rows, boosts: Values | float) -> Points:
        similarity = self._others[rows]
        if self._vector is not None and self._index.vectors is not None:
            similarity += self._share * np.maximum(self._index.vectors[rows] @ self._vector, 0)
        points: Points = np.rint(similarity * boosts * POINTS).astype(np.int32)
        return points
