"""Search: how often it finds a known item, and how long it takes.

python -m benchmarks.search quality EVENTS.jsonl.gz [MODEL]
python -m benchmarks.search speed DATA_FOLDER
"""

import gzip
import json
import random
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from recsys_core.catalogue.incoming import Envelope
from recsys_core.content.catalogue import LiveCatalogue
from recsys_core.content.reconfigure import GivenSettings
from recsys_core.search.ranking import matches, query_vector
from recsys_core.search.terms import searchable, terms_of
from recsys_core.text.accents import without_accents
from schemas.settings import DEFAULT_CONTEXT, Settings
from streams.service.connecting import connect
from streams.service.operations import ImportPart, Service
from streams.service.worker import Connections, Worker

QUERIES = 500


def quality(file: Path, model: str = "none") -> None:
    """Mean reciprocal rank within the first ten, for a few words taken from one item."""
    with gzip.open(file, "rt", encoding="utf-8") as lines:
        items = list({e["id"]: e for e in map(json.loads, lines) if e["event"] == "publish"}.values())
    settings = Settings.model_validate({"embedding": {"model": model}})
    with TemporaryDirectory() as folder, Worker(Path(folder), GivenSettings(settings)) as worker:
        connect(worker, Connections())
        envelopes = [Envelope(json.dumps(item).encode(), "file", time.time()) for item in items]
        Service(worker).import_part(ImportPart(envelopes, False))
        worker.catch_up()

        def ours(text: str) -> list[str]:
            vector = query_vector(worker.embedder, settings, text)
            with worker.catalogue().live() as live:
                found = matches(live, text, vector, live.index.facet(DEFAULT_CONTEXT))
                return list(live.index.ids[live.index.best(*found, 10)])

        rankers = {"seealso": ours, "words": _tf_idf(items, "word"), "n-grams": _tf_idf(items, "char_wb")}
        for kind, queries in _known_items(items).items():
            figures = {name: _reciprocal_rank(ranker, queries) for name, ranker in rankers.items()}
            print(f"{len(items)} items, {len(queries)} queries, {kind}: {figures}")


def speed(folder: Path) -> None:
    with Worker(folder, None) as worker, worker.catalogue().live() as live:
        index, rng = live.index, random.Random(0)
        ids = rng.sample(sorted(index.rows), QUERIES)
        texts = [(live.store.records[id].fields.text or "").split() for id in ids]
        kinds = {
            "3 words": [" ".join(rng.sample(text, 3)) for text in texts],
            "3 typos": [" ".join(_mistyped(word, rng) for word in rng.sample(text, 3)) for text in texts],
            "500 characters": [" ".join(text)[:500] for text in texts],
        }
        vectors = [live.store.items[id].features.vector for id in ids]
        everything = index.facet(DEFAULT_CONTEXT)
        for name, mask in ("all", everything), ("10", everything & (np.arange(index.size) < 10)):
            for kind, queries in kinds.items():
                times = []
                for text, vector in zip(queries[:1] + queries, vectors[:1] + vectors, strict=True):
                    start = time.perf_counter()
                    matches(live, text, vector, mask)
                    times.append(time.perf_counter() - start)
                print(f"{len(index.rows)} items, {name} eligible, {kind}: {_summary(times[1:])}")
        print(f"what a publish spends on search: {_summary(_publish_times(live, ids))}")


def _publish_times(live: LiveCatalogue, ids: list[str]) -> list[float]:
    times = []
    for id in [*ids, *list(live.index.rows)[:5000]]:
        record, start = live.store.records[id], time.perf_counter()
        live.search.put(live.index.rows[id], terms_of(searchable(record, live.settings)))
        times.append(time.perf_counter() - start)
    return times


def _summary(seconds: list[float]) -> str:
    return "median {:.1f} ms, p99 {:.1f}, most {:.1f}".format(*1000 * np.percentile(seconds, [50, 99, 100]))


def _known_items(items: list[dict[str, Any]]) -> dict[str, list[tuple[str, str]]]:
    rng, kinds = random.Random(0), dict[str, list[tuple[str, str]]]()
    for item in rng.sample(items, len(items)):
        title, text = (_some_words(item.get(field) or "", rng) for field in ("title", "text"))
        longest = max(title, key=len, default="")
        made = {
            "title": title,
            "no accents": (plain := list(map(without_accents, title))) != title and plain,
            "one typo": [_mistyped(word, rng) if word == longest else word for word in title],
            "text": text,
        }
        for kind, words in made.items():
            if words:
                kinds.setdefault(kind, []).append((" ".join(words), item["id"]))
    return {kind: queries[:QUERIES] for kind, queries in kinds.items()}


def _some_words(text: str, rng: random.Random) -> list[str]:
    """Up to three of four letters or more. Of a script without spaces, each has at most eight."""
    words = "".join(one if one.isalpha() else " " for one in text.lower()).split()
    words = sorted({word[:8] if word[0] >= "\u3000" else word for word in words if len(word) >= 4})
    return rng.sample(words, min(3, len(words)))


def _mistyped(word: str, rng: random.Random) -> str:
    at, letter = rng.randrange(max(1, len(word) - 1)), rng.choice(word)
    head, this, following, tail = word[:at], word[at], word[at + 1 : at + 2], word[at + 2 :]
    changed = [following, following + this, letter + following, letter + this + following]
    return rng.choice([typed for middle in changed if (typed := head + middle + tail) != word])


def _tf_idf(items: list[dict[str, Any]], analyzer: str) -> Callable[[str], list[str]]:
    from sklearn.feature_extraction.text import TfidfVectorizer

    lengths = (1, 1) if analyzer == "word" else (3, 4)
    model = TfidfVectorizer(
        analyzer=analyzer, ngram_range=lengths, strip_accents="unicode", sublinear_tf=True
    )
    titles = [item.get("title") or "" for item in items]
    whole = model.fit_transform([f"{item.get('title') or ''} {item.get('text') or ''}" for item in items])
    by_term = (whole + model.transform(titles)).T.tocsr()

    def ranked(text: str) -> list[str]:
        scores = (model.transform([text]) @ by_term).toarray()[0]
        return [items[place]["id"] for place in np.argsort(-scores)[:10] if scores[place] > 0]

    return ranked


def _reciprocal_rank(ranker: Callable[[str], list[str]], queries: list[tuple[str, str]]) -> float:
    ranks = [found.index(id) + 1 for text, id in queries if id in (found := ranker(text))]
    return round(sum(1 / rank for rank in ranks) / len(queries), 2)


if __name__ == "__main__":
    if sys.argv[1] == "quality":
        quality(Path(sys.argv[2]), *sys.argv[3:])
    else:
        speed(Path(sys.argv[2]))
