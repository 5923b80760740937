"""An open data folder with its processors. `connecting.py` joins them to Kafka and Redis."""

import gc
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol, Self
from weakref import ref

from recsys_core.catalogue.incoming import Envelope
from recsys_core.content.cache import CatalogueCache
from recsys_core.content.catalogue import Catalogue
from recsys_core.content.header import Header
from recsys_core.content.reconfigure import GivenSettings, adopt, settings_in_force
from recsys_core.counters.audience import Audience
from recsys_core.feeds.view import Pools, View
from recsys_core.models.versions import Versions
from recsys_core.store.database import Database
from recsys_core.store.tables import Transaction
from recsys_core.text.embedding import Embedder
from recsys_core.times.clock import Clock, StoreClock
from streams.health import Health
from streams.pixel_drops import PixelDrops
from streams.processors.content import Content
from streams.processors.readers import Readers, Surroundings
from streams.processors.router import Router
from streams.processors.statistics import LiveStatistics, LocalCounters
from streams.processors.trainer import Trainer
from streams.runtime.checkpoint import ProcessorTask
from streams.runtime.local_log import LocalInlet, LocalLog
from streams.runtime.processor import Task
from streams.runtime.topology import CONTENT, COUNTERS, FEEDBACK, READERS, Stream
from streams.service.catching_up import CatchingUp, Passed
from streams.service.deployment import Alone, Deployment, StoppedWorker
from streams.service.folder import CACHE, MODELS, STORE
from streams.service.keys import Keys
from streams.service.migration import migrate
from streams.service.purging import Purging

_CLOCK_SECONDS = 0.2  # how soon a scheduled or expiring item is noticed
_MOST_POOLS = 64  # a request may name any language


@dataclass(frozen=True)
class Connections:
    kafka: str | None = None
    redis: str | None = None
    take_over: bool | str = False  # the flag, or the code of --take-over-from
    share: bool = False
    kafka_config: Path | None = None
    advertise: str = ""  # where the other workers reach this one


class Inlet(Protocol):
    def append(self, stream: Stream, keyed: Sequence[tuple[str, Envelope]]) -> dict[int, str]:
        """Return once the events are durable, with the position and reason of each that was refused."""


class Sink(Protocol):
    def in_step(self) -> bool:
        """Ask whether Redis still holds all that we wrote. May raise UnavailableError."""

    def waiting(self) -> int: ...


class Waiting(NamedTuple):
    """What waits in Kafka, or for it."""

    events: int = 0
    readers: int = 0
    deliveries: int = 0
    outage: str | None = None


class Worker:
    """Without settings, it uses those that the store remembers. Close it by leaving its `with` block."""

    def __init__(
        self,
        folder: Path,
        given: GivenSettings | None,
        *,
        will_embed: bool = False,
        shared: bool = False,
        clock: Clock = time.time,
    ) -> None:
        with ExitStack() as opened:
            database = self.database = Database(folder / STORE)
            opened.callback(database.close)
            migrate(database, clock())
            header = Header(Transaction(database))
            settings = self.settings = settings_in_force(header, given)
            embedder = self.embedder = Embedder(settings.embedding.model)
            self.changed_settings = adopt(header, settings, embedder, will_embed, clock())
            self.folder = folder
            self.time = StoreClock(clock, header.clock.value)
            self.log = LocalLog(database)
            self.keys = Keys(database, clock)
            self.statistics, self.pixel_drops = LiveStatistics(database), PixelDrops()
            self.cache = CatalogueCache(folder / CACHE, database, settings)
            with _collector_paused():
                self.content = Content(
                    database, settings, embedder, self.time, self.statistics, shared, self.cache.load()
                )
            opened.pop_all()
        self.opened = ExitStack()
        self.opened.callback(self._close_store)
        self.versions = Versions(
            folder / MODELS,
            database,
            self.catalogue().store.vector_space.value,
            lambda: self.catalogue().index,
        )
        self._pools: tuple[Audience | None, Pools] = None, {}
        self.surroundings = Surroundings(
            settings,
            self.time,
            lambda: self.catalogue().index,
            lambda: self.statistics.totals,
        )
        # The local log is read even beside Kafka: it may hold events accepted before.
        self.content_task = ProcessorTask(
            "content", self.content, self.log, self.log.queue(CONTENT), seconds=_CLOCK_SECONDS
        )
        self.router_task = ProcessorTask(
            "router", Router(database, settings, self.time), self.log, self.log.queue(FEEDBACK)
        )
        self.tasks: list[Task] = [self.content_task, self.router_task]
        self.inlet: Inlet = LocalInlet(database, self.log, self.time)
        self.deployment: Deployment = StoppedWorker(database)
        self.readers: Readers | None = None
        if not (header.readers_are_in_kafka.value or shared):
            self.keep_readers_here()
        self.trainer = Trainer(
            folder, self.catalogue, self.statistics, self.versions, lambda: self.deployment
        )
        self.purging = Purging(
            lambda: [database, *self.deployment.partition_stores()],
            lambda: not self.readers_waiting(),
            self._renew_snapshot,
            self.cache.drop_if_outdated,
        )
        # What `connect` adds to.
        self.topics_passed: Callable[[], Passed] | None = None
        self.exchange_keys: Callable[[], None] | None = None  # may raise UnavailableError
        self.healths: list[Health] = []
        self.sink: Sink | None = None
        self.probes: list[Callable[[], Waiting]] = []  # upstream first; each may raise UnavailableError

    def keep_readers_here(self) -> None:
        self.deployment = Alone(self.database)
        self.readers = Readers(Transaction(self.database), self.surroundings)
        self.counters = LocalCounters(self.database, self.statistics)
        self.readers_task = ProcessorTask("readers", self.readers, self.log, self.log.queue(READERS))
        self.counters_task = ProcessorTask("counters", self.counters, self.log, self.log.queue(COUNTERS))
        self.tasks += [self.readers_task, self.counters_task]

    def catalogue(self) -> Catalogue:
        return self.content.catalogue

    def view(self) -> View:
        catalogue, statistics = self.catalogue(), self.statistics
        audience, panel = (
            statistics.popularity.audience(catalogue.index),
            statistics.panel.graph(catalogue.index),
        )
        pooled, pools = self._pools
        if pooled is not audience or len(pools) > _MOST_POOLS:
            _, pools = self._pools = audience, {}
        return View(catalogue, audience, panel, self.versions.model, pools=pools)

    def progress(self, *streams: Stream) -> CatchingUp:
        """With the topics and these queues of the local log, as far as they reach now."""
        return CatchingUp(self.content, [self.log.queue(stream) for stream in streams], self.topics_passed)

    def events_waiting(self) -> int:
        return len(self.log.queue(CONTENT)) + len(self.log.queue(FEEDBACK))

    def readers_waiting(self) -> int:
        if not self.readers:
            return 0
        return len(self.log.queue(READERS)) + self.readers.is_due() + len(self.log.queue(COUNTERS))

    def catch_up(self, seconds: float = float("inf")) -> None:
        """Run the tasks in turn, as the agents of a server do at once, until none has work."""
        deadline = time.monotonic() + seconds
        while any([task.step() for task in (*self.tasks, self.purging)]) and time.monotonic() < deadline:  # noqa: C419
            pass

    def _renew_snapshot(self) -> Passed:
        old = ref(self.catalogue())
        return lambda: old() is not self.catalogue()

    def _close_store(self) -> None:
        with _collector_paused():
            self.cache.close_store_and_save(self.content.as_committed())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.opened.close()


@contextmanager
def _collector_paused() -> Iterator[None]:
    """It would walk all items again and again while objects are made for each."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
