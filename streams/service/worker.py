"""An open store with its stages, and the logs and outlets around them."""

import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from recsys_core.pipeline.clock import Clock
from recsys_core.pipeline.intake import Batch, Intake
from recsys_core.pipeline.reader_upkeep import ReaderUpkeep
from recsys_core.pipeline.reconfigure import GivenSettings, adopt, settings_in_force
from recsys_core.pipeline.sharing import Sharing
from recsys_core.pipeline.state import State
from recsys_core.pipeline.upkeep import Upkeep
from recsys_core.store.feature_store import FeatureStore
from recsys_core.store.migrations import migrate
from recsys_core.text.embedding import Embedder
from streams.health import Health
from streams.logs.base import Log
from streams.logs.local import LocalLog
from streams.outlets.base import Outlet
from streams.pixel_drops import PixelDrops
from streams.service.catching_up import CatchingUp
from streams.service.folder import MODELS, STORE
from streams.service.trainer import Trainer


@dataclass(frozen=True)
class Connections:
    kafka: str | None = None
    redis: str | None = None
    take_over: bool | str = False  # the flag, or the code of --take-over-from
    share: bool = False
    kafka_config: Path | None = None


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
            store = FeatureStore(folder / STORE)
            opened.callback(store.database.close)
            migrate(store, clock())
            settings = settings_in_force(store, given)
            embedder = Embedder(settings.embedding.model)
            self.changed_settings = adopt(store, settings, embedder, will_embed, clock())
            self.state = State(store, settings, folder / MODELS, clock)
            self.folder, self.sharing = folder, Sharing(self.state, shared)
            self.intake, self.upkeep = Intake(self.state), Upkeep(self.state, embedder, self.sharing)
            self.reader_upkeep, self.trainer = ReaderUpkeep(self.state), Trainer(self.state, folder)
            self.pixel_drops = PixelDrops()
            # The local log is read even beside Kafka: it may hold events accepted before.
            self.logs: list[Log] = [LocalLog(self.state)]
            self.content_log = self.feedback_log = self.logs[0]  # those that take new events
            self._features_log: Log | None = None
            self.progress = CatchingUp(self.state, self.logs)
            self.outlets: list[Outlet] = []
            self.healths: list[Health] = []
            self.kafka_health: Health | None = None
            self._opened = opened.pop_all()

    def connect(self, connections: Connections) -> None:
        # Imported here because commands that need neither should start quickly.
        from streams.kafka.cluster import Cluster
        from streams.logs.kafka import KafkaLog
        from streams.outlets.claims import Claim, SharedClaim, SoleClaim, disown_if_copied
        from streams.outlets.dead_letters import DeadLetters
        from streams.outlets.erases import EraseCopies
        from streams.outlets.redis import RedisOutlet
        from streams.outlets.team import Team

        state = self.state
        claim: Claim | None = None
        if connections.kafka:
            cluster = Cluster(connections.kafka, state.settings.prefix, connections.kafka_config)
            topics = [cluster.content, cluster.feedback, *[cluster.features] * state.shared]
            logs = [KafkaLog(cluster, topic, state.store.positions.value) for topic in topics]
            self.content_log, self.feedback_log = logs[:2]
            for log in logs:
                self._opened.callback(log.close)
                self.logs.append(log)
            self.outlets += [DeadLetters(state, cluster), EraseCopies(state, cluster)]
            self.kafka_health = cluster.health
            self.healths.append(cluster.health)
            if state.shared:
                self._features_log = logs[2]
                team = Team(state, self.sharing, cluster, self.progress)
                self._opened.callback(team.group.close)
                self.outlets.append(team)
                self.healths.append(team.health)
                claim = SharedClaim(state, cluster, team.group)
        if connections.redis:
            disown_if_copied(state, self.folder / STORE)
            claim = claim or SoleClaim(state)
            redis = RedisOutlet(state, connections.redis, claim, self.progress, connections.take_over)
            self.outlets.append(redis)
            self.healths.append(redis.health)

    def take_in(self, log: Log, batch: Batch) -> None:
        if log is self._features_log:
            with self.state.changing():
                self.sharing.receive(batch)
        else:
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

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()
