"""How well each way of making a feed foresees what readers took up next."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from recsys_core.counters.tallies import POSITIVES
from recsys_core.feeds.ranking import ranked
from recsys_core.feeds.retrieval import tower_scores
from recsys_core.models.model import Model
from recsys_core.readers.observations import is_positive
from recsys_core.similarity.arrays import Rows, Values
from recsys_core.training.questions import Questions
from schemas.results import Figures, Horizon, Interval, Method

CUT, LEAST_FEEDS = 10, 20
_DISCOUNTS = 1 / np.log2(np.arange(CUT) + 2)
_Z = NormalDist().inv_cdf(0.975)


class Current(NamedTuple):
    """The model in use. It has learned from all before `until`, and so can be judged only after that."""

    model: Model
    until: float


class _Mark(NamedTuple):
    reader: int
    ndcg: float
    recall: float
    feed_ndcg: float


class Scoreboard:
    """For one horizon."""

    def __init__(self) -> None:
        self._marks: defaultdict[Method, list[_Mark]] = defaultdict(list)
        self._shown: defaultdict[Method, set[int]] = defaultdict(set)
        self._eligible = np.zeros(1, bool)

    def __len__(self) -> int:
        return len(self._marks["feed"])

    def add(self, questions: Questions, feeds: dict[Method, list[Rows]]) -> None:
        self._eligible = self._eligible | questions.pool.eligible
        for place, answer in enumerate(questions.answers):
            wanted = set(answer.rows[is_positive(answer.observations)].tolist())
            hits = {
                method: [rank for rank, row in enumerate(lists[place].tolist()) if row in wanted]
                for method, lists in feeds.items()
            }
            ndcg = {
                method: _DISCOUNTS[ranks].sum() / _DISCOUNTS[: len(wanted)].sum()
                for method, ranks in hits.items()
            }
            for method, ranks in hits.items():
                self._marks[method].append(
                    _Mark(answer.reader, ndcg[method], len(ranks) / len(wanted), ndcg["feed"])
                )
                self._shown[method].update(feeds[method][place].tolist())

    def figures(self) -> dict[Method, Figures]:
        figures = {}
        for method, marks in self._marks.items():
            if len(marks) >= LEAST_FEEDS:
                readers, ndcg, recall, feed_ndcg = np.array(marks).T
                figures[method] = Figures(
                    ndcg=round(ndcg.mean(), 4),
                    recall=round(recall.mean(), 4),
                    coverage=round(len(self._shown[method]) / self._eligible.sum(), 4),
                    ndcg_interval=interval_of(ndcg, readers, least=0.0),
                    feed_gain=None if method == "feed" else interval_of(feed_ndcg - ndcg, readers),
                )
        return figures


def evaluate(asked: Iterable[Questions], model: Model, current: Current | None) -> dict[Horizon, Scoreboard]:
    boards: dict[Horizon, Scoreboard] = {"next read": Scoreboard(), "next days": Scoreboard()}
    for questions in asked:
        boards[questions.horizon].add(questions, _feeds(questions, model, current))
    return boards


def interval_of(values: Values, readers: Values, least: float = -1.0) -> Interval:
    """One reader's values tend to be alike, so the error comes from how readers differ."""
    mean, (distinct, clusters) = values.mean(), np.unique(readers, return_inverse=True)
    deviations = np.bincount(clusters, values - mean)
    variance = (
        np.square(deviations).sum() * len(distinct) / (len(distinct) - 1) if len(distinct) > 1 else np.inf
    )
    reach = _Z * np.sqrt(variance) / len(values)
    return Interval(
        mean=round(mean, 4), low=round(max(mean - reach, least), 4), high=round(min(mean + reach, 1), 4)
    )


def _feeds(questions: Questions, model: Model, current: Current | None) -> dict[Method, list[Rows]]:
    view, pool, batch = questions.view, questions.pool, questions.batch
    index, (bounds, acted_on) = view.catalogue.index, batch.acted_on
    depth = CUT + int(np.diff(bounds).max())

    def by(model: Model | None) -> list[Rows]:
        return [picks.rows for picks in ranked(replace(view, model=model), pool, batch, CUT)]

    def unread(lists: Iterable[Rows]) -> list[Rows]:
        return [
            rows[(rows[:, None] != acted_on[bounds[n] : bounds[n + 1]]).all(axis=1)][:CUT]
            for n, rows in enumerate(lists)
        ]

    vectors = model.towers.reader_vectors(index, batch.pasts)
    feeds: dict[Method, list[Rows]] = {
        "feed": by(model),
        "towers": unread(
            index.best(pool.for_towers, scores, depth)
            for scores in tower_scores(view, model.towers, pool, vectors)
        ),
        "model-free": by(None),
        "trending": unread([pool.trending(depth)[0]] * len(batch)),
        "popular": unread(
            [index.best(pool.read, view.audience.totals[POSITIVES, pool.read], depth)] * len(batch)
        ),
    }
    if current and questions.at >= current.until:
        feeds["current"] = by(current.model)
    return feeds
