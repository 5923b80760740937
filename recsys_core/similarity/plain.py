"""The score, written to be read. `explain` and `verify` use it, and the index must equal it."""

import math
from collections.abc import Mapping

import numpy as np

from recsys_core.catalogue.features import EQUALITY_SIGNALS, OVERLAP_SIGNALS, Features
from recsys_core.text.vectors import as_vector
from schemas.settings import SIGNALS, ContextSettings, Signal
from schemas.times import DAY

# Scores are rounded to six decimals, and held as whole millionths ("points").
POINTS = 1_000_000

Ranking = list[tuple[str, int]]


class PlainItem:
    def __init__(self, features: Features) -> None:
        self.features = features
        self.names = {signal: frozenset[str](getattr(features, signal)) for signal in OVERLAP_SIGNALS}
        self.keywords = features.keywords.as_dict()
        self.vector = as_vector(features.vector).astype(np.float64) if features.vector else None


def signals(a: PlainItem, b: PlainItem, context: ContextSettings) -> dict[Signal, float]:
    values: dict[Signal, float] = {}
    for signal in EQUALITY_SIGNALS:
        own = getattr(a.features, signal)
        values[signal] = float(own is not None and own == getattr(b.features, signal))
    for overlap in OVERLAP_SIGNALS:
        ours, theirs = a.names[overlap], b.names[overlap]
        values[overlap] = len(ours & theirs) / math.sqrt(len(ours) * len(theirs) or 1)
    values["date"] = math.exp(-abs(a.features.date - b.features.date) / (context.date_scale_days * DAY))
    values["keywords"] = sum(shared_keywords(a, b).values())
    values["semantic"] = 0.0 if a.vector is None or b.vector is None else max(0.0, float(a.vector @ b.vector))
    return values


def shared_keywords(a: PlainItem, b: PlainItem) -> dict[int, float]:
    return {term: a.keywords[term] * b.keywords[term] for term in a.keywords.keys() & b.keywords.keys()}


def similarity(values: Mapping[Signal, float], context: ContextSettings) -> float:
    shares, total = context.shares, 0.0
    for signal in SIGNALS:  # not sum(), which rounds differently from one Python version to the next
        total += shares[signal] * values[signal]
    return total


def points(source: PlainItem, candidate: PlainItem, context: ContextSettings) -> int:
    boost = context.boost(candidate.features.type)
    return round(similarity(signals(source, candidate, context), context) * boost * POINTS)


def ranking(id: str, members: Mapping[str, PlainItem], context: ContextSettings) -> Ranking:
    """All the other members in the item's language that score above 0, best first."""
    source = members[id]
    scored = [
        (other, points(source, candidate, context))
        for other, candidate in members.items()
        if other != id and candidate.features.language == source.features.language
    ]
    return sorted((entry for entry in scored if entry[1] > 0), key=lambda entry: (-entry[1], entry[0]))
