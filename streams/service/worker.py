"""An open store with its stages, and the logs and outlets around them."""

import time
from collections import Counter
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from recsys_core.pipeline.intake import Batch, Intake
from recsys_core.pipeline.reader_upkeep import ReaderUpkeep
from recsys_core.pipeline.reconfigure import adopt, remembered_settings
from recsys_core.pipeline.state import Clock, State
from recsys_core.pipeline.upkeep import Upkeep
from recsys_core.store.feature_store import FeatureStore
from recsys_core.text.embedding import Embedder
from schemas.errors import UnavailableError
from schemas.settings import Settings
from streams.health import Health
from streams.logs.base import Log
from streams.logs.local import LocalLog
from streams.outlets.base import Outlet
from streams.service.folder import STORE
from streams.service.trainer import Trainer


@dataclass(frozen=True)
class Connections:
    kafka: str | None = None
    redis: str | None = None
    take_over: bool = False


class Worker:
    """Without settings, it uses those that the store remembers. Close it by leaving its `with` block."""

    def __init__(
        self, folder: Path, settings: Settings | None, *, will_embed: bool = False, clock: Clock = time.time
    ) -> None:
        with ExitStack() as opened:
            store = FeatureStore(folder / STORE)
            opened.callback(store.database.close)
            settings = settings or remembered_settings(store) or Settings()
            embedder = Embedder(settings.embedding.model)
            if will_embed and not settings.embedding.supplied:
                embedder.load()
            self.changed_settings = adopt(store, settings, embedder, clock())
            self.state = State(store, settings, folder / "models", clock)
            self.intake, self.upkeep = Intake(self.state), Upkeep(self.state, embedder)
            self.reader_upkeep, self.trainer = ReaderUpkeep(self.state), Trainer(self.state, folder)
            self.pixel_drops: Counter[str] = Counter()
            # The local log is read even beside Kafka: it may hold events accepted before.
            self.logs: list[Log] = [LocalLog(self.state)]
            self.content_log = self.feedback_log = self.logs[0]  # those that take new events
            self.outlets: list[Outlet] = []
            self.healths: list[Health] = []
            self._opened = opened.pop_all()

    def connect(self, connections: Connections) -> None:
        # Imported here because commands that need neither should start quickly.
        if connections.kafka:
            from streams.kafka.cluster import Cluster
            from streams.logs.kafka import KafkaLog
            from streams.outlets.dead_letters import DeadLetters

            cluster = Cluster(connections.kafka, self.state.settings.prefix)
            self.content_log, self.feedback_log = logs = [
                KafkaLog(cluster, topic, self.state.store.positions.value)
                for topic in (cluster.content, cluster.feedback)
            ]
            for log in logs:
                self._opened.callback(log.close)
                self.logs.append(log)
            self.outlets.append(DeadLetters(self.state, cluster))
            self.healths.append(cluster.health)
        if connections.redis:
            from streams.outlets.redis import RedisOutlet

            redis = RedisOutlet(
                self.state, connections.redis, self._has_caught_up if connections.take_over else None
            )
            self.outlets.append(redis)
            self.healths.append(redis.health)

    def take_in(self, log: Log, batch: Batch) -> None:
        self.intake.apply(batch)
        log.release(batch)

    def catch_up(self, seconds: float = float("inf")) -> None:
        """Run the stages in turn, as the agents of a server do at once, until none has work."""
        deadline, busy = time.monotonic() + seconds, True
        while busy:
            for log in self.logs:
                while batch := log.read(0):
                    self.take_in(log, batch)
            if time.monotonic() >= deadline:
                return
            busy = any(
                [
                    self.upkeep.work(),
                    self.reader_upkeep.work(),
                    *(outlet.deliver() for outlet in self.outlets),
                ]
            )

    def ends(self) -> dict[str, int]:
        return {label: end for log in self.logs for label, end in log.ends().items()}

    def lag(self, ends: Mapping[str, int]) -> int:
        """How many records up to these offsets have not been merged."""
        positions = self.state.store.positions.value
        return sum(max(0, end - positions.get(label, 0)) for label, end in ends.items())

    def _has_caught_up(self) -> bool:
        try:
            lag = self.lag(self.ends())
        except UnavailableError:
            return False
        with self.state.reading():
            return not (
                lag or self.state.items_due() or self.state.lists_due() or self.state.readers_waiting()
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()
