"""The keys that come from what readers do: `feed`, `also-read`, `trending` and `model`.

They drift with every event, so all are written again from time to time, and at each start. Which ones are
outdated is therefore kept in memory only, where it leaves no trace of an erased reader.
"""

import math
import time
from collections.abc import Iterable, Iterator, Sequence

from recsys_core.catalogue.parts import LEADING_PART
from recsys_core.pipeline.state import State
from recsys_core.pipeline.turns import Turns
from recsys_core.queries.feeds import stored_feed, trending_list
from recsys_core.queries.similar import read_together
from recsys_core.text.terms import hashed
from schemas.times import DAY
from streams.outlets.keys import Name, Value, Values, key, name_in, scored_list

FEED_DAYS = 30  # how long a reader may stay away before their feed expires
_DRIFT_SECONDS, _REFRESH_SECONDS = 5, 600
_SECONDS_PER_QUEUE = 0.004
_MANY_READERS, _REST = 1_000, 10
_LIVE_SECONDS = 600
_AT_ONCE = 500

_MODEL: Name = ("model",)


class ReaderKeys:
    kinds: tuple[str, ...] = ("feed", "also-read", "trending")
    durable = False

    def __init__(self, state: State) -> None:
        self._state, self._index, self._contexts = state, state.index, state.settings.contexts
        # Each queue gets its share of every write. Idle waits for the first three only.
        self._urgent, self._prompt, self._wholesale = (Turns[Name, None]() for _ in range(3))
        self._drifted, self._routine = Turns[Name, None](), Turns[Name, None]()
        self._taken: list[tuple[Name, bool]] = []  # and whether each is urgent
        self._drifting: set[str] = set()
        self._drifted_at = self._refreshed_at = time.monotonic()
        self._changed = self._new_model = False
        self._rest_until = 0.0
        self._feedback_clock, self._feedback_moved_at = state.audience.now, time.monotonic()
        state.watchers.append(self)

    def reader_changed(self, id: str, latest: float) -> None:
        is_backfill = latest < self._state.audience.now - _LIVE_SECONDS
        for context in self._contexts:
            (self._wholesale if is_backfill else self._prompt)["feed", context, id] = None
            if latest == math.inf:
                self._urgent["feed", context, id] = None
        self._changed = True
        if self._feedback_clock != self._state.audience.now:
            self._feedback_clock, self._feedback_moved_at = self._state.audience.now, time.monotonic()

    def counts_changed(self, rows: list[int]) -> None:
        self._drifting.update(self._index.ids[row] for row in rows)

    def item_moved(self, id: str) -> None:
        self._urgent.update(dict.fromkeys(self._in_every_context("also-read", [id])))
        if partners := self._state.store.partners.get(hashed(id)):
            rows = self._index.rows_of(partners.weights.hashes.tolist())
            self._drifting.update(self._index.ids[rows[rows >= 0]].tolist())
        self._drifting.add(id)
        self._changed = True

    def model_changed(self) -> None:
        self._prompt[_MODEL], self._new_model = None, True

    def is_stray(self, key: bytes, parts: frozenset[int]) -> bool:
        kind, context, id = name_in(key)
        if kind == "also-read":
            wanted = self._index.holds(id, context)
        else:
            wanted = id in self._state.languages if kind == "trending" else self._seconds_left(id) > 0
        return LEADING_PART in parts and not (wanted and context in self._contexts)

    def outdate_all(self, parts: frozenset[int]) -> Iterator[None]:
        if LEADING_PART in parts:
            self._outdate_all()
        yield

    def expected(self, parts: frozenset[int]) -> Iterator[list[Name]]:
        names = self._all_names() if LEADING_PART in parts else []
        for start in range(0, len(names), _AT_ONCE):
            yield names[start : start + _AT_ONCE]

    def restore(self, missing: Sequence[Name]) -> int:
        queues = self._urgent, self._prompt, self._wholesale
        with self._state.reading():
            lost = [name for name in missing if not any(name in q for q in queues) and self._is_due(*name)]
            self._wholesale.update(dict.fromkeys(lost))
        return len(lost)

    def take(self, parts: frozenset[int]) -> Values:
        queues = [self._urgent, self._prompt, self._wholesale, self._drifted, self._routine]
        if LEADING_PART not in parts:
            with self._state.reading():
                self._drifting, self._new_model = set(), False
                for queue in queues:
                    queue.clear()
            return {}
        self._queue_by_the_clock()
        values: Values = {}
        start = time.monotonic()
        resting = start < self._rest_until
        for queue in filter(None, queues[:1] if resting else queues):
            with self._state.reading():
                deadline = time.monotonic() + _SECONDS_PER_QUEUE
                while queue and time.monotonic() < deadline:
                    del queue[name := queue.next()]
                    self._taken.append((name, queue is self._urgent))
                    values[self._key(name)] = self._value(*name)
        # While many readers wait to be counted, their feeds would be outdated at once.
        if not resting and len(self._state.readers_due) > _MANY_READERS:
            self._rest_until = start + _REST * (time.monotonic() - start)
        return values

    def settle(self, delivered: bool) -> None:
        if not delivered:
            for name, urgent in self._taken:
                (self._urgent if urgent else self._wholesale)[name] = None
        self._taken.clear()

    def waiting(self) -> int:
        return (
            len(self._urgent) + len(self._prompt) + len(self._wholesale) + len(self._taken) + self._new_model
        )

    def _queue_by_the_clock(self) -> None:
        now = time.monotonic()
        if self._new_model:
            self._outdate_all()
            self._new_model = False
        if self._changed and now > self._refreshed_at + _REFRESH_SECONDS and not self._routine:
            self._changed, self._refreshed_at = False, now
            self._routine.update(dict.fromkeys(self._all_names()))
        if self._drifting and now > self._drifted_at + _DRIFT_SECONDS:
            with self._state.reading():
                names = [*self._in_every_context("also-read", self._drifting), *self._trending_names()]
                self._drifted.update(dict.fromkeys(names))
                self._drifting, self._drifted_at = set(), now

    def _outdate_all(self) -> None:
        names = dict.fromkeys(self._all_names())
        with self._state.reading():
            self._wholesale.update(names)

    def _is_due(self, kind: str, context: str = "", id: str = "") -> bool:
        """Whether a key that Redis lacks should be there."""
        if kind == "model":
            return self._value(kind) is not None
        if kind == "feed":  # on a quiet site it expires in Redis while the feedback's clock stands still
            return self._seconds_left(id) > time.monotonic() - self._feedback_moved_at
        return kind == "trending" or self._index.holds(id, context)

    def _seconds_left(self, reader: str) -> float:
        """Until their feed expires."""
        activity = self._state.store.activity.get(reader)
        return FEED_DAYS * DAY - max(0, self._state.audience.now - activity.latest) if activity else 0

    def _all_names(self) -> list[Name]:
        state = self._state
        with state.reading():
            state.commit()
            names = [
                ("also-read", context, id) for context in self._contexts for id in self._index.ids_in(context)
            ]
            readers, since = state.store.activity.items(), state.audience.now - FEED_DAYS * DAY
            last = [*self._trending_names(), _MODEL]
        active = sorted((activity.latest, id) for id, activity in readers if activity.latest > since)
        return [*names, *self._in_every_context("feed", (id for _, id in active)), *last]

    def _trending_names(self) -> list[Name]:
        return self._in_every_context("trending", self._state.languages)

    def _in_every_context(self, kind: str, ids: Iterable[str]) -> list[Name]:
        return [(kind, context, id) for id in ids for context in self._contexts]

    def _key(self, name: Name) -> bytes:
        return key(self._state.settings.prefix, *name)

    def _value(self, kind: str, context: str = "", id: str = "") -> Value | None:
        state, expires_at = self._state, None
        if kind == "model":
            version = state.versions.describe(state.versions.number)
            return Value(version.model_dump_json().encode()) if version else None
        if kind == "trending":
            entries = trending_list(state, context, id, state.settings.top_k)
        elif kind == "also-read":
            if not self._index.holds(id, context):
                return None
            entries = read_together(state, id, context)
        else:
            if (left := self._seconds_left(id)) <= 0:
                return None
            entries, expires_at = stored_feed(state, id, context), time.time() + left
        return scored_list(((entry.id, entry.score) for entry in entries), expires_at)
