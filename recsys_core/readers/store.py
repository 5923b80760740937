"""What is kept on readers. Every key starts with the hash of a reader's id, which decides its partition."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest

import numpy as np
from msgspec import Struct

from recsys_core.kernels.shapes import OBSERVATION
from recsys_core.readers.aliases import Aliases, EarlierId
from recsys_core.readers.history import Arrived, Choices, History, history_of
from recsys_core.readers.observations import NO_RUN, Observations, Run
from recsys_core.store.database import Database
from recsys_core.store.tables import Table, Tables, Transaction

_PAGE_LENGTH = 64


class Reader(Struct, array_like=True, gc=False):
    """A reader as the counters have counted them. It is all that a feed, or a later action, needs."""

    id: str = ""
    # Models know a reader only by this random number. An erase drops it, which masks them in all at once.
    key: int = 0
    choices: Choices | None = None
    packed: bytes = b""
    languages: tuple[str, ...] = ()  # of what they have read, which may be hidden by now
    # Of their history.
    pages: int = 0
    actions: int = 0
    shows: int = 0
    run: Run = NO_RUN
    latest: float = -math.inf
    expires_by: tuple[float, float] = (math.inf, math.inf)  # the time and the arrival that expire first
    overruled: bool = False  # whether an erase left something that had arrived before it
    # What they were counted under.
    rules: int = 0
    generation: int = 0
    is_in_panel: bool = False  # whether their trail, once they have one, is sent to it
    has_aliases: bool = False  # spares the others a look at that table

    @property
    def observations(self) -> Observations:
        return np.frombuffer(self.packed, OBSERVATION)


class Erased(Struct, frozen=True, array_like=True):
    until: float = -math.inf
    arrival: float = -math.inf


class ReaderFile(Struct, frozen=True):
    """All that is held on one reader."""

    reader: Reader
    history: History
    erased: Erased
    aliases: Aliases = Aliases()
    earlier_ids: Sequence[EarlierId] = ()


class ReaderStore(Tables):
    def __init__(self, source: Transaction | Database) -> None:
        self.readers = Table(source, "reader", bytes, Reader)
        # A history is in pages, so that a new action adds one and rewrites none.
        self.pages = Table(source, "history", tuple[bytes, int], list[Arrived])
        self.erased = Table(source, "erasure", bytes, Erased)
        self.aliases = Table(source, "alias", bytes, Aliases)  # by the hash of `was`
        self.earlier_ids = Table(
            source, "earlier_id", tuple[bytes, bytes], EarlierId
        )  # of `reader` and `was`

    def pages_of(self, reader_hash: bytes, reader: Reader) -> list[list[Arrived]]:
        return [self.pages.get((reader_hash, number)) or [] for number in range(reader.pages)]

    def write_pages(
        self, reader_hash: bytes, arrived: list[Arrived], first: int, old: Sequence[list[Arrived]] = ()
    ) -> int:
        """Write from page `first` on, in place of the old pages. Return how many the reader then has."""
        if not old and 0 < len(arrived) <= _PAGE_LENGTH:  # most often
            self.pages[reader_hash, first] = arrived
            return first + 1
        new = [arrived[start : start + _PAGE_LENGTH] for start in range(0, len(arrived), _PAGE_LENGTH)]
        for number, (page, before) in enumerate(zip_longest(new, old), first):
            if page is None:
                del self.pages[reader_hash, number]
            elif page != before:
                self.pages[reader_hash, number] = page
        return first + len(new)

    def file_of(self, reader_hash: bytes, with_history: bool) -> ReaderFile:
        reader, erased = self.readers.get(reader_hash) or Reader(), self.erased.get(reader_hash) or Erased()
        if not with_history:
            return ReaderFile(reader, History(), erased)
        return ReaderFile(
            reader,
            history_of(one for _, page in self.pages.items_under(reader_hash) for one in page),
            erased,
            self.aliases.get(reader_hash) or Aliases(),
            [earlier for _, earlier in self.earlier_ids.items_under(reader_hash) if earlier.id],
        )

    def histories(self) -> Iterator[tuple[Reader, History]]:
        for reader_hash, pages in groupby(self.pages.items(), key=lambda entry: entry[0][0]):
            if reader := self.readers.get(reader_hash):  # else they were erased meanwhile
                yield reader, history_of(one for _, page in pages for one in page)
