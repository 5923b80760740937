"""Adding readers' changes to the counters."""

from collections.abc import Sequence

import numpy as np

from recsys_core.counters.cooccurrence import Cooccurrences, add_pairs
from recsys_core.counters.store import Ballot, Statistics
from recsys_core.counters.tallies import ByItem, Tally, add_counts
from recsys_core.kernels.shapes import COUNT
from recsys_core.readers.changes import PAIR, CountChanges, TrailChanges, VoteChange


def add_changes(
    tallies: ByItem[Tally], cooccurrences: ByItem[Cooccurrences], changes: Sequence[CountChanges]
) -> None:
    if counts := b"".join(change.counts for change in changes):
        add_counts(tallies, np.frombuffer(counts, COUNT))
    if pairs := b"".join(change.pairs for change in changes):
        add_pairs(cooccurrences, np.frombuffer(pairs, PAIR))


def add_trails(store: Statistics, change: TrailChanges) -> bool:
    """Return whether any reader has left the panel."""
    for key, trail in change.trails:
        store.trails[key] = trail
        if not trail:
            del store.trails[key]
    return not all(trail for _, trail in change.trails)


def add_votes(store: Statistics, change: VoteChange) -> None:
    key, is_anonymous = (change.item, change.label), change.anonymous
    old = store.ballots.get(key) or Ballot()
    store.ballots[key] = new = Ballot(
        old.named + change.net * (not is_anonymous), old.anonymous + change.net * is_anonymous
    )
    if new == Ballot():
        del store.ballots[key]
