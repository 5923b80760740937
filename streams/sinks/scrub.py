"""Takes an item that may no longer be listed out of every feed, also-read and trending list in Redis.

Nothing else knows which lists name an item, and ranking them all again could take hours.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import compress

from msgspec import DecodeError, Struct, json

from recsys_core.similarity.ordering import first_of_their_group
from streams.processors.feeds import MODEL, Name
from streams.sinks.keys import Values, key
from streams.sinks.reader_keys import ReaderKeys
from streams.sinks.redis_server import RedisServer


class _Entry(Struct, gc=False):
    id: str
    score: float


_decode = json.Decoder(list[_Entry]).decode


class Scrub:
    def __init__(self, server: RedisServer, keys: ReaderKeys) -> None:
        self._server, self._keys = server, keys
        self._is_requested = False
        self._pass: Iterator[Sequence[Name]] | None = None
        self._names: Sequence[Name] = ()  # being looked at
        self._scrubbed: list[Name] = []

    def request(self) -> None:
        """A pass that is under way is finished first, so that a stream of takedowns starves no key."""
        self._is_requested = True

    def take(self, partitions: frozenset[int]) -> Values:
        if self._is_requested and not self._pass:
            # When the feedback's clock jumps, a feed outlives its reader's 30 days in Redis.
            self._pass = self._keys.expected(partitions, expired_too=True)
            self._is_requested = False
        if self._pass and not self._names:
            self._names = next(self._pass, ())
        if not self._names:
            self._pass = None
            return {}
        found = self._server.client.mget([key(self._keys.prefix, name) for name in self._names])
        index, outdated = self._keys.catalogue().index, []
        for name, value in zip(self._names, found, strict=True):
            with suppress(DecodeError):
                entries = _decode(value) if value and name != MODEL else []
                rows = index.visible(entry.id for entry in entries)
                rows = list(compress(rows, index.listed[name[1]][rows])) if entries else []
                if (firsts := first_of_their_group(index.groups[rows])).sum() < len(entries):
                    kept = set(index.ids[rows][firsts])
                    outdated.append(
                        (name, [(entry.id, entry.score) for entry in entries if entry.id in kept])
                    )
        self._scrubbed = [name for name, _ in outdated]
        return self._keys.values(outdated, partitions)

    def delivered(self) -> None:
        if self._scrubbed:
            self._keys.feeds.rank_again(self._scrubbed, awaited=False)  # they are one entry short
        self._names, self._scrubbed = (), []

    def waiting(self) -> int:
        return int(self._is_requested or self._pass is not None)
