"""Batches for the towers: reads from one period, and as wrong answers the items that existed at each."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recsys_core.models.inputs import InputMaker, reader_inputs
from recsys_core.models.network import NUMPY, age_places
from recsys_core.models.vocabulary import Inputs
from recsys_core.similarity.arrays import Rows, Values
from recsys_core.similarity.index import ContentIndex
from recsys_core.training.examples import Example

BATCH, _RANDOM_ITEMS = 512, 256
_PERIOD = 20  # times the number of reads that typically pass between an item's start and a read of it
_CATEGORY_DROPOUT, _NEWCOMERS = 0.3, 0.1
# Ids are hidden at times, so that row 0 and the features learn to stand in for those that are new.
_READER_ID_DROPOUT, _ITEM_ID_DROPOUT = 0.5, 0.3
_RULED_OUT = -1e4


class Batch(NamedTuple):
    readers: Inputs
    items: Inputs
    answers: NDArray[np.int32]  # each reader's item
    # For each reader and item, flat, since only a first axis may vary in length.
    ages: NDArray[np.int32]  # places in the age table
    offsets: NDArray[np.float32]


class Batches:
    def __init__(
        self, examples: Sequence[Example], index: ContentIndex, maker: InputMaker, random: np.random.Generator
    ) -> None:
        """The examples are oldest first."""
        self._index, self._maker, self._random = index, maker, random
        self._rows = np.array([example.row for example in examples])
        self._times = np.array([example.at for example in examples])
        self._weights = np.sqrt([example.weight for example in examples])
        self._readers = maker.numbered([example.past for example in examples])
        self._starts = index.dates[: index.size].copy()
        np.minimum.at(self._starts, self._rows, self._times)  # a date may have been moved since

    def drawn(self, emphasis: Values) -> Iterator[Batch]:
        """Examples are drawn by weight times emphasis. Each batch is of one context and one period."""
        random, chances, periods = self._random, self._weights * emphasis, list(self._periods())
        sums = [chances[places].cumsum() for _, places, _ in periods]
        shares = np.array([own[-1] for own in sums])
        while True:
            number = random.choice(len(periods), p=shares / shares.sum())
            (context, places, existing), share = periods[number], shares[number]
            drawn = places[sums[number].searchsorted(random.random(BATCH) * share)]
            # Items drawn at random join the batch, or those that nobody reads would never be pushed down.
            offered = np.union1d(self._rows[drawn], random.choice(existing, _RANDOM_ITEMS))
            reads = np.bincount(self._rows[places], chances[places], self._index.size)
            expected = BATCH * reads[offered] / share + _RANDOM_ITEMS / len(existing)
            yield self._batch(context, drawn, offered, -np.expm1(-expected))

    def _periods(self) -> Iterator[tuple[str, Rows, Rows]]:
        """A context, examples, and the items that existed by their end. Fast news makes short periods."""
        for context in self._index.members:
            members = self._index.members[context][: self._index.size]
            if not len(places := np.flatnonzero(members[self._rows])):
                continue
            items = np.flatnonzero(members)
            items = items[self._starts[items].argsort(kind="stable")]
            starts, times = self._starts[items], self._times[places]
            waits = np.arange(len(places)) - times.searchsorted(self._starts[self._rows[places]])
            length = max(2 * BATCH, _PERIOD * np.median(waits))
            for period in np.array_split(places, max(1, len(places) // int(length))):
                yield context, period, items[: starts.searchsorted(self._times[period[-1]], "right")]

    def _batch(self, context: str, drawn: Rows, offered: Rows, likelihoods: Values) -> Batch:
        index, random, times = self._index, self._random, self._times[drawn, None]
        readers = {name: values[drawn] for name, values in self._readers.items()}
        answers = offered.searchsorted(self._rows[drawn])
        # The log-Q correction: an item that is often offered would otherwise be punished for it.
        corrections = -np.log(likelihoods, dtype=np.float32)
        offsets = np.where(self._starts[offered] <= times, corrections, np.float32(_RULED_OUT))
        # A feed never repeats a read, so that is no wrong answer either.
        place_of = np.full(index.size + 1, -1)
        place_of[offered] = np.arange(len(offered))
        read = place_of[readers["reads"]]
        offsets[np.nonzero(read >= 0)[0], read[read >= 0]] = _RULED_OUT
        offsets[np.arange(BATCH), answers] = 0  # the right answer is there for certain
        ages = age_places(NUMPY, (times - index.dates[offered]).astype(np.float32))

        self._pretend_newcomers(readers)
        readers["reader"] *= random.random(BATCH) >= _READER_ID_DROPOUT
        inputs, items = (
            reader_inputs(NUMPY, self._maker.table, readers),
            self._maker.items(index, offered, context),
        )
        inputs["read"] *= random.random(inputs["read"].shape, np.float32) >= _ITEM_ID_DROPOUT
        items["item"] *= random.random(len(offered)) >= _ITEM_ID_DROPOUT
        if "categories" in inputs:
            # A reader loses a category in all their reads at once. Categories 64 apart share their lot.
            kept = (random.random((BATCH, 64), np.float32) >= _CATEGORY_DROPOUT) / np.float32(
                1 - _CATEGORY_DROPOUT
            )
            inputs["categories_weights"] *= np.take_along_axis(kept, inputs["categories"] & 63, 1)
        return Batch(inputs, items, answers.astype(np.int32), ages.astype(np.int32).ravel(), offsets.ravel())

    def _pretend_newcomers(self, readers: Inputs) -> None:
        """Few readers choose interests, so some pretend to have chosen those of an earlier read."""
        random, table, counts = self._random, self._maker.table, (readers["reads"] >= 0).sum(axis=1)
        new = np.flatnonzero((counts > 0) & (random.random(BATCH) < _NEWCOMERS))
        rows = readers["reads"][new, random.integers(counts[new])]
        readers["reads"][new], readers["reader"][new] = -1, 0
        by_label = random.random(len(new)) < 0.5
        if "labels" in table:
            readers["labels"][new[by_label], 0] = labels = table["labels"][rows[by_label], 0]
            readers["labels_weights"][new[by_label], 0] = labels > 0
        for name in table.keys() & {"categories", "categories_weights"}:
            readers[name][new[~by_label]] = table[name][rows[~by_label]]
        if "signals" in readers:
            readers["signals_weights"][new] = 0
