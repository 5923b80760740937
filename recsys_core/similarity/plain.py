"""The score, written to be read. `explain` and `verify` use it, and the index must equal it."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from recsys_core.catalogue.features import EQUALITY_SIGNALS, OVERLAP_SIGNALS, Features
from recsys_core.text.vectors import as_vector
from schemas.settings import SIGNALS, ContextSettings, Signal
from schemas.times import DAY

# Scores are rounded to six decimals, and held as whole millionths ("points").
POINTS = 1_000_000
# In a list by tags, an entry ranks by its points plus one of these. No score comes near their difference.
FIRST_TAG, BOTH_TAGS = 1, 2**30

Ranking = list[tuple[str, int]]


def signals(a: Features, b: Features, context: ContextSettings) -> dict[Signal, float]:
    values: dict[Signal, float] = {}
    for signal in EQUALITY_SIGNALS:
        values[signal] = float(getattr(a, signal) is not None and getattr(a, signal) == getattr(b, signal))
    for overlap in OVERLAP_SIGNALS:
        ours, theirs = set(getattr(a, overlap)), set(getattr(b, overlap))
        values[overlap] = len(ours & theirs) / math.sqrt(len(ours) * len(theirs) or 1)
    values["date"] = math.exp(-abs(a.date - b.date) / (context.date_scale_days * DAY))
    values["keywords"] = sum(shared_keywords(a, b).values())
    cosine = as_vector(a.vector).astype(np.float64) @ as_vector(b.vector) if a.vector and b.vector else 0
    values["semantic"] = max(0.0, float(cosine))
    return values


def shared_keywords(a: Features, b: Features) -> dict[int, float]:
    """For each term that both have, the product of its two weights."""
    terms, ours, theirs = np.intersect1d(a.keywords.hashes, b.keywords.hashes, True, return_indices=True)
    products = a.keywords.weights[ours].astype(np.float64) * b.keywords.weights[theirs]
    return dict(zip(terms.tolist(), products.tolist(), strict=True))


def similarity(values: Mapping[Signal, float], context: ContextSettings) -> float:
    shares, total = context.shares, 0.0
    for signal in SIGNALS:  # not sum(), which rounds differently from one Python version to the next
        total += shares[signal] * values[signal]
    return total


def points(source: Features, candidate: Features, context: ContextSettings) -> int:
    boost = context.boost(candidate.type)
    return round(similarity(signals(source, candidate, context), context) * boost * POINTS)


def ranking(id: str, members: Mapping[str, Features], context: ContextSettings) -> Ranking:
    """All candidates that score above 0, best first."""
    scored = [(other, points(members[id], members[other], context)) for other in _candidates(id, members)]
    return _best_first([entry for entry in scored if entry[1] > 0])


def ranking_by_tags(
    id: str, members: Mapping[str, Features], context: ContextSettings, leading: Sequence[str]
) -> Ranking:
    ranked = []
    for other in _candidates(id, members):
        has = [tag in members[other].tags for tag in leading]
        if has and has[0]:
            bonus = BOTH_TAGS if has == [True, True] else FIRST_TAG
            ranked.append((other, bonus + points(members[id], members[other], context)))
    return _best_first(ranked)


def _candidates(id: str, members: Mapping[str, Features]) -> Iterator[str]:
    source, left_out = members[id], {id, *members[id].blocked}
    return (
        other
        for other, found in members.items()
        if other not in left_out and found.language == source.language
    )


def _best_first(ranking: Ranking) -> Ranking:
    return sorted(ranking, key=lambda entry: (-entry[1], entry[0]))
