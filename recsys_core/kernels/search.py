"""Looking a query's terms up in the segments of the search index, and scoring what they find."""

import numpy as np

from recsys_core.kernels.compiling import compiled
from recsys_core.kernels.shapes import IN_TITLE, LEVEL_BITS, LEVEL_COUNTS, Array, Probes, Segment

_LEVEL = 2**LEVEL_BITS - 1
_COUNTS = np.array(LEVEL_COUNTS, np.float64)
_K1, _B = 1.2, 0.75  # BM25's usual ones
_TEXT, _TITLE, _WHOLE_TITLE = 0.5, 0.35, 0.15  # shares of the score


@compiled
def _postings(segment: Segment, key: np.uint64) -> Array:
    at = np.searchsorted(segment.keys, key)
    if at == len(segment.keys) or segment.keys[at] != key:
        return segment.postings[:0]
    return segment.postings[segment.starts[at] : segment.starts[at + 1]]


@compiled
def count(segment: Segment, probes: Probes, languages: Array, enough: int, counts: Array) -> None:
    """Add how many rows have each term, up to `enough`. A row whose language is -1 does not count."""
    for probe, key in enumerate(probes.keys):
        if counts[probe] < enough:
            only = probes.languages[probe]
            for posting in _postings(segment, key):
                row = segment.rows[posting >> LEVEL_BITS]
                if row >= 0 and languages[row] >= 0 and (only < 0 or only == languages[row]):
                    counts[probe] += 1
                    if counts[probe] == enough:
                        break


@compiled
def mark(segment: Segment, probes: Probes, languages: Array, hits: Array) -> None:
    """For each word and row, a byte keeps the best closeness and the highest level of its terms."""
    rows = segment.rows
    for probe, key in enumerate(probes.keys):
        line, only = hits[probes.words[probe]], probes.languages[probe]
        closeness = probes.closeness[probe] << LEVEL_BITS
        for posting in _postings(segment, key):
            row = rows[posting >> LEVEL_BITS]
            if row >= 0 and languages[row] >= 0 and (only < 0 or only == languages[row]):
                line[row] = max(line[row] & ~_LEVEL, closeness) | max(line[row] & _LEVEL, posting & _LEVEL)


@compiled
def cover(hits: Array, shares: Array, languages: Array) -> Array:
    """For each row, the sum of the shares of the words that it has. `shares` is by word and language."""
    coverage = np.zeros(hits.shape[1], np.float32)
    for word in range(len(hits)):
        line, by_language = hits[word], shares[word]
        for row in range(len(line)):
            coverage[row] += by_language[max(0, languages[row])] * np.float32(line[row] > 0)
    return coverage


@compiled
def usual_length(lengths: Array, languages: Array) -> float:
    total = rows = 0
    for row, language in enumerate(languages):
        total += lengths[row, 0] * (language >= 0)
        rows += language >= 0
    return max(1.0, total / rows)


@compiled
def score(hits: Array, rows: Array, weights: Array, lengths: Array, usual: float) -> Array:
    """BM25 and a share for the title, at most 1 together. It has no branch, which would be mispredicted."""
    scores = np.empty(len(rows))
    for place, row in enumerate(rows):
        damping = _K1 * (1 - _B + _B * lengths[row, 0] / usual)
        text = title = title_words = 0.0
        for word in range(len(hits)):
            hit = hits[word, row]
            weight, times = weights[word] * (hit >> LEVEL_BITS), _COUNTS[hit & (IN_TITLE - 1)]
            in_title = (hit & IN_TITLE) // IN_TITLE
            text += weight * times / (times + damping)
            title += weight * in_title
            title_words += in_title
        whole = min(1.0, title_words / max(1, lengths[row, 1]))
        scores[place] = (_TEXT * text + (_TITLE + _WHOLE_TITLE * whole) * title) / _LEVEL
    return scores
