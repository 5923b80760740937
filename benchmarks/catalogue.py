"""Seeded articles: vectors in clusters, and words and labels with the skew of real ones."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from recsys_core.catalogue.features import Features
from recsys_core.catalogue.link_terms import link_terms
from recsys_core.catalogue.record import Fields
from recsys_core.text.rarity import Rarities
from recsys_core.text.terms import Terms
from recsys_core.text.vectors import Vector, unit
from schemas.times import DAY

DIMENSIONS = 384
ITEMS_PER_TOPIC, TOPICS_PER_THEME = 250, 20
START, SPAN = 1_400_000_000, 3650 * DAY
_WORDS, _TOPIC_WORDS, _LABELS = 3_000_000, 600, 20_000
_PLAIN_WORDS = 1_500  # so that a text's keywords have about as many postings as a real article's
_DRAWS, _HEAD, _REPEATS = 560, 40, 100  # the same for keywords that are made without a text
_SYLLABLES = [first + second for first in "bdfgklmnprtvz" for second in "aiou"]


class Catalogue:
    """Any item can be made again from its number. Those past `size` are further articles."""

    def __init__(self, size: int) -> None:
        self.size, rng = size, np.random.default_rng(0)
        topics = max(TOPICS_PER_THEME, size // ITEMS_PER_TOPIC)
        site, themes = _directions(rng, 1), _directions(rng, topics // TOPICS_PER_THEME + 1)
        self._centres = (
            0.3 * site
            + 0.45 * themes[np.arange(topics) // TOPICS_PER_THEME]
            + 0.55 * _directions(rng, topics)
        )
        self.topics = rng.integers(topics, size=size + 100_000)
        order = self.topics[:size].argsort(kind="stable")
        self._members = np.split(order, self.topics[order].searchsorted(np.arange(1, topics)))

    def vectors(self, numbers: range) -> Vector:
        vectors = np.empty((len(numbers), DIMENSIONS), np.float32)
        for place, number in enumerate(numbers):
            vectors[place] = self._vector(number)
        return vectors

    def features(self, number: int, words: bool) -> Features:
        rng = np.random.default_rng([2, number])
        fields = self._fields(number, rng)
        return Features(
            language="en",
            date=fields["published_at"],
            mime="text/html",
            type=fields["type"],
            **{name: tuple(sorted(set(fields[name]))) for name in ("categories", "labels", "collections")},
            **(self._words_and_links(number, rng) if words else {}),
            vector=self._vector(number).tobytes(),
        )

    def event(self, number: int, words: int = 500) -> dict[str, Any]:
        rng = np.random.default_rng([2, number])
        fields, text = self._fields(number, rng), self._text(number, rng, words)
        return {
            "event": "publish",
            "id": str(number),
            "title": " ".join(text[:7]),
            "text": " ".join(text),
            "url": f"/articles/{number}",
            "links": self._links(number),
            "mime": "text/html",
            "embedding": self._vector(number).astype(float).round(4).tolist(),
            **fields,
        }

    def _vector(self, number: int) -> Vector:
        noise = np.random.default_rng([1, number]).standard_normal(DIMENSIONS, np.float32)
        return unit(self._centres[self.topics[number]] + noise * (0.65 / DIMENSIONS**0.5))

    def _fields(self, number: int, rng: np.random.Generator) -> dict[str, Any]:
        topic = self.topics[number]
        own = [f"topic {topic} label {n}" for n in _skewed(rng, rng.integers(1, 3), 12, 1)]
        return {
            "published_at": START + rng.random() * SPAN,
            "type": f"type {_skewed(rng, 1, 6, 1)[0]}",
            "categories": [f"section {topic // TOPICS_PER_THEME % 25}"],
            "labels": own + [f"label {n}" for n in _skewed(rng, rng.integers(1, 5), _LABELS, 2)],
            "collections": [f"series {topic}-{rng.integers(5)}"] * int(rng.random() < 0.15),
        }

    def _word_numbers(
        self, number: int, rng: np.random.Generator, count: int, choices: int, head: int
    ) -> NDArray[np.int64]:
        own = _WORDS + self.topics[number] * _TOPIC_WORDS + _skewed(rng, count // 5, _TOPIC_WORDS, 10)
        return np.concatenate([_skewed(rng, count - len(own), choices, head), own])

    def _words_and_links(self, number: int, rng: np.random.Generator) -> dict[str, Any]:
        """As many keywords as a long article keeps. They have about 15 postings per item of the catalogue."""
        words, counts = np.unique(
            self._word_numbers(number, rng, _DRAWS, _WORDS // 3, _HEAD), return_counts=True
        )
        general = self.size * _chance(words, _DRAWS * 4 // 5, _WORDS // 3, _HEAD)
        topical = ITEMS_PER_TOPIC * _chance((words - _WORDS) % _TOPIC_WORDS, _DRAWS // 5, _TOPIC_WORDS, 10)
        hashes = (words.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        rarities = Rarities(self.size, Terms.of(hashes, 1 + np.where(words < _WORDS, general, topical)))
        counts = counts * (1 + (words < _WORDS) * general / self.size * _REPEATS)
        title = rng.choice(len(words), 7, replace=False)
        links = link_terms(Fields(url=f"/articles/{number}", links=tuple(self._links(number))))
        return {
            "keywords": rarities.keywords(Terms.of(hashes, counts)),
            "title": rarities.keywords(Terms.of(hashes[title], counts[title])),
            "has_text": True,
            "length": rng.integers(64, 256) / 256,
            "links": replace(links, outgoing=Rarities(self.size).links(links.outgoing.hashes)),
            "cited": int(rng.choice([0, 1, 2, 4, 8])),
        }

    def _links(self, number: int) -> list[str]:
        """To some articles of its topic, and to a few pages elsewhere."""
        rng, members = np.random.default_rng([3, number]), self._members[self.topics[number]]
        own = [f"/articles/{members[n]}" for n in _skewed(rng, rng.integers(5), len(members), 10)]
        return own + [f"https://example.org/{n}" for n in _skewed(rng, rng.integers(4), _WORDS, 10)]

    def _text(self, number: int, rng: np.random.Generator, count: int) -> list[str]:
        rare = _skewed(rng, count // 16, _WORDS, 1000)
        plain = self._word_numbers(number, rng, count, _PLAIN_WORDS, 6)
        return [*map(_word, rng.permutation(np.concatenate([rare, plain[len(rare) :]])).tolist())]


def _directions(rng: np.random.Generator, count: int) -> Vector:
    return unit(rng.standard_normal((count, DIMENSIONS)))


def _skewed(rng: np.random.Generator, count: Any, choices: int, head: int) -> NDArray[np.int64]:
    """Zipf's law: the chance of n falls as 1 / (n + head)."""
    return (head * (1 + choices / head) ** rng.random(count) - head).astype(np.int64)


def _chance(numbers: NDArray[np.int64], count: int, choices: int, head: int) -> NDArray[np.float64]:
    """Of each number to be among those that `_skewed` gives."""
    chances: NDArray[np.float64] = -np.expm1(-count / (np.log1p(choices / head) * (numbers + head)))
    return chances


@cache
def _word(number: int) -> str:
    rest, last = divmod(number, len(_SYLLABLES))
    return (_word(rest) if rest else "") + _SYLLABLES[last]


def in_parts(numbers: range, size: int) -> Iterator[range]:
    return (numbers[start : start + size] for start in range(0, len(numbers), size))
