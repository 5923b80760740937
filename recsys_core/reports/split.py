"""The two arms of a split, side by side."""

from collections.abc import Iterator, Sequence
from typing import Literal

from recsys_core.reports.contexts import ContextFilter
from recsys_core.reports.intervals import ClusteredRate, Estimate, difference
from recsys_core.reports.visits import Visit
from schemas.reports import Comparison
from schemas.settings import SplitSettings

_Measure = Literal["click rate", "second page"]


class Trial:
    def __init__(self, split: SplitSettings, since: float, contexts: ContextFilter) -> None:
        self._split, self._since, self._contexts = split, since, contexts
        self._arms: dict[_Measure, list[ClusteredRate]] = {
            "click rate": [ClusteredRate(), ClusteredRate()],
            "second page": [ClusteredRate(), ClusteredRate()],
        }

    def add(self, reader: str, visits: Sequence[Visit]) -> None:
        arm = self._split.arm(reader)
        visits = self._contexts.narrowed([visit for visit in visits if visit.start > self._since])
        self._arms["click rate"][arm].add(
            sum(len(v.clicked) for v in visits), sum(len(v.shown) for v in visits)
        )
        self._arms["second page"][arm].add(
            sum(len(v.pages) > 1 for v in visits), sum(bool(v.pages) for v in visits)
        )

    def comparisons(self) -> Iterator[Comparison]:
        usual, trial = self._split.contexts
        for measure, arms in self._arms.items():
            first, second = estimates = [arm.estimate() for arm in arms]
            for name, arm, estimate in zip((usual, trial), arms, estimates, strict=True):
                counts = {"readers": arm.readers, "count": arm.count, "out_of": arm.trials}
                yield Comparison(measure=measure, arm=name, **counts, **_shown(estimate))
            gain = difference(first, second) if first and second else None
            yield Comparison(measure=measure, arm=f"{trial} - {usual}", **_shown(gain))


def _shown(estimate: Estimate | None) -> dict[str, float | None]:
    return {name: estimate and round(getattr(estimate, name), 6) for name in Estimate._fields}
