"""What a feed should have foreseen: a reader's very next read, or all that they took up in the next days."""

import heapq
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

from recsys_core.feeds.batch import Batch, batches_of
from recsys_core.feeds.view import Pool, View
from recsys_core.readers.observations import Observations, is_positive
from recsys_core.similarity.arrays import Rows
from recsys_core.training.replay import Replay
from schemas.reader_events import SEEN
from schemas.results import Horizon


class Moment(NamedTuple):
    """These readers are asked about just before `start`, and the answer is what they met until `end`."""

    horizon: Horizon
    start: float
    end: float
    numbers: list[int]  # of the replay's people
    most: int = 1


class Answer(NamedTuple):
    reader: int
    rows: Rows  # of the items that the reader met, and that a feed could have held
    observations: Observations


class Questions(NamedTuple):
    horizon: Horizon
    at: float
    view: View
    pool: Pool
    batch: Batch
    answers: list[Answer]  # for each reader of the batch


def next_reads(replay: Replay, start: float, end: float, most: int) -> list[Moment]:
    """A sample of the period's reads. Each is asked about before the reader's first action on that item."""
    found, index = [], replay.catalogue.index
    for number, person in enumerate(replay.people):
        reads = person.observations[person.observations["first"]][1:]
        reads = reads[(reads["at"] >= start) & (reads["at"] < end)]
        found += [(number, *read) for read in reads[["item", "at"]].tolist()]
    rows = index.rows_of(item for _, item, _ in found).tolist()
    visible = [
        (number, index.ids[row], at) for (number, _, at), row in zip(found, rows, strict=True) if row >= 0
    ]
    moments = []
    for number, id, at in random.Random(0).sample(visible, min(most, len(visible))):
        actions = replay.people[number].actions
        begun = min((one.at for one in actions if one.item == id and one.action != SEEN), default=at)
        if begun >= start:
            moments.append(Moment("next read", begun, at, [number]))
    return sorted(moments, key=attrgetter("start"))


def next_days(replay: Replay, periods: Iterable[tuple[float, float]], most: int) -> list[Moment]:
    order = random.Random(0)
    count = len(replay.people)
    return [
        Moment("next days", start, end, order.sample(range(count), count), most) for start, end in periods
    ]


def questions_at(replay: Replay, *moments: Iterable[Moment]) -> Iterator[Questions]:
    """Each holds only until the next is asked for."""
    chooser, index = random.Random(0), replay.catalogue.index
    for moment in heapq.merge(*moments, key=attrgetter("start")):
        view, by_context = replay.view_before(moment.start), defaultdict(list)
        answers = filter(None, (_answer(replay, view, moment, number) for number in moment.numbers))
        for answer in islice(answers, moment.most):
            liked = answer.rows[is_positive(answer.observations)].tolist()
            by_context[chooser.choice([name for row in liked for name in index.contexts_of(row)])].append(
                answer
            )
        for context, own in by_context.items():
            readers = [replay.reader(answer.reader, moment.start) for answer in own]
            for places, pool, batch in batches_of(view, readers, context):
                yield Questions(
                    moment.horizon, moment.start, view, pool, batch, [own[place] for place in places]
                )


def _answer(replay: Replay, view: View, moment: Moment, number: int) -> Answer | None:
    """None unless the reader was known, and liked an item that existed and was new to them."""
    observations, index = replay.people[number].observations, replay.catalogue.index
    times = observations["at"]
    if moment.horizon == "next read":
        later = observations[(times == moment.end) & observations["first"]]
    else:
        later = observations[slice(*times.searchsorted([moment.start, moment.end]))]
    if not len(later):
        return None
    reader = replay.reader(number, moment.start)
    earlier = reader.observations
    if not (earlier["first"].any() or reader.choices):
        return None
    acted_on = set(earlier["item"][~earlier["seen"]].tolist())
    assert view.allowed is not None
    rows = index.rows_of(items := later["item"].tolist())
    met = [
        row >= 0 and bool(view.allowed[row] and index.contexts_of(row)) and item not in acted_on
        for row, item in zip(rows.tolist(), items, strict=True)
    ]
    return Answer(number, rows[met], later[met]) if is_positive(later[met]).any() else None
