"""All that feeds are made from besides the reader."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from recsys_core.content.catalogue import Catalogue
from recsys_core.counters.audience import Audience
from recsys_core.counters.panel import Graph
from recsys_core.counters.tallies import HALF_LIVES, POPULAR, POSITIVES
from recsys_core.models.model import Model
from recsys_core.similarity.arrays import Mask, Rows, Values
from schemas.queries import ANY_LANGUAGE
from schemas.times import DAY, HOUR

# How long the lists are that all readers share, each of whom may have read some of them.
_TRENDING_DEPTH, _POPULAR_DEPTH, _NEWEST_DEPTH = 200, 2_500, 500


@dataclass(frozen=True)
class View:
    """As of one moment."""

    catalogue: Catalogue
    audience: Audience
    panel: Graph
    model: Model | None
    existing: Mask | None = None  # in a replay, the items that had been published
    pools: "Pools" = field(default_factory=dict)  # views of one audience may share them

    def pool(self, context: str, languages: Iterable[str]) -> "Pool":
        index, pools, key = self.audience.index, self.pools, (context, frozenset(languages))
        if key not in pools:
            eligible = index.facet(context) if self.existing is None else index.facet(context) & self.existing
            if ANY_LANGUAGE not in key[1]:
                eligible &= index.having("language", key[1])
            pools[key] = Pool(self.audience, context, eligible)
        return pools[key]


@dataclass(frozen=True, eq=False)
class Pool:
    """The items that a feed may hold, and the lists among them that are the same for every reader."""

    audience: Audience
    context: str
    eligible: Mask
    _ordered: dict[float, tuple[Rows, Values]] = field(default_factory=dict)  # by half-life

    @cached_property
    def rows(self) -> Rows:
        return np.flatnonzero(self.eligible)

    @cached_property
    def read(self) -> Rows:
        return np.flatnonzero(self.eligible & (self.audience.totals[POSITIVES, : len(self.eligible)] > 0))

    @cached_property
    def this_hour(self) -> Rows:
        return self._most_read(int(HALF_LIVES.searchsorted(HOUR)), _TRENDING_DEPTH)

    @cached_property
    def this_day(self) -> Rows:
        return self._most_read(int(HALF_LIVES.searchsorted(DAY)), _TRENDING_DEPTH)

    @cached_property
    def popular(self) -> Rows:
        return self._most_read(POPULAR, _POPULAR_DEPTH)

    @cached_property
    def newest(self) -> Rows:
        return self.audience.index.newest(self.rows, _NEWEST_DEPTH)

    @cached_property
    def for_towers(self) -> Rows:
        """The towers know little of the rest, and this keeps a feed's cost the same in any catalogue."""
        if len(self.rows) <= _POPULAR_DEPTH + _NEWEST_DEPTH:
            return self.rows
        rows = np.sort(np.concatenate([self.popular, self.newest]))
        return rows[np.diff(rows, prepend=-1) > 0]

    def trending_then_new(self, count: int, half_life_hours: float | None = None) -> tuple[Rows, Values]:
        """The first rows, with their trending scores. Equal ones go by date, and then by id."""
        half_life = HOUR * (half_life_hours or self.audience.index.settings.trending.half_life_hours)
        rows, scores = self._ordered.get(half_life, (self.rows[:0], np.zeros(0)))
        if len(rows) < min(count, len(self.rows)):
            rows, scores = self._ordered[half_life] = self._order(max(count, 2 * len(rows)), half_life)
        return rows[:count], scores[:count]

    def _order(self, count: int, half_life: float) -> tuple[Rows, Values]:
        index, rows = self.audience.index, self.read if count <= len(self.read) else self.rows
        levels, dates = self.audience.trending(rows, half_life).round(7), index.dates[rows]
        if len(rows) > count:  # only those that can be among the first go through the slow sort by id
            last = np.partition(levels, -count)[-count]
            tied, room = levels == last, count - (levels > last).sum()
            near = (levels > last) | (tied & (dates >= np.partition(dates[tied], -room)[-room]))
            rows, levels, dates = rows[near], levels[near], dates[near]
        order = np.lexsort((index.ids[rows], -dates, -levels))[:count]
        return rows[order], np.exp2(levels[order])

    def _most_read(self, span: int, count: int) -> Rows:
        # Rounded, or the order of adding up would decide between equal counts.
        return self.audience.index.best(self.read, self.audience.levels[span].take(self.read).round(7), count)


Pools = dict[tuple[str, frozenset[str]], Pool]  # by context and languages
