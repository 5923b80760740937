"""What the ranker knows of each candidate. Training and serving both come through here."""

import numpy as np

from recsys_core import kernels
from recsys_core.counters.tallies import HALF_LIVES, OBSERVED, OUTCOMES, READERS
from recsys_core.feeds.batch import Seeds
from recsys_core.feeds.retrieval import SCORES, Candidates
from recsys_core.kernels.shapes import Array
from recsys_core.similarity.name_numbers import COLUMNS, WIDTHS
from schemas.times import DAY, HOUR

Features = dict[str, Array]  # by name, a value for each candidate

_HOURS = (0.25, 1, 4, 24, 168, 1440)  # the half-lives of the counts
_SPANS = HALF_LIVES.searchsorted(np.array(_HOURS) * HOUR)
# Below the inverse of these, a score is as good as none.
_SCALES = {"co-reading": 1000, "read next": 200, "similar readers": 30, "content": 30}
SEEDS_OF_NAMES, _SEEDS_OF_MEANING = 100, 32
_FADING = 0.97
_LONG_AGO = 365 * DAY


def features_of(candidates: Candidates) -> Features:
    """There must be a candidate."""
    parts = (_counts, _times, _sources, _names, _meaning, _towers)
    return {name: values for part in parts for name, values in part(candidates).items()}


def _counts(candidates: Candidates) -> Features:
    """Counts also come relative to the best candidate, so that they mean the same on a quiet day."""
    audience, rows = candidates.view.audience, candidates.rows
    logs = audience.log_counts(rows, _SPANS)
    relative = logs - np.maximum(candidates.best(logs), -1e9)
    logs, relative = np.maximum(logs, -30).astype(np.float32), np.maximum(relative, -30).astype(np.float32)
    totals = audience.totals.take(rows, axis=1)
    return {
        **{f"reads, {hours} h": line for hours, line in zip(_HOURS, np.log1p(np.exp2(logs)), strict=True)},
        **{
            f"relative reads, {hours} h": line
            for hours, line in zip(_HOURS, np.log(np.exp2(relative) + 0.003), strict=True)
        },
        "readers": np.log1p(totals[READERS]),
        "returns": np.log((totals[OBSERVED] + 3) / (totals[READERS] + 3)),
        "outcome": (totals[OUTCOMES] + 3) / (totals[OBSERVED] + 5),
    }


def _times(candidates: Candidates) -> Features:
    batch, for_each, now = candidates.batch, candidates.for_each, candidates.view.audience.now
    dates, age = candidates.dates, candidates.ages
    last_active, last_visit, visit_length = batch.visits(now)
    latest = batch.seeds(1)
    last_date = np.full(len(batch), -np.inf)
    last_date[batch.lengths > 0] = candidates.view.catalogue.index.dates[latest.rows]
    return {
        "age": np.log(age / HOUR + 0.1),
        "freshness": np.exp(-age / (2 * DAY)),
        "newer than the last visit": dates > for_each(last_visit),
        "newer than the last action": dates > for_each(last_active),
        "days from the last read": np.log(
            np.minimum(np.abs(dates - for_each(last_date)), _LONG_AGO) / DAY + 0.05
        ),
        "absence": for_each(np.log(np.clip(now - last_active, 0, _LONG_AGO) / HOUR + 0.02)),
        "time since the last visit": for_each(np.log(np.clip(now - last_visit, 0, _LONG_AGO) / HOUR + 0.5)),
        "visit": for_each(np.log1p(visit_length)),
        "history": for_each(np.log1p(batch.lengths)),
    }


def _sources(candidates: Candidates) -> Features:
    features = {}
    for source, columns in SCORES.items():
        scores = candidates.scores[source][: len(columns)]
        relative = np.sqrt(scores / np.maximum(candidates.best(scores), 1e-20))
        logs = np.log1p(scores * (_SCALES[source]))
        for name, line, relative_line in zip(columns, logs, relative, strict=True):
            features[f"{source}, {name}"], features[f"relative {source}, {name}"] = line, relative_line
    return features


def interest_weights(seeds: Seeds) -> Array:
    """Each reader's add up to 1, and the later reads have more."""
    lengths = np.diff(seeds.bounds)
    weights: Array = _FADING**seeds.steps * (1 - _FADING) / (1 - _FADING ** lengths.repeat(lengths))
    return weights


def _names(candidates: Candidates) -> Features:
    """The share of the reader's recent reading that has the candidate's type, categories and so on."""
    index, seeds = candidates.view.catalogue.index, candidates.batch.seeds(SEEDS_OF_NAMES)
    weights = interest_weights(seeds) * seeds.outcomes
    names = candidates.names, seeds.bounds, index.names_of(seeds.rows)
    values = kernels.candidates.affinities(
        candidates.bounds, *names, weights, COLUMNS, index.name_counts(), len(index.rows)
    )
    return {**dict(zip(WIDTHS, np.sqrt(values), strict=True)), "chosen": candidates.chosen}


def _meaning(candidates: Candidates) -> Features:
    vectors, seeds = candidates.view.catalogue.index.vectors.exact, candidates.batch.seeds(_SEEDS_OF_MEANING)
    weights = (np.array([0.5, 1.0]) ** seeds.steps[:, None] * seeds.outcomes[:, None]).astype(np.float32)
    queries = kernels.candidates.weighted_sums(seeds.bounds, seeds.rows, weights, vectors)
    queries /= np.maximum(np.sqrt(np.square(queries).sum(axis=2, keepdims=True)), 1e-9)
    latest, usual = kernels.candidates.dot_products(candidates.bounds, candidates.rows, queries, vectors)
    return {"meaning, latest": latest, "meaning, usual": usual}


def _towers(candidates: Candidates) -> Features:
    view, vectors = candidates.view, candidates.reader_vectors
    if not view.model or vectors is None:
        return {"towers": np.zeros(len(candidates.rows), np.float32)}
    items = view.model.towers.item_vectors(view.catalogue.index, candidates.context)
    (scores,) = kernels.candidates.dot_products(
        candidates.bounds, candidates.rows, vectors.reshape(len(vectors), 1, -1), items
    )
    return {"towers": np.maximum(scores - candidates.best(scores), -20)}
