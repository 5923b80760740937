"""Moving histories along aliases. Two ids are seldom in one partition, so each step is a message.

The partition of `was` keeps its aliases, and passes its interactions on. Each of those lists the ids that it
has passed. When a late alias or an erase changes where some belong, a recall follows them the same way, and
they start again from their first id. That works since messages between two partitions keep their order.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from recsys_core.readers.aliases import Aliases, Span, split
from recsys_core.readers.history import Arrived, Interaction, hash_of
from recsys_core.readers.messages import Erasure, Linked, Moved, ReaderMessage, Recall, moved_back
from recsys_core.readers.store import Erased, ReaderStore

LONGEST_CHAIN = 8
_MOST_STEPS = 2 * LONGEST_CHAIN  # a cycle is passed up to twice


class Moving:
    """One batch."""

    def __init__(self, store: ReaderStore) -> None:
        self._store, self.messages = store, list[ReaderMessage]()
        self.dropped_something = False
        # A scan does not see what this transaction has added.
        self._linked_now: defaultdict[bytes, set[bytes]] = defaultdict(set)

    def add(self, was_hash: bytes, more: Aliases) -> None:
        old, erased = self._store.aliases.get(was_hash) or Aliases(), self._store.erased.get(was_hash)
        whole = old.merged(replace(more, since=max(more.since, (erased or Erased()).until)))
        for span in split(Span(), [*old.turns(), *whole.turns()]):
            if old.reader_at(span.until) != whole.reader_at(span.until):
                self._follow(old, Recall(was_hash, was_hash, span))
        self._store.aliases[was_hash] = new = whole.capped()
        if new.since > whole.since:
            self._follow(whole, Recall(was_hash, was_hash, Span(whole.since, new.since), stays=True))
        self._tell_readers(was_hash, old, new)
        self.dropped_something |= any(login.at <= whole.since for login in (*old.logins, *more.logins))

    def expire(self, was_hash: bytes, unused_since: float) -> None:
        if (old := self._store.aliases.get(was_hash)) and old.used < unused_since:
            del self._store.aliases[was_hash]
            self._follow(old, Recall(was_hash, was_hash, Span(), stays=True))
            self._tell_readers(was_hash, old, Aliases())
            self.dropped_something = True

    def correct(self, corrected: Callable[[float], float], now: float) -> None:
        """After the clock ran ahead."""
        for was_hash, old in self._store.aliases.items():
            old = self._store.aliases.get(was_hash) or old  # this batch may have changed it
            if max(old.used, *old.turns()) > now:
                logins = sorted((corrected(login.at), n) for n, login in enumerate(old.logins))
                self._store.aliases[was_hash] = new = replace(
                    old,
                    logins=tuple(replace(old.logins[n], at=at) for at, n in logins),
                    since=corrected(old.since),
                    used=corrected(old.used),
                )
                self._tell_readers(was_hash, old, new)

    def erase(self, who: bytes, erased: Erased) -> None:
        """After a new erase of this id."""
        if self._store.aliases.get(who):
            self.add(who, Aliases())
        earlier = {was_hash for (_, was_hash), _ in self._store.earlier_ids.items_under(who)}
        self.messages += [_erasure(was_hash, erased) for was_hash in sorted(earlier | self._linked_now[who])]

    def link(self, linked: Linked) -> None:
        who, was_hash, earlier = linked.reader_hash, linked.was_hash, linked.earlier
        self.dropped_something |= not (earlier and earlier.id)
        if earlier is None:
            del self._store.earlier_ids[who, was_hash]
            return
        self._store.earlier_ids[who, was_hash] = earlier
        self._linked_now[who].add(was_hash)
        if erased := self._store.erased.get(who):
            self.messages.append(_erasure(was_hash, erased))

    def pass_on(self, recall: Recall) -> None:
        if aliases := self._store.aliases.get(recall.reader_hash):
            self._follow(aliases, recall)

    def without_recalled(self, held: list[Arrived], recalls: Sequence[Recall]) -> list[Arrived]:
        for recall in recalls:
            kept = []
            for one, arrival in held:
                passed = [*map(hash_of, one.was)] if recall.span.after < one.at <= recall.span.until else []
                if recall.was_hash not in passed:
                    kept.append((one, arrival))
                    continue
                self.dropped_something = True
                if recall.stays:
                    kept.append((replace(one, was=one.was[passed.index(recall.was_hash) + 1 :]), arrival))
                else:
                    self.messages.append(moved_back(one, arrival))
            held = kept
        return held

    def without_moved(self, was_hash: bytes, aliases: Aliases, held: list[Arrived]) -> list[Arrived]:
        kept, used = [], aliases.used
        for one, arrival in held:
            if one.at <= aliases.since:
                self.dropped_something = True
            elif (reader := aliases.reader_at(one.at)) and not _ends_at(aliases.id, one):
                moved, used = replace(one, was=(*one.was, aliases.id)), max(used, arrival)
                self.messages.append(Moved(hash_of(reader), reader, moved, arrival))
            else:
                kept.append((one, arrival))
        if used > aliases.used:
            self._store.aliases[was_hash] = replace(aliases, used=used)
        return kept

    def _follow(self, aliases: Aliases, recall: Recall) -> None:
        for span in split(recall.span, aliases.turns()) if recall.steps < _MOST_STEPS else ():
            if reader := aliases.reader_at(span.until):
                self.messages.append(
                    replace(recall, reader_hash=hash_of(reader), span=span, steps=recall.steps + 1)
                )

    def _tell_readers(self, was_hash: bytes, old: Aliases, new: Aliases) -> None:
        before, after = old.as_known_to_readers(), new.as_known_to_readers()
        self.messages += [
            Linked(who, was_hash, after.get(who))
            for who in before | after
            if before.get(who) != after.get(who)
        ]


def _ends_at(id: str, one: Interaction) -> bool:
    """In a cycle, all histories meet at the id that sorts first."""
    if id in one.was:
        return id == min(one.was[one.was.index(id) :])
    return len(one.was) >= LONGEST_CHAIN


def _erasure(was_hash: bytes, erased: Erased) -> Erasure:
    return Erasure(was_hash, erased.until, max(erased.until, erased.arrival))
