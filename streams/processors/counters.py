"""Adds up what the readers' processors send, for one partition of the items or for all."""

from collections.abc import Sequence

from msgspec.structs import replace

from recsys_core.catalogue.incoming import Reject, with_ignored
from recsys_core.counters.counting import add_changes, add_trails, add_votes
from recsys_core.counters.rejects import ForgetAll, ForgetExpired, ForgetReader, Rejects
from recsys_core.counters.store import Statistics
from recsys_core.readers.changes import Change, CountChanges, TotalsChange, TrailChanges, VoteChange
from recsys_core.readers.messages import generation_after, recount_all
from recsys_core.store.tables import Cell, Transaction
from streams.runtime.processor import Processor
from streams.runtime.topology import DEAD, READERS, CounterMessage, Gap, IgnoredFields, Outputs


class Counters(Processor):
    def __init__(self, transaction: Transaction, sends_dead_letters: bool, leads: bool = True) -> None:
        """The one that leads also keeps the totals and the rejected events."""
        self.transaction, self.store = transaction, Statistics(transaction)
        self.sends_dead_letters, self._leads = sends_dead_letters, leads
        self._generation = Cell(transaction, "generation", int, 0)

    def process(self, messages: Sequence[CounterMessage | Gap]) -> Outputs:
        store, totals, outputs = self.store, self.store.totals, Outputs({DEAD: [], READERS: []})
        generation = max((one.generation for one in messages if isinstance(one, Change)), default=0)
        if generation > self._generation.value:
            for table in store.counted_tables():
                table.clear()
            self._generation.value = totals.generation = generation
            totals.readers, totals.overruled_erases, totals.newest_feedback = 0, 0, 0.0
            totals.returning = 0
        counts, rejects = [], Rejects(store, totals)
        for message in messages:
            match message:
                case Change() if message.generation < self._generation.value:
                    pass  # its readers will be counted again
                case CountChanges():
                    counts.append(message)
                case TrailChanges() if add_trails(store, message):
                    self.transaction.request_purge()
                case VoteChange():
                    add_votes(store, message)
                case TotalsChange():
                    totals.changes, totals.readers = totals.changes + 1, totals.readers + message.readers
                    totals.returning += message.returning
                    totals.overruled_erases += message.overruled
                    totals.newest_feedback = max(totals.newest_feedback, message.newest_feedback)
                case IgnoredFields():
                    totals.ignored_fields = with_ignored(totals.ignored_fields, message.counts.items())
                case Reject():
                    is_sent = self.sends_dead_letters and not message.is_dead_letter
                    if rejects.add(replace(message, is_dead_letter=True) if is_sent else message) and is_sent:
                        outputs[DEAD].append(message)
                case ForgetReader() | ForgetExpired() | ForgetAll() if rejects.forget(message):
                    self.transaction.request_purge()
                case Gap():
                    outputs[READERS] += recount_all(generation_after(self._generation.value))
        add_changes(store.tallies, store.cooccurrences, counts)
        if self._leads and totals != store.totals:
            store.totals = totals
        return outputs
