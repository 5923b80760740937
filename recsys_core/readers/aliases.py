"""The aliases of one id, which say whose history each of its events belongs to."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from recsys_core.readers.history import hash_of

MOST_LOGINS = 100  # of one id

_AT = attrgetter("at")


class Login(Struct, frozen=True, array_like=True):
    """One alias event."""

    at: float
    reader: str


class EarlierId(Struct, frozen=True, array_like=True):
    """What a reader's partition knows of an id that is an alias of theirs. An erase leaves it empty."""

    id: str = ""
    at: float = 0.0


class Span(NamedTuple):
    after: float = -math.inf
    until: float = math.inf


class Aliases(Struct, frozen=True, array_like=True):
    """It only grows until it expires, so the order in which aliases and erases arrive does not matter."""

    id: str = ""  # none without a login
    logins: tuple[Login, ...] = ()  # oldest first
    # The hashes of readers whose logins were erased. A later erase of theirs still reaches this id.
    former: tuple[bytes, ...] = ()
    since: float = -math.inf  # events and logins up to then are dropped
    used: float = -math.inf  # the latest arrival of an alias or of an event that followed one

    def reader_at(self, at: float) -> str | None:
        """Whoever logged in last before then. The first to log in also gets what came earlier."""
        if not self.logins or at <= self.since:
            return None
        return self.logins[max(0, bisect_left(self.logins, at, key=_AT) - 1)].reader

    def merged(self, other: "Aliases") -> "Aliases":
        since = max(self.since, other.since)
        logins = sorted(dict.fromkeys([*self.logins, *other.logins]), key=_AT)
        ended = [hash_of(login.reader) for login in logins if login.at <= since]
        live = tuple(login for login in logins if login.at > since)
        former = tuple(dict.fromkeys([*self.former, *other.former, *ended]))[-MOST_LOGINS:]
        return Aliases((self.id or other.id) if live else "", live, former, since, max(self.used, other.used))

    def capped(self) -> "Aliases":
        """A reader's repeated logins go first. Then the oldest go, and with them the time that they cover."""
        if len(logins := self.logins) <= MOST_LOGINS:
            return self
        changes = [later for earlier, later in pairwise(logins) if earlier.reader != later.reader]
        logins = tuple(dict.fromkeys([logins[0], *changes, logins[-1]]))
        if len(logins) <= MOST_LOGINS:
            return replace(self, logins=logins)
        logins = logins[-MOST_LOGINS:]
        return replace(self, logins=logins, since=math.nextafter(logins[0].at, -math.inf))

    def as_known_to_readers(self) -> dict[bytes, EarlierId]:
        first = {hash_of(login.reader): EarlierId(self.id, login.at) for login in reversed(self.logins)}
        return dict.fromkeys(self.former, EarlierId()) | first

    def turns(self) -> list[float]:
        """The times at which `reader_at` may change."""
        return [self.since, *map(_AT, self.logins)]


def split(span: Span, times: Iterable[float]) -> Iterator[Span]:
    inside = sorted({time for time in times if span.after < time < span.until})
    return (Span(*ends) for ends in pairwise([span.after, *inside, span.until]))
