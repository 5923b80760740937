"""The index step alone, in memory: no text, no store and no Redis, as the peers have none."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import mean

import numpy as np
from msgspec.structs import replace

from benchmarks.catalogue import TOPICS_PER_THEME, Catalogue, in_parts
from benchmarks.peers import SAMPLE, Flat
from benchmarks.timing import Result, duration, each, progress, seconds
from recsys_core.catalogue.features import Features
from recsys_core.similarity.neighbours import Neighbours
from recsys_core.tags.searches import Searches
from recsys_core.text.term_vectors import TermVector, levels_of
from recsys_core.text.vectors import as_vector, pooled
from recsys_core.warm_up import warm_up
from schemas.settings import DEFAULT_CONTEXT, DEFAULT_WEIGHTS, ContextSettings, Settings

PUBLISHES, _CHANGES, _AT_ONCE = 1_000, 200, 64
_OF_WORDS = ("keywords", "title", "links", "length")
_MOST_BUILT = 200_000  # past this, building every list would take hours


class Site:
    def __init__(self, catalogue: Catalogue, words: bool) -> None:
        self.catalogue, self._words = catalogue, words
        weights = {
            signal: weight for signal, weight in DEFAULT_WEIGHTS.items() if words or signal not in _OF_WORDS
        }
        self._settings = Settings(contexts={DEFAULT_CONTEXT: ContextSettings(weights=weights)})
        self.neighbours = Neighbours(self._settings, Searches())
        self._features = [catalogue.features(number, words) for number in range(catalogue.size)]

    def features(self, number: int) -> Features:
        return (
            self._features[number]
            if number < len(self._features)
            else self.catalogue.features(number, self._words)
        )

    def build(self) -> float:
        """Return how long loading the items and making all their lists took."""
        items = [(number, self.features(number)) for number in range(self.catalogue.size)]
        return seconds(lambda: _build(self.neighbours, items))

    def build_within_themes(self) -> None:
        """Nearly all neighbours share a theme, so these lists are close to the true ones."""
        size, whole = self.catalogue.size, self.neighbours
        themes = self.catalogue.topics[:size] // TOPICS_PER_THEME
        for theme in range(themes.max() + 1):
            rows, part = np.flatnonzero(themes == theme), Neighbours(self._settings, Searches())
            features = [self.features(row) for row in rows.tolist()]
            _build(part, list(enumerate(features)))
            whole.load({row: (str(row), own) for row, own in zip(rows.tolist(), features, strict=True)})
            for name, lists in part.all_lists.items():
                for place, row in enumerate(rows.tolist()):
                    entries, points = lists.get(place)
                    whole.all_lists[name].restore(row, rows[entries], points, len(entries) < lists.top_k)
        whole.tags.weights.settle()
        whole.index.terms.settle()
        for row in range(size):
            whole.tags.note_leading(row)

    def change(self, change: tuple[int, Features | None]) -> int:
        """Publish, edit or remove an item, and repair every list. Return how many lists changed."""
        (number, features), neighbours = change, self.neighbours
        neighbours.put(str(number), features) if features else neighbours.remove(str(number))
        while neighbours.refill_short(lambda row: self.features(int(neighbours.index.ids[row])), busy=False):
            pass
        return sum(len(lists.take_changes()) for lists in neighbours.all_lists.values())

    def outdated_share(self) -> float:
        """Of a sample of stored lists, those that a fresh scan changes."""
        neighbours = self.neighbours
        for part in in_parts(range(SAMPLE), _AT_ONCE):
            neighbours.refill_many([(row, self.features(row)) for row in part])
        changes = [lists.take_changes() for lists in neighbours.all_lists.values()]
        return len({row for changed in changes for row, shown in changed.items() if shown}) / SAMPLE


def _build(neighbours: Neighbours, items: Sequence[tuple[int, Features]]) -> None:
    for part in in_parts(range(len(items)), 4096):
        neighbours.load({row: (str(row), features) for row, features in items[part.start : part.stop]})
    neighbours.tags.weights.settle()
    for part in in_parts(range(len(items)), _AT_ONCE):
        neighbours.refill_many(items[part.start : part.stop])
    for lists in neighbours.all_lists.values():
        lists.take_changes()


def measure(catalogue: Catalogue, flat: Flat) -> Iterator[Result]:
    warm_up()
    for words, signals in ((False, "vectors and metadata"), (True, "default signals")):
        site, size = Site(catalogue, words), catalogue.size
        progress(f"{size:,} items, {signals}")
        if size <= _MOST_BUILT:
            built = site.build()
            beside = f"{built / flat.rebuild:.2f} × faiss flat for all items ({duration(flat.rebuild)})"
            yield Result(f"Building all lists, {signals}", size, duration(built), beside)
        else:
            site.build_within_themes()
            signals += ", lists begun within themes"
        yield from _changes(site, signals, flat)
        if words:
            yield _hub(site, signals)


def _hub(site: Site, signals: str) -> Result:
    """An item at the centre of a theme is in most of its lists."""
    catalogue, number = site.catalogue, site.catalogue.size + 2 * PUBLISHES
    rows = np.flatnonzero(catalogue.topics[: catalogue.size] < TOPICS_PER_THEME).tolist()
    theme = [site.features(row) for row in rows]
    common = Counter(label for features in theme for label in features.labels).most_common(20)
    words = TermVector.joined([features.keywords for features in theme])
    hashes, counts = np.unique(words.hashes, return_counts=True)
    levels = levels_of(np.sqrt(counts))
    hub = replace(
        theme[0],
        labels=tuple(sorted(label for label, _ in common)),
        keywords=TermVector.of(hashes, levels, float(np.linalg.norm(levels))),
        vector=pooled([as_vector(features.vector or b"") for features in theme]),
    )
    site.change((number, hub))
    start = time.perf_counter()
    lists = site.change((number, None))
    taken = time.perf_counter() - start
    return Result(
        f"Unpublish of an item in {lists:,} lists, {signals}",
        catalogue.size,
        duration(taken),
        f"{taken / lists * 1e6:.1f} µs a list",
    )


def _changes(site: Site, signals: str, flat: Flat) -> Iterator[Result]:
    size = site.catalogue.size
    publishes = [(number, site.features(number)) for number in range(size, size + PUBLISHES)]
    times: list[float] = []
    searches: list[float] = []
    for part in in_parts(range(PUBLISHES), 100):  # in turns, so that both meet the same noise
        times += each(site.change, publishes[part.start : part.stop])
        searches.append(flat.search_time())
    publish, search = mean(times), mean(searches)
    beside = f"{publish / search:.2f} × one faiss flat search ({duration(search)})"
    if size <= _MOST_BUILT:
        beside += f"; {site.outdated_share():.0%} of lists out of date"
    yield Result(f"Publish, {signals}", size, f"{duration(publish)}; slowest {duration(max(times))}", beside)

    edits = [(number, site.features(size + PUBLISHES + number)) for number in range(_CHANGES)]
    edit = mean(each(site.change, edits))
    removal = mean(each(site.change, [(number, None) for number in range(_CHANGES, 2 * _CHANGES)]))
    beside = f"{edit / publish:.1f} ×; {removal / publish:.1f} × a publish"
    yield Result(f"Edit; unpublish, {signals}", size, f"{duration(edit)}; {duration(removal)}", beside)
