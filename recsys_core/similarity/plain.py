"""The score, written to be read. `explain` and `verify` use it, and the index must equal it."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from recsys_core.catalogue.features import EQUALITY_SIGNALS, OVERLAP_SIGNALS, Features
from recsys_core.catalogue.link_terms import LINKS_TO, MOST_CITED, cited_level
from recsys_core.catalogue.rules import boost_of
from recsys_core.text.vectors import as_vector
from schemas.settings import SIGNALS, ContextSettings, Signal
from schemas.times import DAY

# Scores are rounded to six decimals, and held as whole millionths ("points").
POINTS = 1_000_000
# In a list by tags, an entry ranks by its points plus one of these. No score comes near their difference.
FIRST_TAG, BOTH_TAGS = 1, 2**30
LINK_SHARES = 0.55, 0.17, 0.28  # of the three `link_parts`

Ranking = list[tuple[str, int]]


def signals(a: Features, b: Features, context: ContextSettings) -> dict[Signal, float]:
    """Of `b` as a candidate for the list of `a`."""
    values: dict[Signal, float] = {}
    for signal in EQUALITY_SIGNALS:
        values[signal] = float(getattr(a, signal) is not None and getattr(a, signal) == getattr(b, signal))
    for overlap in OVERLAP_SIGNALS:
        ours, theirs = set(getattr(a, overlap)), set(getattr(b, overlap))
        values[overlap] = len(ours & theirs) / math.sqrt(len(ours) * len(theirs) or 1)
    values["date"] = math.exp(-abs(a.date - b.date) / (context.date_scale_days * DAY))
    values["keywords"] = a.keywords.cosine(b.keywords)
    cosine = as_vector(a.vector).astype(np.float64) @ as_vector(b.vector) if a.vector and b.vector else 0
    values["semantic"] = max(0.0, float(cosine))
    values["title"] = max(a.title.cosine(b.body), b.title.cosine(a.body))
    direct, shared, prominence = link_parts(a, b)
    values["links"] = LINK_SHARES[0] * direct + LINK_SHARES[1] * shared + LINK_SHARES[2] * prominence
    values["length"] = b.length
    return values


def link_parts(a: Features, b: Features) -> tuple[float, float, float]:
    """Whether one links to the other, how alike their links are, and how much the candidate is linked."""
    return (
        float(bool(a.links.counterparts().products(b.links.ends))),
        a.links.outgoing.cosine(b.links.outgoing),
        b.prominence,
    )


def cited(items: Mapping[str, Features]) -> dict[str, int]:
    """What `Features.cited` should be for each."""
    citing: defaultdict[int, list[str]] = defaultdict(list)
    for id, item in items.items():
        for address in item.links.counterparts(LINKS_TO).hashes.tolist():
            citing[address].append(id)
    levels = {}
    for id, item in items.items():
        linkers = (citing.get(end, [])[: MOST_CITED + 1] for end in item.links.ends.hashes.tolist())
        levels[id] = cited_level(len(set[str]().union(*linkers) - {id}))
    return levels


def similarity(values: Mapping[Signal, float], context: ContextSettings) -> float:
    shares, total = context.shares, 0.0
    for signal in SIGNALS:  # not sum(), which rounds differently from one Python version to the next
        total += shares[signal] * values[signal]
    return total


def points(source: Features, candidate: Features, context: ContextSettings) -> int:
    boost = boost_of(candidate, context)
    return round(similarity(signals(source, candidate, context), context) * boost * POINTS)


def ranking(id: str, source: Features, listed: Mapping[str, Features], context: ContextSettings) -> Ranking:
    """All candidates that score above 0, best first. `listed` has the items that may appear in a list."""
    scored = [(other, points(source, listed[other], context)) for other in _candidates(id, source, listed)]
    return _best_first([entry for entry in scored if entry[1] > 0], listed)


def ranking_by_tags(
    id: str,
    source: Features,
    listed: Mapping[str, Features],
    context: ContextSettings,
    leading: Sequence[str],
) -> Ranking:
    ranked = []
    for other in _candidates(id, source, listed):
        has = [tag in listed[other].tags for tag in leading]
        if has and has[0]:
            bonus = BOTH_TAGS if has == [True, True] else FIRST_TAG
            ranked.append((other, bonus + points(source, listed[other], context)))
    return _best_first(ranked, listed)


def _candidates(id: str, source: Features, listed: Mapping[str, Features]) -> Iterator[str]:
    for other, found in listed.items():
        is_copy = source.group is not None and found.group == source.group
        if other != id and other not in source.blocked and found.language == source.language and not is_copy:
            yield other


def _best_first(ranking: Ranking, listed: Mapping[str, Features]) -> Ranking:
    kept, groups = [], set()
    for other, score in sorted(ranking, key=lambda entry: (-entry[1], entry[0])):
        if (group := listed[other].group) is None or group not in groups:
            kept.append((other, score))
            groups.add(group)
    return kept
