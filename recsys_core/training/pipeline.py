"""One training from end to end. Time is split in three by the number of positive observations:

    |------------- towers -------------|----- ranker -----|- held out -|

The ranker must see tower scores for what the towers have not seen, as it will in use. Once it is trained, the
towers catch up on its period. What is evaluated on the held-out period is exactly what gets published.
"""

import math
from dataclasses import dataclass
from itertools import chain, pairwise

import keras
import numpy as np

from recsys_core.content.catalogue import Catalogue
from recsys_core.models.model import Model
from recsys_core.readers.observations import trail
from recsys_core.readers.store import ReaderStore
from recsys_core.training.evaluation import evaluate
from recsys_core.training.examples import examples_of, vocabulary_of
from recsys_core.training.ranker import train_ranker, training_lists_of
from recsys_core.training.replay import Replay, load_people
from recsys_core.training.towers import Towers
from schemas.results import Evaluation
from schemas.times import DAY, rfc3339

_RANKER_FROM, _HELD_OUT_FROM = 0.7, 0.95
_RANKER_MOMENTS, _HELD_OUT_MOMENTS, _READERS_PER_MOMENT = 20, 4, 300
_LONGEST_WAIT = 7 * DAY  # for a reader to take up what they were offered
LEAST_POSITIVES, _LEAST_FEEDS = 500, 20


class TooLittleDataError(Exception):
    pass


@dataclass(frozen=True)
class Trained:
    model: Model
    towers: Towers
    evaluation: Evaluation


def train(catalogue: Catalogue, readers: ReaderStore, current: Model | None) -> Trained:
    keras.utils.set_random_seed(0)
    index, people = catalogue.index, load_people(readers, catalogue.settings)
    # Only what can be learned from counts, or expired items and one-time visitors could fill a period.
    trails = (trail(person.observations) for person in people)
    visible = (steps["at"][index.rows_of(steps["item"].tolist()) >= 0] for steps in trails)
    times = np.concatenate([np.zeros(0), *(at[1:] for at in visible)])
    _need(len(times), LEAST_POSITIVES, "reads of visible items after each reader's first")
    ranker_from, held_out_from = np.quantile(times, [_RANKER_FROM, _HELD_OUT_FROM]).tolist()

    examples = examples_of(people, index, held_out_from)
    early = [example for example in examples if example.at < ranker_from]
    _need(len(early), LEAST_POSITIVES // 2, "early observations of visible items")
    towers = Towers(vocabulary_of(examples, index), index, catalogue.settings.train.dimensions)
    towers.learn(early, passes=6)

    replay = Replay(catalogue, people)
    wait = min(_LONGEST_WAIT, (held_out_from - ranker_from) / 6)
    moments = np.linspace(ranker_from, held_out_from - wait, _RANKER_MOMENTS).tolist()
    questions = chain.from_iterable(replay.questions(at, at + wait, _READERS_PER_MOMENT) for at in moments)
    lists = training_lists_of(questions, towers.frozen())
    _need(len(lists), _LEAST_FEEDS, "returning readers to train the ranker on")
    ranker = train_ranker(lists)

    towers.learn(examples, passes=3)
    model = towers.frozen()
    model.weights |= ranker

    end = math.nextafter(times.max(), math.inf)
    periods = pairwise(np.linspace(held_out_from, end, _HELD_OUT_MOMENTS + 1).tolist())
    questions = chain.from_iterable(replay.questions(*period, _READERS_PER_MOMENT) for period in periods)
    feeds, figures = evaluate(questions, model, current)
    _need(feeds, _LEAST_FEEDS, "returning readers in the held-out period")
    period = {"held_out_from": rfc3339(held_out_from), "held_out_until": rfc3339(end)}
    return Trained(model, towers, Evaluation(**period, feeds=feeds, methods=figures))


def _need(found: int, least: int, what: str) -> None:
    if found < least:
        raise TooLittleDataError(f"too little feedback: {found:,} {what}, and {least:,} are needed")
