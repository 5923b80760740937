"""One item against every row of the index."""

from collections.abc import Callable, Mapping

import numpy as np

from recsys_core import kernels
from recsys_core.catalogue.features import EQUALITY_SIGNALS, OVERLAP_SIGNALS, Features
from recsys_core.kernels.shapes import Array, Probe, Rules
from recsys_core.similarity.arrays import Mask, Points, Rows
from recsys_core.similarity.index import ContentIndex
from recsys_core.similarity.ordering import one_of_each_group
from recsys_core.similarity.plain import LINK_SHARES
from recsys_core.similarity.term_index import steps_of
from recsys_core.similarity.vectors import NO_DOTS, Coming
from recsys_core.text.vectors import as_vector
from schemas.settings import SIGNALS, Signal
from schemas.times import DAY

_LINK_SHARES = np.array(LINK_SHARES)


class Scan:
    """What an item shares with every row, computed once for all contexts. Use it before the index changes."""

    def __init__(
        self,
        index: ContentIndex,
        source: Features,
        rough: Coming | None = None,
        keywords: Callable[[], Array] | None = None,
        all_signals: bool = False,
    ) -> None:
        """`rough` and `keywords` are the products of the vectors and the keywords, if those are under way."""
        counting = SIGNALS if all_signals else index.settings.signals_in_use
        rough = rough or index.start_scan(source, all_signals)
        self.index, self.columns = index, index.columns()
        vector = as_vector(source.vector or b"").copy()
        keywords = keywords or index.terms.start_keyword_sums(source, counting)
        sums = index.terms.sums(source, counting, keywords)
        names = [getattr(source, signal) if signal in counting else () for signal in OVERLAP_SIGNALS]
        shared = np.zeros((len(names), index.size), np.uint16)
        for signal, own, counts in zip(OVERLAP_SIGNALS, names, shared, strict=True):
            for name in own:
                kernels.scores.count_members(index.names[signal].of(name), counts)
        codes = np.array([index.code(getattr(source, signal)) for signal in EQUALITY_SIGNALS], np.int32)
        counts = np.array([*map(len, names)], np.int32)
        steps = np.array(steps_of(source), np.float32)
        standing = np.array([source.prominence, source.length], np.float32)
        self.probe = Probe(
            index.size,
            codes,
            counts,
            shared,
            source.date,
            *sums,
            steps,
            standing,
            vector,
            *(rough() or NO_DOTS),
        )


class Similarities:
    """A scan, weighted for one context."""

    def __init__(self, scan: Scan, context: str, shares: Mapping[Signal, float] | None = None) -> None:
        self._index, settings = scan.index, scan.index.settings.contexts[context]
        weights = np.array([*(shares or settings.shares).values()])
        given = (
            scan.columns,
            scan.probe,
            Rules(weights, _LINK_SHARES, settings.date_scale_days * DAY, scan.index.boosts[context]),
        )
        self._given = *given, kernels.scores.upper_bounds(*given)

    def best(self, eligible: Mask, count: int) -> tuple[Rows, Points]:
        """The best rows that score above 0 as candidates for the item, one of each group."""
        return self._ranked(lambda mask: kernels.scores.best(*self._given, mask, count), eligible, count)

    def best_by_tags(
        self, eligible: Mask, count: int, first: Array, second: Array, bonus: Array
    ) -> tuple[Rows, Points]:
        return self._ranked(
            lambda mask: kernels.scores.best_by_tags(*self._given, mask, count, first, second, bonus),
            eligible,
            count,
        )

    def reaching(self, eligible: Mask, bars: Points, boost: float) -> tuple[Rows, Points]:
        """The rows for which the item, as a candidate with this boost, scores at least their bar."""
        return kernels.scores.reaching(*self._given, eligible, bars, boost)

    def _ranked(
        self, best: Callable[[Mask], tuple[Rows, Points]], eligible: Mask, count: int
    ) -> tuple[Rows, Points]:
        return one_of_each_group(
            self._index, lambda mask: self._in_order(*best(mask), count), eligible, count
        )

    def _in_order(self, rows: Rows, points: Points, count: int) -> tuple[Rows, Points]:
        order = np.argsort(-points)
        ranked = points[order]
        if (ranked[1:] == ranked[:-1]).any():
            ids = self._index.ids[rows].tolist()
            by_id = np.array(sorted(range(len(ids)), key=ids.__getitem__), np.intp)
            order = by_id[np.argsort(-points[by_id], kind="stable")]
        return rows[order[:count]], ranked[:count]
