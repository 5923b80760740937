"""How well each way of making a feed foresees what readers took up next."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from recsys_core.counters.tallies import TRENDING
from recsys_core.feeds.ranking import ranked
from recsys_core.models.model import Model
from recsys_core.readers.observations import is_positive
from recsys_core.similarity.arrays import Rows
from recsys_core.training.replay import Question
from schemas.results import Figures, Method

CUT = 10
_DISCOUNTS = 1 / np.log2(np.arange(CUT) + 2)


def evaluate(
    questions: Iterable[Question], model: Model, current: Model | None
) -> tuple[int, dict[Method, Figures]]:
    """The number of feeds judged, and each method's figures for its first ten entries."""
    scores: defaultdict[Method, list[tuple[float, float]]] = defaultdict(list)
    shown: defaultdict[Method, set[int]] = defaultdict(set)
    eligible: set[int] = set()
    for question in questions:
        wanted = np.unique(question.rows[is_positive(question.outcomes)])
        eligible.update(np.flatnonzero(question.eligible).tolist())
        for method, rows in _feeds(question, model, current).items():
            hits = np.isin(rows[:CUT], wanted)
            gain = _DISCOUNTS[: len(hits)][hits].sum() / _DISCOUNTS[: len(wanted)].sum()
            scores[method].append((gain, hits.sum() / len(wanted)))
            shown[method].update(rows[:CUT].tolist())
    figures = {}
    for method, pairs in scores.items():
        ndcg, recall = np.mean(pairs, axis=0).round(4).tolist()
        figures[method] = Figures(
            ndcg=ndcg, recall=recall, coverage=round(len(shown[method]) / len(eligible), 4)
        )
    return len(scores["feed"]), figures


def _feeds(question: Question, model: Model, current: Model | None) -> dict[Method, Rows]:
    audience, best = question.audience, question.audience.index.best
    candidates = question.candidates(model)
    feeds: dict[Method, Rows] = {
        "feed": ranked(candidates, model)[0],
        "towers": best(candidates.towers, question.eligible, CUT),
        "model-free": ranked(question.candidates(None), None)[0],
        "trending": best(audience.levels[TRENDING], question.eligible, CUT),
        "popular": best(audience.totals[: audience.index.size, 0], question.eligible, CUT),
    }
    if current:
        feeds["current"] = ranked(question.candidates(current), current)[0]
    return feeds
