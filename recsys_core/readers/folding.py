"""Folding what has arrived into readers' histories, and working out what that changes for the counters."""

import math
import secrets
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import cast

from msgspec import Struct
from msgspec.structs import replace

from recsys_core.kernels.shapes import POSITIVE
from recsys_core.readers.aliases import Aliases
from recsys_core.readers.changes import (
    CountChanges,
    TotalsChange,
    TrailChanges,
    VoteChange,
    count_changes,
    packed_trails,
    panel_key,
    trail_changes,
)
from recsys_core.readers.history import (
    Action,
    Arrived,
    Retention,
    Vote,
    history_of,
    is_within_caps,
    latest_votes,
)
from recsys_core.readers.messages import Recall
from recsys_core.readers.moving import Moving
from recsys_core.readers.observations import ManyObservations, Observer, outcome_of
from recsys_core.readers.store import Erased, Reader, ReaderStore
from recsys_core.text.terms import hashed
from schemas.reader_events import SEEN, is_anonymous
from schemas.settings import FeedbackSettings
from schemas.spelling import fold

_NEVER_ERASED = Erased()


@dataclass(frozen=True)
class Rules:
    """What holds for all readers of one batch."""

    feedback: FeedbackSettings
    retention: Retention
    generation: int
    panel_limit: int
    language_of: Callable[[str], str | None]  # of a visible item
    corrected: Callable[[float], float] | None = None  # after the clock ran ahead


class News(Struct, gc=False):
    """What one batch has brought for one reader."""

    id: str
    arrived: list[Arrived] = []
    must_merge: bool = False  # whether their whole history is to be looked at
    recalls: tuple[Recall, ...] = ()
    # What another store knew of them.
    key: int = 0
    languages: tuple[str, ...] = ()


def digest_of(feedback: FeedbackSettings) -> int:
    return hashed(feedback.model_dump_json())


class Folding:
    """One batch. Fold each reader at most once, and then `finish`."""

    def __init__(self, store: ReaderStore, rules: Rules, moving: Moving) -> None:
        self._store, self._rules, self._digest = store, rules, digest_of(rules.feedback)
        self._observer, self._moving = Observer(rules.feedback.actions), moving
        self.folded: list[tuple[bytes, Reader]] = []  # one who is gone has no pages
        self._counted: list[bytes] = []  # the observations that the counters have of each
        self._were_in_panel: list[bool] = []
        self._votes: Counter[tuple[str, str, bool]] = Counter()
        self._readers = self._overruled = 0
        self._newest, self.dropped_something = 0.0, False

    def fold(self, reader_hash: bytes, news: News) -> None:
        reader, arrived = self._store.readers.get(reader_hash) or Reader(news.id, news.key), news.arrived
        may_have_aliases = reader.has_aliases or news.must_merge or not reader.pages
        aliases = self._store.aliases.get(reader_hash) if may_have_aliases else None
        if news.languages:
            reader.languages = tuple(sorted({*reader.languages, *news.languages}))
        is_counted = bool(reader.pages) and reader.generation == self._rules.generation
        self._counted.append(reader.packed if is_counted else b"")
        self._were_in_panel.append(is_counted and reader.is_in_panel)
        self._readers -= is_counted
        self._overruled -= is_counted and reader.overruled
        if is_counted and not (news.must_merge or aliases) and self._only_adds(reader, arrived):
            reader.pages = self._store.write_pages(reader_hash, arrived, reader.pages)
            self._extend(reader, arrived)
        else:
            reader = self._merged(reader_hash, reader, news, aliases, is_counted)
        reader.is_in_panel = panel_key(reader_hash) < self._rules.panel_limit
        self._readers += bool(reader.pages)
        self._overruled += reader.overruled
        self.folded.append((reader_hash, reader))

    def finish(self) -> list[CountChanges | TrailChanges | VoteChange | TotalsChange]:
        generation, observations = self._rules.generation, self._observer.observations()
        for (reader_hash, reader), packed in zip(self.folded, observations.packed(), strict=True):
            if reader.pages:
                reader.packed = packed
                self._store.readers[reader_hash] = reader
            else:
                del self._store.readers[reader_hash]
        counted = ManyObservations.of(self._counted)
        before, after = packed_trails(counted), packed_trails(observations)
        returning = before.count(b"") - after.count(b"")
        return [
            *count_changes(generation, counted, observations),
            *trail_changes(generation, self._changed_trails(before, after)),
            *(VoteChange(generation, *ballot, net) for ballot, net in self._votes.items() if net),
            TotalsChange(generation, self._readers, self._overruled, self._newest, returning),
        ]

    def _changed_trails(self, before: list[bytes], after: list[bytes]) -> list[tuple[int, bytes]]:
        return [
            (panel_key(reader_hash), new * reader.is_in_panel)
            for (reader_hash, reader), was, old, new in zip(
                self.folded, self._were_in_panel, before, after, strict=True
            )
            if old * was != new * reader.is_in_panel
        ]

    def _only_adds(self, reader: Reader, arrived: list[Arrived]) -> bool:
        """Most often some actions follow all earlier ones, and then the history need not be read."""
        latest, shows = reader.latest, reader.shows
        for action, arrival in arrived:
            if (
                type(action) is not Action
                or action.at <= latest
                or not self._rules.retention.keeps(action.at, arrival)
            ):
                return False
            latest, shows = action.at, shows + (action.action == SEEN)
        is_current = reader.rules == self._digest and reader.actions > 0 and not self._rules.corrected
        return bool(arrived) and is_current and is_within_caps(reader.actions + len(arrived), shows)

    def _merged(
        self, reader_hash: bytes, old: Reader, news: News, aliases: Aliases | None, is_counted: bool
    ) -> Reader:
        rules, erased = self._rules, self._store.erased.get(reader_hash) or _NEVER_ERASED
        pages = self._store.pages_of(reader_hash, old)
        stored = [one for page in pages for one in page]
        self._count_votes(old.id, latest_votes(one for one, _ in stored) if is_counted else (), -1)
        if corrected := rules.corrected:
            stored = [(replace(one, at=corrected(one.at)), corrected(arrival)) for one, arrival in stored]
        everything = [*stored, *news.arrived]
        held = self._moving.without_recalled(everything, news.recalls)
        lost_history = len(held) < len(everything) or any(one.at <= erased.until for one, _ in stored)
        if aliases:
            held = self._moving.without_moved(reader_hash, aliases, held)
        history = history_of(held, erased.until, rules.retention)
        self._count_votes(old.id, history.votes, 1)
        kept = history.arrived()
        has_only_moved = bool(aliases and aliases.logins)  # a login is no reason to rewrite the files
        self.dropped_something |= (
            lost_history
            or not (kept or has_only_moved)
            or any(one.at <= erased.until for one, _ in news.arrived)
        )

        reader = Reader(old.id, rules=self._digest, generation=rules.generation, choices=history.choices)
        if old.key and not lost_history:
            reader.key, reader.languages = old.key, old.languages
        reader.has_aliases = aliases is not None
        reader.key = reader.key or secrets.randbits(62) + 1
        reader.pages = self._store.write_pages(reader_hash, kept, 0, pages)
        reader.overruled = min(history.arrivals, default=math.inf) <= erased.arrival
        reader.latest = max((one.at for one, _ in kept), default=-math.inf)
        if kept and not history.actions:  # a profile and votes last as long as the reader keeps coming
            reader.expires_by = reader.latest, max(history.arrivals)
        self._extend(reader, kept[: len(history.actions)])
        return reader

    def _extend(self, reader: Reader, arrived: list[Arrived]) -> None:
        """These are actions, oldest first."""
        if not arrived:
            self._observer.add(())
            return
        actions, arrivals = cast(tuple[list[Action], list[float]], zip(*arrived, strict=True))
        reader.run = self._observer.add(actions, reader.packed, reader.run)
        reader.actions, at = reader.actions + len(actions), actions[-1].at
        if at > reader.latest:
            reader.latest = at
        if at > self._newest:
            self._newest = at
        if actions[0].at < reader.expires_by[0] or min(arrivals) < reader.expires_by[1]:
            reader.expires_by = min(actions[0].at, reader.expires_by[0]), min(*arrivals, reader.expires_by[1])
        for action in actions:
            if action.action == SEEN:
                reader.shows += 1
            elif (language := self._rules.language_of(action.item)) and language not in reader.languages:
                rule = self._rules.feedback.actions.get(action.action)
                if rule and outcome_of(action, rule) >= POSITIVE:
                    reader.languages = tuple(sorted([*reader.languages, language]))

    def _count_votes(self, id: str, votes: Sequence[Vote], sign: int) -> None:
        for vote in votes:
            self._votes[vote.item, fold(vote.label), is_anonymous(id)] += sign * vote.vote
