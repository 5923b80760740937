"""Confidence intervals for a rate whose trials come in clusters, one for each reader."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

_Z = NormalDist().inv_cdf(0.975)
_PRIOR_READERS = 4  # chosen with benchmarks/intervals.py


class Estimate(NamedTuple):
    rate: float
    low: float
    high: float


@dataclass
class ClusteredRate:
    readers: int = 0
    count: int = 0
    trials: int = 0
    _counts_squared: int = 0
    _products: int = 0
    _trials_squared: int = 0

    def add(self, count: int, trials: int) -> None:
        if trials:
            self.readers += 1
            self.count += count
            self.trials += trials
            self._counts_squared += count**2
            self._products += count * trials
            self._trials_squared += trials**2

    def estimate(self) -> Estimate | None:
        """Wilson's interval, for as many independent trials as these are worth."""
        if not self.trials:
            return None
        rate, spread = self.count / self.trials, _Z**2 / self._worth()
        middle = (rate + spread / 2) / (1 + spread)
        reach = math.sqrt(spread * rate * (1 - rate) + spread**2 / 4) / (1 + spread)
        return Estimate(rate, max(0.0, middle - reach), min(1.0, middle + reach))

    def _worth(self) -> float:
        """One keen reader's hundred clicks tell less than those of a hundred readers."""
        rate = self.count / self.trials
        # The worst case: each reader does the same at every trial. This is Kish's effective sample size.
        least = self.trials**2 / self._trials_squared
        if self.readers < 2 or not 0 < rate < 1:  # nothing shows how much readers differ
            return least
        deviations = self._counts_squared - 2 * rate * self._products + rate**2 * self._trials_squared
        variance = deviations / self.trials**2 * self.readers / (self.readers - 1)
        observed = max(variance / (rate * (1 - rate)), 1 / self.trials)
        # A small sample often lacks the keen readers, and then looks more certain than it is. So the variance
        # is shrunk towards the worst case, which fades as readers come.
        return (least + _PRIOR_READERS) / (least * observed + _PRIOR_READERS / least)


def difference(first: Estimate, second: Estimate) -> Estimate:
    """Second minus first, by Newcombe's method."""
    gain = second.rate - first.rate
    below = math.hypot(second.rate - second.low, first.high - first.rate)
    above = math.hypot(second.high - second.rate, first.rate - first.low)
    return Estimate(gain, gain - below, gain + above)
