"""A log in the store itself. It has a queue for each stream, and holds a message until it is processed."""

import math
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import count
from typing import NamedTuple

from msgspec import Raw, msgpack

from recsys_core.catalogue.incoming import LOCAL_PARTITION, Envelope, Logged
from recsys_core.content.header import Header
from recsys_core.store.database import Database
from recsys_core.store.tables import Cell, Table, Transaction
from recsys_core.times.clock import StoreClock
from streams.runtime.checkpoint import Work
from streams.runtime.processor import Batch
from streams.runtime.topology import Outputs, Stream


class _Entry(NamedTuple):
    """The key of some messages that were appended together."""

    stream: str
    number: int
    messages: int
    size: int


def entries_in(source: Transaction | Database) -> Table[_Entry, Raw]:
    return Table(source, "queue", _Entry, Raw)


class Queue:
    """Any thread may append to it, and one reads it."""

    def __init__(self, database: Database, stream: Stream, entries: deque[_Entry]) -> None:
        self._stream, self._entries, self._table = stream, entries, entries_in(database)
        self._decode = msgpack.Decoder(list[stream.message]).decode  # type: ignore[name-defined]

    def __len__(self) -> int:
        return sum(entry.messages for entry in self._entries.copy())

    def is_ready(self) -> bool:
        return bool(self._entries)

    def batch(self) -> Batch:
        taken, messages, size = list[_Entry](), list[object](), 0
        while not (full := self._stream.is_full(len(messages), size)) and len(taken) < len(self._entries):
            taken.append(entry := self._entries[len(taken)])
            messages += self._decode(self._table[entry])
            size += entry.size

        def acknowledge(transaction: Transaction) -> None:
            table = entries_in(transaction)
            for entry in taken:
                del table[entry]

        def release() -> None:
            for _ in taken:
                self._entries.popleft()

        return Batch(messages, acknowledge, release, full)

    def passed(self) -> Callable[[], bool]:
        """A test for whether all that it holds now has been processed."""
        last = list(self._entries)[-1:]
        return lambda: not any(entry in self._entries.copy() for entry in last)


class LocalLog:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._entries: defaultdict[str, deque[_Entry]] = defaultdict(deque)
        for entry, _ in entries_in(database).items():
            self._entries[entry.stream].append(entry)
        self._numbers = count(1 + max((queue[-1].number for queue in self._entries.values()), default=0))
        self.wake: Callable[[], None] = lambda: None  # for appends from outside the agents

    def queue(self, stream: Stream) -> Queue:
        return Queue(self._database, stream, self._entries[stream.name])

    def appending(self, outputs: Outputs, work: Work) -> AbstractContextManager[None]:
        return self._staged(outputs, work[0][0].transaction)

    def append(self, outputs: Outputs, transaction: Transaction | None = None, sync: bool = True) -> None:
        """From outside a processor. It commits the transaction too."""
        transaction = transaction or Transaction(self._database)
        with self._staged(outputs, transaction):
            transaction.commit(sync)
        self.wake()

    @contextmanager
    def _staged(self, outputs: Outputs, transaction: Transaction) -> Iterator[None]:
        table, staged = entries_in(transaction), []
        for stream, messages in outputs.items():
            for start in range(0, len(messages), stream.batch_messages):
                packed = msgpack.encode(some := messages[start : start + stream.batch_messages])
                staged.append(entry := _Entry(stream.name, next(self._numbers), len(some), len(packed)))
                table[entry] = Raw(packed)
        yield
        for entry in staged:
            self._entries[entry.stream].append(entry)


class LocalInlet:
    """Stamps events that come without Kafka with their arrival and an offset, as a broker would."""

    def __init__(self, database: Database, log: LocalLog, time: StoreClock) -> None:
        self._transaction = Transaction(database)
        self._log = log
        self._time = time
        self._lock = threading.Lock()
        self._offset = Cell(self._transaction, "log_end", int, 0)
        self._clock = Header(self._transaction).clock
        self._arrival = Cell(self._transaction, "last_arrival", float, 0.0)

    def append(self, stream: Stream, keyed: Sequence[tuple[str, Envelope]]) -> dict[int, str]:
        """Return once the events are durable. It refuses none."""
        with self._lock:
            now, last, first = self._time(), self._arrival.value, self._offset.value
            # No two arrivals are equal, even while the clock stands still.
            arrival = self._arrival.value = math.nextafter(last, math.inf) if now <= last < now + 1 else now
            self._offset.value, self._clock.value = first + len(keyed), self._time.readings
            events = [Logged(one, arrival, LOCAL_PARTITION, n) for n, (_, one) in enumerate(keyed, first)]
            self._log.append({stream: events}, self._transaction)
        return {}
