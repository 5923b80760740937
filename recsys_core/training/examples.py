"""What the towers learn from: each first positive observation, with only what came before it."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from recsys_core.models.inputs import RECENT_READS, Past
from recsys_core.models.vocabulary import TRAITS, Vocabulary, names_of
from recsys_core.readers.observations import Observations, trail
from recsys_core.similarity.arrays import Rows
from recsys_core.similarity.index import ContentIndex
from recsys_core.training.replay import Person
from schemas.settings import DEFAULT_WEIGHTS, Signal

MOST_EXAMPLES = 400_000  # the latest
_MOST_IDS, _MOST_NAMES = 100_000, 20_000
_WIDEST = {"categories": 6, "labels": 16, "collections": 4, "signals": 16}
_READS_FOR_AN_ID, _READERS_FOR_A_SIGNAL = 5, 5


class Example(NamedTuple):
    at: float
    past: Past
    row: int
    weight: float


def examples_of(people: Sequence[Person], index: ContentIndex, until: float) -> list[Example]:
    """Oldest first."""
    examples, in_a_context = [], np.any(list(index.members.values()), axis=0).tolist()
    for person in people:
        steps, rows = _visible_reads(person, index, until)
        earlier = steps["at"].searchsorted(steps["at"]).tolist()  # leaves out what happened at the same time
        for at, weight, row, known in zip(
            steps["at"].tolist(), steps["weight"].tolist(), rows.tolist(), earlier, strict=True
        ):
            if weight and in_a_context[row]:
                examples.append(Example(at, _past(person, rows[:known], at), row, weight))
    return sorted(examples, key=lambda example: example.at)[-MOST_EXAMPLES:]


def latest_pasts(people: Sequence[Person], index: ContentIndex) -> list[Past]:
    """Each reader after all that they did."""
    return [_past(person, _visible_reads(person, index, math.inf)[1], math.inf) for person in people]


def vocabulary_of(examples: Sequence[Example], index: ContentIndex) -> Vocabulary:
    contexts = index.settings.contexts.values()
    signals: tuple[Signal, ...] = (*TRAITS, "semantic")
    shares = {signal: max(context.shares[signal] for context in contexts) for signal in signals}
    read = [index.traits[row] for row in sorted({example.row for example in examples})]
    lists: dict[str, list[tuple[str, ...]]] = {
        trait: [names_of(traits, trait) for traits in read] for trait in TRAITS if shares[trait]
    }
    names = {
        kind: _most_used((name for names in rows for name in names), _MOST_NAMES)
        for kind, rows in lists.items()
    }
    # A signal that few readers have may identify them, and would outlive their erase in the model.
    lists["signals"] = list({example.past.key: example.past.signals for example in examples}.values())
    names["signals"] = _most_used(
        (name for own in lists["signals"] for name in own), _MOST_NAMES, _READERS_FOR_A_SIGNAL
    )
    names["items"] = _most_used((index.ids[example.row] for example in examples), _MOST_IDS, 2)
    names["readers"] = _most_used(
        (str(example.past.key) for example in examples), _MOST_IDS, _READS_FOR_AN_ID
    )
    return Vocabulary(
        names={kind: found for kind, found in names.items() if found},
        widths={
            kind: min(most, max(map(len, lists[kind]))) for kind, most in _WIDEST.items() if names.get(kind)
        },
        full_shares=dict(shares.items()),
        defaults=DEFAULT_WEIGHTS,
        text_length=index.vectors.length if shares["semantic"] else 0,
    )


def _visible_reads(person: Person, index: ContentIndex, until: float) -> tuple[Observations, Rows]:
    steps = trail(person.observations[person.observations["at"] < until])
    rows = index.rows_of(steps["item"].tolist())
    return steps[rows >= 0], rows[rows >= 0]


def _past(person: Person, reads: Rows, at: float) -> Past:
    choices = person.choices_before(at)
    profile = (choices.interests, choices.signals) if choices else ()
    return Past(person.key, reads[: -RECENT_READS - 1 : -1], *profile)


def _most_used(names: Iterable[str], most: int, at_least: int = 1) -> list[str]:
    return [name for name, count in Counter(names).most_common(most) if count >= at_least]
