"""One training from end to end. Time is split in three by the number of positive observations:

    |------------- towers -------------|----- ranker -----|- held out -|

The ranker must see tower scores for what the towers have not seen, as it will in use. Once it is trained, the
towers catch up on its period, and both are judged on the rest. A model that passes learns that too.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import keras
import numpy as np

from recsys_core.content.catalogue import Catalogue
from recsys_core.models.model import Model
from recsys_core.models.ranker import Ranker
from recsys_core.readers.observations import trail
from recsys_core.training.evaluation import LEAST_FEEDS, Current, evaluate
from recsys_core.training.examples import Example, examples_of, vocabulary_of
from recsys_core.training.questions import next_days, next_reads, questions_at
from recsys_core.training.ranker import train_ranker, training_lists_of
from recsys_core.training.replay import Person, Replay
from recsys_core.training.towers import Towers
from schemas.results import Evaluation
from schemas.times import DAY, rfc3339

_RANKER_FROM, _HELD_OUT_FROM = 0.65, 0.95
_RANKER_READS, _RANKER_MOMENTS, _HELD_OUT_READS, _HELD_OUT_MOMENTS = 2_000, 20, 500, 4
_READERS_PER_MOMENT = 150
_LONGEST_WAIT = 7 * DAY  # for a reader to take up what they were offered
LEAST_POSITIVES = 500


class TooLittleDataError(Exception):
    pass


@dataclass(frozen=True)
class Trained:
    towers: Towers
    ranker: Ranker
    evaluation: Evaluation
    examples: list[Example]

    def refitted(self) -> Model:
        self.towers.refit(self.examples)
        return Model(self.towers.frozen(), self.ranker)


def train(catalogue: Catalogue, people: Sequence[Person], current: Current | None) -> Trained:
    keras.utils.set_random_seed(0)
    index = catalogue.index
    # Only what can be learned from counts, or expired items and one-time visitors could fill a period.
    trails = (trail(person.observations) for person in people)
    visible = (steps["at"][index.rows_of(steps["item"].tolist()) >= 0] for steps in trails)
    times = np.concatenate([np.zeros(0), *(at[1:] for at in visible)])
    _need(len(times), LEAST_POSITIVES, "reads of visible items after each reader's first")
    ranker_from, held_out_from = np.quantile(times, [_RANKER_FROM, _HELD_OUT_FROM]).tolist()

    end = math.nextafter(times.max(), math.inf)

    examples = examples_of(people, index, end)
    early = [example for example in examples if example.at < ranker_from]
    _need(len(early), LEAST_POSITIVES // 2, "early observations of visible items")
    towers = Towers(vocabulary_of(examples, index), index, catalogue.settings.train.dimensions)
    towers.learn(early, passes=2)

    replay = Replay(catalogue, people)
    wait = min(_LONGEST_WAIT, (held_out_from - ranker_from) / 6)
    starts = np.linspace(ranker_from, held_out_from - wait, _RANKER_MOMENTS).tolist()
    days = next_days(replay, [(start, start + wait) for start in starts], _READERS_PER_MOMENT)
    asked = questions_at(replay, days, next_reads(replay, ranker_from, held_out_from, _RANKER_READS))
    names, lists = training_lists_of(asked, Model(towers.frozen()))
    _need(len(lists), LEAST_FEEDS, "returning readers to train the ranker on")
    ranker = train_ranker(names, lists)

    towers.learn([example for example in examples if example.at < held_out_from], passes=1.5)
    periods = pairwise(np.linspace(held_out_from, end, _HELD_OUT_MOMENTS + 1).tolist())
    days = next_days(replay, periods, 2 * _READERS_PER_MOMENT)
    asked = questions_at(replay, days, next_reads(replay, held_out_from, end, _HELD_OUT_READS))
    boards = evaluate(asked, Model(towers.frozen(), ranker), current)
    _need(max(map(len, boards.values())), LEAST_FEEDS, "returning readers in the held-out period")
    evaluation = Evaluation(
        held_out_from=rfc3339(held_out_from),
        held_out_until=rfc3339(end),
        feeds=len(boards["next days"]),
        methods=boards["next days"].figures(),
        reads=len(boards["next read"]),
        next_read=boards["next read"].figures(),
    )
    return Trained(towers, ranker, evaluation, examples)


def _need(found: int, least: int, what: str) -> None:
    if found < least:
        raise TooLittleDataError(f"too little feedback: {found:,} {what}, and {least:,} are needed")
