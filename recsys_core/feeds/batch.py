"""A batch of readers, in terms of the items that are visible now."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from recsys_core.feeds.view import Pool, View
from recsys_core.kernels.shapes import Array, Reads
from recsys_core.models.inputs import RECENT_READS, Past
from recsys_core.readers.changes import panel_key
from recsys_core.readers.history import Choices, hash_of
from recsys_core.readers.observations import VISIT_GAP, ManyObservations
from recsys_core.readers.store import Reader
from recsys_core.similarity.arrays import Mask, Rows
from recsys_core.similarity.index import ContentIndex

_NO_CHOICES = Choices(0.0)


class Seeds(NamedTuple):
    """Each reader's latest reads, latest first."""

    bounds: Array
    rows: Rows
    outcomes: Array
    steps: Array  # how many reads ago


class Batch:
    """In every array with `bounds`, reader n has the entries from `bounds[n]` to `bounds[n + 1]`."""

    def __init__(self, readers: Sequence[Reader], index: ContentIndex) -> None:
        self.readers, self._index = readers, index
        self.choices = [reader.choices or _NO_CHOICES for reader in readers]
        self._observations, self._bounds = ManyObservations.of([reader.packed for reader in readers])
        self._rows = index.find(self._observations["item"])
        self.acted_on = self._rows_where(~self._observations["seen"])
        bounds, places = self._places_where(self._observations["first"])
        keys = np.array([panel_key(hash_of(reader.id)) for reader in readers], np.uint64)
        times, outcomes = self._observations["at"][places], self._observations["outcome"][places]
        self.reads = Reads(keys, bounds, self._rows[places], times, outcomes)
        self.lengths = bounds[1:] - bounds[:-1]
        self._longest, self._seeds = int(self.lengths.max()), dict[int, Seeds]()

    def __len__(self) -> int:
        return len(self.readers)

    def known(self, now: float) -> list[bool]:
        """Whether there is anything to go by."""
        lengths = (self.lengths + np.diff(self.ignored(now)[0])).tolist()
        return [
            bool(reads or one.interests or one.signals)
            for reads, one in zip(lengths, self.choices, strict=True)
        ]

    def languages_read(self) -> list[set[str]]:
        codes, rows = self._index.codes_of("language")[self.reads.rows].tolist(), self.reads.rows.tolist()
        traits = self._index.traits
        return [
            {
                *reader.languages,
                *(
                    traits[row].language
                    for row in dict(zip(codes[start:end], rows[start:end], strict=True)).values()
                ),
            }
            for reader, (start, end) in zip(self.readers, pairwise(self.reads.bounds.tolist()), strict=True)
        ]

    def seeds(self, most: int) -> Seeds:
        if (most := min(most, self._longest)) not in self._seeds:
            self._seeds[most] = self._latest(most)
        return self._seeds[most]

    def _latest(self, most: int) -> Seeds:
        lengths = np.minimum(self.lengths, most)
        bounds = np.append(0, lengths.cumsum())
        steps = np.arange(bounds[-1]) - bounds[:-1].repeat(lengths)
        places = self.reads.bounds[1:].repeat(lengths) - 1 - steps
        return Seeds(bounds, self.reads.rows[places], self.reads.outcomes[places], steps)

    def ignored(self, now: float) -> tuple[Array, Rows]:
        """A row for each visit that showed the item, and ended without the reader opening it."""
        return self._rows_where(self._observations["seen"] & (self._observations["at"] + VISIT_GAP <= now))

    @cached_property
    def pasts(self) -> list[Past]:
        seeds = self.seeds(RECENT_READS)
        return [
            Past(reader.key, seeds.rows[start:end], choices.interests, choices.signals)
            for reader, choices, (start, end) in zip(
                self.readers, self.choices, pairwise(seeds.bounds.tolist()), strict=True
            )
        ]

    def visits(self, now: float) -> tuple[Array, Array, Array]:
        """When each was last active, when their last finished visit ended, and this one's length."""
        # Each reader's times lie between one from long ago and the present.
        times = np.insert(self._observations["at"], self._bounds[:-1], -1e12)
        ends = self._bounds[1:] + np.arange(len(self))
        following = np.append(times[1:], now)
        following[ends] = now
        breaks = np.flatnonzero(following - times > VISIT_GAP)
        last_break = breaks[breaks.searchsorted(ends, side="right") - 1]
        return times[ends], times[last_break], ends - last_break

    def _places_where(self, wanted: Mask) -> tuple[Array, Array]:
        places = np.flatnonzero(wanted & (self._rows >= 0))
        return places.searchsorted(self._bounds), places

    def _rows_where(self, wanted: Mask) -> tuple[Array, Rows]:
        bounds, places = self._places_where(wanted)
        return bounds, self._rows[places]


def batches_of(
    view: View, readers: Sequence[Reader], context: str, language: str | None = None
) -> Iterator[tuple[list[int], Pool, Batch]]:
    """Readers who may be offered the same items, with their places among those given.

    Those are the items in the language asked for, else in the reader's, else in the default one.
    """
    index, places = view.catalogue.index, defaultdict(list)
    batch = Batch(readers, index)
    for place, (read, choices) in enumerate(zip(batch.languages_read(), batch.choices, strict=True)):
        languages = (
            [language] if language else read.union(choices.languages) or [index.settings.default_language]
        )
        places[view.pool(context, languages)].append(place)
    for pool, some in places.items():
        yield some, pool, batch if len(places) == 1 else Batch([readers[place] for place in some], index)
