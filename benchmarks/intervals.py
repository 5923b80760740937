"""How often a split's 95% intervals hold the true value: `python -m benchmarks.intervals`."""

import numpy as np

from recsys_core.reports.intervals import ClusteredRate, difference


def _long_tail(rng, readers):
    return np.minimum(1_000, np.ceil(rng.lognormal(1.5, 1.2, readers))).astype(int)


def one_show_each(rng, readers):
    return np.ones(readers, int), np.full(readers, 0.3)


def alike(rng, readers):
    return _long_tail(rng, readers), np.full(readers, 0.05)


def unlike(rng, readers):
    return _long_tail(rng, readers), rng.beta(0.5, 4.5, readers)


def a_few_click_most(rng, readers):
    return rng.choice([2, 5, 40], readers), rng.choice([0.01, 0.6], readers, p=[0.9, 0.1])


def the_busiest_click_most(rng, readers):
    shows = _long_tail(rng, readers)
    return shows, rng.beta(np.log1p(shows) / 4, 6)


# Each gives every reader's number of shows, and their chance of clicking one.
AUDIENCES = (one_show_each, alike, unlike, a_few_click_most, the_busiest_click_most)


def coverage(audience, readers, trials):
    """The share of intervals that hold an arm's true rate, and 0 for the difference of two equal arms."""
    rng = np.random.default_rng(readers)
    shows, chances = audience(rng, 1_000_000)
    truth = np.average(chances, weights=shows)

    def arm():
        rate, (shows, chances) = ClusteredRate(), audience(rng, readers)
        for clicks, out_of in zip(rng.binomial(shows, chances).tolist(), shows.tolist(), strict=True):
            rate.add(clicks, out_of)
        return rate.estimate()

    pairs = [(arm(), arm()) for _ in range(trials)]
    return (
        np.mean([one.low <= truth <= one.high for pair in pairs for one in pair]),
        np.mean([gain.low <= 0 <= gain.high for gain in (difference(*pair) for pair in pairs)]),
    )


if __name__ == "__main__":
    for audience in AUDIENCES:
        cells = (
            "{}: {:.1%} {:.1%}".format(readers, *coverage(audience, readers, 2_000))
            for readers in (3, 10, 30, 100, 1_000)
        )
        print(f"{audience.__name__:24}", *cells, sep="   ")
