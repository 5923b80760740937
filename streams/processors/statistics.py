"""The statistics in a worker's own store: counted there, or copied from the counters' changelog."""

from collections.abc import Callable, Sequence

from recsys_core.counters.audience import Popularity
from recsys_core.counters.panel import Panel
from recsys_core.counters.store import Statistics
from recsys_core.counters.tallies import tallies_of
from recsys_core.store.database import Database
from recsys_core.store.tables import CELLS, Transaction
from streams.processors.counters import Counters
from streams.runtime.processor import Processor
from streams.runtime.topology import CONTENT, CounterMessage, Gap, Outputs, Voted


class LiveStatistics:
    """What any thread may read."""

    def __init__(self, database: Database) -> None:
        self.store = Statistics(database)
        self.popularity = Popularity(self.store.tallies, self.store.cooccurrences)
        self.panel = Panel(self.store.trails.items, lambda: self.totals.returning)
        self.reload()
        self.listeners: list[Callable[[list[int]], None]] = []  # told the hashes of the items that changed

    def reload(self) -> None:
        self.totals = self.store.totals
        self.popularity.now = self.totals.newest_feedback


class StatisticsWriter(Processor):
    def __init__(self, database: Database, live: LiveStatistics) -> None:
        self.transaction, self._live = Transaction(database), live
        self._store = Statistics(self.transaction)

    def _note_changes(self) -> Outputs:
        self._tallied = self._store.tallies.changed_keys()
        self._tallies = tallies_of(self._store.tallies, self._tallied)
        self._trails = {key: self._store.trails.get(key) for key in self._store.trails.changed_keys()}
        self._paired = self._store.cooccurrences.changed_keys() if self._live.listeners else []
        return {CONTENT: [Voted(item) for item in {item for item, _ in self._store.ballots.changed_keys()}]}

    def committed(self) -> None:
        live, totals = self._live, self._store.totals
        live.totals = totals
        live.panel.update(self._trails)
        live.popularity.update(self._tallied, self._tallies, totals.newest_feedback)
        for listener in live.listeners if self._tallied or self._paired else ():
            listener(self._tallied + self._paired)


class LocalCounters(StatisticsWriter):
    def __init__(self, database: Database, live: LiveStatistics) -> None:
        super().__init__(database, live)
        self.counters = Counters(self.transaction, sends_dead_letters=False)

    def process(self, messages: Sequence[CounterMessage]) -> Outputs:
        return self.counters.process(messages) | self._note_changes()


class StatisticsReplica(StatisticsWriter):
    def process(self, messages: Sequence[tuple[bytes, bytes | None] | Gap]) -> Outputs:
        for message in messages:
            if isinstance(message, Gap):  # the whole changelog comes again
                self._store.clear()
                self.transaction.request_purge()
            elif not message[0].startswith(CELLS):  # which are each partition's own
                self.transaction.changes[message[0]] = message[1]
                if message[1] is None and message[0].startswith(self._store.trails.prefix):
                    self.transaction.request_purge()
        return self._note_changes()
