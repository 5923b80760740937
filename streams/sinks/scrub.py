"""Takes an item that may no longer be listed out of every feed, also-read, blend and trending list in Redis.

Nothing else knows which lists name an item, and ranking them all again could take hours.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import compress

from msgspec import DecodeError, Struct, json

from recsys_core.similarity.ordering import first_of_their_group
from streams.processors.feeds import MODEL, Name
from streams.sinks.keys import Values, key
from streams.sinks.reader_keys import ReaderKeys, listable
from streams.sinks.redis_server import RedisServer


class _Entry(Struct, gc=False):
    id: str
    score: float


_MOST_SOUGHT = 32  # looking for more ids in a list's bytes takes longer than decoding it
_ANY_ENTRY = frozenset([b'"id"'])

_decode = json.Decoder(list[_Entry]).decode


class Scrub:
    def __init__(self, server: RedisServer, keys: ReaderKeys) -> None:
        self._server, self._keys = server, keys
        # A list needs a look only if its bytes have one of these: in the next pass, and in this one.
        self._requested, self._sought = frozenset[bytes](), frozenset[bytes]()
        self._pass: Iterator[Sequence[Name]] | None = None
        self._names: Sequence[Name] = ()  # being looked at
        self._scrubbed: list[Name] = []

    def request(self, ids: Collection[str] | None = None) -> None:
        """For these items, or for any.

        A pass that is under way is finished first, so that a stream of takedowns starves no key.
        """
        if ids is None or len(self._requested) + len(ids) > _MOST_SOUGHT:
            self._requested = _ANY_ENTRY
        else:
            self._requested |= set(map(json.encode, ids))

    def take(self, partitions: frozenset[int]) -> Values:
        if self._requested and not self._pass:
            # When the feedback's clock jumps, a feed outlives its reader's 30 days in Redis.
            self._pass = self._keys.expected(partitions, expired_too=True)
            self._sought, self._requested = self._requested, frozenset()
        if self._pass and not self._names:
            self._names = next(self._pass, ())
        if not self._names:
            self._pass = None
            return {}
        found = self._server.client.mget([key(self._keys.prefix, name) for name in self._names])
        index, outdated = self._keys.catalogue().index, []
        for name, value in zip(self._names, found, strict=True):
            if not value or name == MODEL or not any(sought in value for sought in self._sought):
                continue
            with suppress(DecodeError):
                entries = [(entry.id, entry.score) for entry in _decode(value)]
                kept = listable(index, name, entries)
                firsts = first_of_their_group(index.groups[index.visible(id for id, _ in kept)])
                if firsts.sum() < len(entries):
                    outdated.append((name, list(compress(kept, firsts))))
        self._scrubbed = [name for name, _ in outdated]
        return self._keys.values(outdated, partitions)

    def delivered(self) -> None:
        if self._scrubbed:
            self._keys.feeds.rank_again(self._scrubbed, awaited=False)  # they are one entry short
        self._names, self._scrubbed = (), []

    def waiting(self) -> int:
        return int(bool(self._requested) or self._pass is not None)
