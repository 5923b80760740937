"""The content score of a snapshot as a SavedModel, for use outside seealso."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from recsys_core.catalogue.features import EQUALITY_SIGNALS, OVERLAP_SIGNALS, Features
from recsys_core.catalogue.rules import boost_of, listed_in
from recsys_core.similarity.plain import LINK_SHARES, POINTS
from recsys_core.text.term_vectors import TermVector
from recsys_core.text.terms import Hashes, hashed
from recsys_core.text.vectors import as_vector
from schemas.queries import ANY_LANGUAGE
from schemas.settings import SIGNALS, Settings
from schemas.times import DAY


def export_content_model(items: dict[str, Features], settings: Settings, folder: Path) -> None:
    model = _ContentModel(dict(sorted(items.items())), settings)
    item, other, context, language = (
        tf.TensorSpec((), tf.string, n) for n in ("item", "other", "context", "language")
    )
    offset = tf.TensorSpec((), tf.int32, "offset")
    similar = tf.function(model.similar).get_concrete_function(item, context, language)
    signatures = {
        "similar": similar,
        "serving_default": similar,
        "similar_page": tf.function(model.similar_page).get_concrete_function(
            item, context, language, offset
        ),
        "explain": tf.function(model.explain).get_concrete_function(item, other, context),
    }
    tf.saved_model.save(model, str(folder), signatures)


def _held(values: Any, dtype: Any) -> Any:
    """In a variable, since a graph's constants may not exceed 2 GB."""
    return tf.Variable(tf.constant(values, dtype), trainable=False)


class _Sparse(tf.Module):  # type: ignore[misc]
    """A term vector for each item. Those with one `vocabulary`, which is sorted, can be multiplied."""

    def __init__(self, vectors: Sequence[TermVector], vocabulary: Hashes | None = None) -> None:
        super().__init__()
        lengths, whole = [*map(len, vectors)], TermVector.joined(vectors)
        vocabulary = np.unique(whole.hashes) if vocabulary is None else vocabulary
        self._shape = len(vectors), len(vocabulary)
        self.starts = _held(np.cumsum([0, *lengths]), tf.int32)
        self.columns = _held(vocabulary.searchsorted(whole.hashes), tf.int32)
        self.rows = _held(np.repeat(np.arange(len(vectors)), lengths), tf.int32)
        self.levels, self.steps = _held(whole.levels, tf.uint8), _held([v.step for v in vectors], tf.float64)

    def dot(self, row: Any, source: "_Sparse") -> Any:
        """Of the source's vector in that row with each of these."""
        own = slice(source.starts[row], source.starts[row + 1])
        query = tf.math.unsorted_segment_sum(
            tf.cast(source.levels[own], tf.int32), source.columns[own], self._shape[1]
        )
        products = tf.cast(self.levels, tf.int32) * tf.gather(query, self.columns)
        sums = tf.math.unsorted_segment_sum(products, self.rows, self._shape[0])
        return tf.cast(sums, tf.float64) * (source.steps[row] * self.steps)

    def cosine(self, row: Any, source: "_Sparse") -> Any:
        return tf.minimum(self.dot(row, source), 1.0)


def _comparable(ours: Sequence[TermVector], theirs: Sequence[TermVector]) -> tuple[_Sparse, _Sparse]:
    vocabulary = np.unique(TermVector.joined([*ours, *theirs]).hashes)
    return _Sparse(ours, vocabulary), _Sparse(theirs, vocabulary)


class _ContentModel(tf.Module):  # type: ignore[misc]
    """Items are in the order of their ids, which is how `top_k` breaks ties."""

    def __init__(self, items: dict[str, Features], settings: Settings) -> None:
        super().__init__()
        features, contexts = list(items.values()), settings.contexts
        self._top_k = min(settings.top_k, len(items))
        self.ids, self.contexts = _held(list(items), tf.string), _held(list(contexts), tf.string)
        self.equal = {s: _held([getattr(f, s) or "" for f in features], tf.string) for s in EQUALITY_SIGNALS}
        self.names = {
            s: _Sparse([TermVector.present({*map(hashed, getattr(f, s))}) for f in features])
            for s in OVERLAP_SIGNALS
        }
        self.counts = {
            s: _held([len(getattr(f, s)) or 1 for f in features], tf.float64) for s in OVERLAP_SIGNALS
        }
        self.keywords, self.titles = _comparable([f.keywords for f in features], [f.title for f in features])
        links = [f.links for f in features]
        self.ends, self.counterparts = _comparable(
            [one.ends for one in links], [one.counterparts() for one in links]
        )
        self.outgoing = _Sparse([one.outgoing for one in links])
        self.prominence = _held([f.prominence for f in features], tf.float64)
        self.has_text = _held([float(f.has_text) for f in features], tf.float64)
        self.lengths = _held([f.length for f in features], tf.float64)
        self.dates = _held([f.date for f in features], tf.float64)
        none = bytes(max([4, *(len(f.vector or b"") for f in features)]))
        vectors = as_vector(b"".join(f.vector or none for f in features)).reshape(
            len(features), len(none) // 4
        )
        self.vectors = _held(vectors, tf.float32)
        self.members = _held(
            [[name in listed_in(f, settings) for f in features] for name in contexts], tf.bool
        )
        self.boosts = _held(
            [[boost_of(f, rules) for f in features] for rules in contexts.values()], tf.float64
        )
        firsts: dict[str | int, int] = {}  # an item with no group is one by itself
        self.groups = _held([firsts.setdefault(f.group or n, n) for n, f in enumerate(features)], tf.int32)
        self.least_scores = _held([one.rules.min_score for one in contexts.values()], tf.float64)
        self.shares = _held([[rules.shares[s] for s in SIGNALS] for rules in contexts.values()], tf.float64)
        self.scales = _held([rules.date_scale_days * DAY for rules in contexts.values()], tf.float64)

    def similar(self, item: Any, context: Any, language: Any) -> dict[str, Any]:
        return self._page(item, context, language, 0, with_source=True)

    def similar_page(self, item: Any, context: Any, language: Any, offset: Any) -> dict[str, Any]:
        return self._page(item, context, language, tf.maximum(offset, 0), with_source=False)

    def explain(self, item: Any, other: Any, context: Any) -> dict[str, Any]:
        place, other_row = _find(self.contexts, context, "context"), _find(self.ids, other, "item")
        values = self._signals(_find(self.ids, item, "item"), place)
        similarity, points = self._scores(values, place)
        return {
            "score": points[other_row] / POINTS,
            "similarity": similarity[other_row],
            "signals": tf.constant(SIGNALS),
            "values": values[:, other_row],
            "weights": self.shares[place],
        }

    def _page(self, item: Any, context: Any, language: Any, offset: Any, with_source: bool) -> dict[str, Any]:
        row, place = _find(self.ids, item, "item"), _find(self.contexts, context, "context")
        _, points = self._scores(self._signals(row, place), place)
        languages = self.equal["language"]
        wanted = tf.where(tf.equal(language, ""), languages[row], language)
        eligible = self.members[place] & (tf.equal(languages, wanted) | tf.equal(language, ANY_LANGUAGE))
        eligible &= tf.not_equal(self.ids, item) | with_source
        eligible &= (self.groups != self.groups[row]) | tf.equal(self.ids, item)
        eligible &= points / POINTS >= self.least_scores[place]
        points = self._best_of_each_group(points * tf.cast(eligible, tf.float64))
        points, rows = tf.math.top_k(points, tf.minimum(offset + self._top_k, tf.size(points)))
        listed = points[offset:] > 0
        return {"ids": tf.gather(self.ids, rows[offset:][listed]), "scores": points[offset:][listed] / POINTS}

    def _best_of_each_group(self, points: Any) -> Any:
        count = tf.size(points)
        keys = points * tf.cast(count, tf.float64) - tf.cast(tf.range(count), tf.float64)
        best = tf.gather(tf.math.unsorted_segment_max(keys, self.groups, count), self.groups)
        return points * tf.cast(keys == best, tf.float64)

    def _signals(self, row: Any, place: Any) -> Any:
        vectors = tf.cast(self.vectors, tf.float64)
        values: dict[str, Any] = {
            "date": tf.exp(-tf.abs(self.dates - self.dates[row]) / self.scales[place]),
            "keywords": self.keywords.cosine(row, self.keywords),
            "title": tf.maximum(
                self.keywords.cosine(row, self.titles) * self.has_text,
                self.titles.cosine(row, self.keywords) * self.has_text[row],
            ),
            "links": LINK_SHARES[0] * self.ends.cosine(row, self.counterparts)
            + LINK_SHARES[1] * self.outgoing.cosine(row, self.outgoing)
            + LINK_SHARES[2] * self.prominence,
            "length": self.lengths,
            "semantic": tf.nn.relu(tf.linalg.matvec(vectors, vectors[row])),
        }
        for signal, names in self.equal.items():
            values[signal] = tf.cast(tf.equal(names, names[row]) & tf.not_equal(names, ""), tf.float64)
        for overlap, counts in self.counts.items():
            values[overlap] = self.names[overlap].dot(row, self.names[overlap]) / tf.sqrt(
                counts * counts[row]
            )
        return tf.stack([values[signal] for signal in SIGNALS])

    def _scores(self, values: Any, place: Any) -> tuple[Any, Any]:
        similarity = tf.zeros_like(self.dates)
        for number in range(len(SIGNALS)):
            similarity += self.shares[place, number] * values[number]
        return similarity, tf.round(similarity * self.boosts[place] * POINTS)


def _find(names: Any, name: Any, kind: str) -> Any:
    found = tf.where(tf.equal(names, name))
    with tf.control_dependencies([tf.debugging.Assert(tf.size(found) > 0, [f"unknown {kind}", name])]):
        return tf.cast(tf.reduce_min(found), tf.int32)
