"""Reading an item's words. In a large import, a second process reads those of the next items meanwhile."""

import os
import signal
import threading
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context, parent_process
from multiprocessing.connection import wait
from typing import NamedTuple

from recsys_core.catalogue.features import wording_of
from recsys_core.catalogue.record import Record
from recsys_core.content.catalogue import LiveCatalogue
from recsys_core.search.terms import ItemTerms, Searchable, searchable, terms_of
from recsys_core.text.terms import Terms
from recsys_core.text.words import Wording, count_words

_WORTH_A_PROCESS = 5_000  # waiting items; starting it takes a second or two
_BATCH, _BATCHES_AHEAD = 32, 4


class Words(NamedTuple):
    counts: Terms
    search_terms: ItemTerms


_Texts = tuple[Wording, Searchable]


class ReadAhead:
    def __init__(self, catalogue: LiveCatalogue) -> None:
        self._catalogue = catalogue
        self._pool: ProcessPoolExecutor | None = None
        self._coming: dict[str, tuple[_Texts, Future[list[Words]], int]] = {}
        self._has_failed, self._done = False, 0

    def words_of(self, id: str, record: Record) -> Words | None:
        """If they were read ahead, and the record has not changed since."""
        if coming := self._coming.pop(id, None):
            texts, batch, place = coming
            with suppress(BrokenExecutor):
                return batch.result()[place] if texts == self._texts(record) else None
        return None

    def follow(self) -> None:
        """Call it after each job."""
        jobs, self._done = self._catalogue.jobs, self._done + 1
        if self._pool and not jobs:
            self._pool.shutdown(wait=False, cancel_futures=True)
            self._pool, self._coming = None, {}
        is_wanted = self._pool or (jobs.backlog() >= _WORTH_A_PROCESS and not self._has_failed)
        if is_wanted and self._done % _BATCH == 0:
            try:
                self._ask_for(jobs.next_in_backlog(_BATCH * _BATCHES_AHEAD))
            except (BrokenExecutor, OSError):  # this process can do it all
                self._pool, self._coming, self._has_failed = None, {}, True

    def _ask_for(self, ids: list[str]) -> None:
        records, indexed = self._catalogue.store.records, self._catalogue.index.rows
        self._coming = {id: self._coming[id] for id in ids if id in self._coming}
        # An item in the index has most likely been read before.
        if new := {
            id: self._texts(records[id]) for id in ids if id not in self._coming and id not in indexed
        }:
            self._pool = self._pool or ProcessPoolExecutor(1, get_context("spawn"), _end_with_parent)
            batch = self._pool.submit(_read, list(new.values()))
            self._coming |= {id: (texts, batch, place) for place, (id, texts) in enumerate(new.items())}

    def _texts(self, record: Record) -> _Texts:
        return wording_of(record, self._catalogue.settings), searchable(record, self._catalogue.settings)


def _read(batch: list[_Texts]) -> list[Words]:
    return [Words(count_words(wording), terms_of(item)) for wording, item in batch]


def _end_with_parent() -> None:
    def watch() -> None:
        wait([parent.sentinel] if (parent := parent_process()) else [])
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
