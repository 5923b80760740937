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
from recsys_core.similarity.arrays import Mask, Rows
from recsys_core.similarity.ordering import Ranking, in_order
from schemas.queries import ANY_LANGUAGE
from schemas.times import DAY, HOUR

# How long the lists are that all readers share, each of whom may have read some of them.
_TRENDING_DEPTH, _POPULAR_DEPTH, _NEWEST_DEPTH = 200, 2_500, 500
_MOST_HALF_LIVES = 8  # a request may name any


@dataclass(frozen=True)
class View:
    """As of one moment."""

    catalogue: Catalogue
    audience: Audience
    panel: Graph
    model: Model | None
    allowed: Mask | None = None  # by the filters or, in a replay, by having been published
    pools: "Pools" = field(default_factory=dict)  # views of one audience may share them

    def pool(self, context: str, languages: Iterable[str]) -> "Pool":
        index, pools, key = self.audience.index, self.pools, (context, frozenset(languages))
        if key not in pools:
            eligible = index.facet(context) if self.allowed is None else index.facet(context) & self.allowed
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
    _trending: dict[float, tuple[int, Ranking]] = field(default_factory=dict)  # by half-life, with its depth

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

    def trending(self, count: int, half_life_hours: float | None = None) -> Ranking:
        """The first rows that have been read, with their scores. Equal ones go by date, and then by id."""
        index = self.audience.index
        half_life = HOUR * (half_life_hours or index.settings.trending.half_life_hours)
        asked, (rows, scores) = self._trending.get(half_life, (0, (self.read[:0], np.zeros(0))))
        if asked < count:
            levels = self.audience.trending(self.read, half_life) + np.log2(
                index.factors[self.context][self.read]
            )
            asked = max(count, 2 * asked)
            rows, levels = in_order(index, self.read, levels.round(7), asked, newer_first=True)
            if len(self._trending) >= _MOST_HALF_LIVES:
                self._trending.clear()
            self._trending[half_life] = asked, (rows, scores := np.exp2(levels))
        return rows[:count], scores[:count]

    def trending_then_new(self, count: int) -> Ranking:
        rows, scores = self.trending(count)
        if len(rows) == count:
            return rows, scores
        index, unread = self.audience.index, np.setdiff1d(self.rows, self.read, assume_unique=True)
        unread = unread[~index.in_groups_of(rows)[unread]]
        new, zeros = in_order(index, unread, np.zeros(len(unread)), count - len(rows), newer_first=True)
        return np.append(rows, new), np.append(scores, zeros)

    def _most_read(self, span: int, count: int) -> Rows:
        # Rounded, or the order of adding up would decide between equal counts.
        return self.audience.index.best(self.read, self.audience.levels[span].take(self.read).round(7), count)


Pools = dict[tuple[str, frozenset[str]], Pool]  # by context and languages
