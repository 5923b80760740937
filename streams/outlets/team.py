"""Working with others: joining their group when ready, and sending them our vectors and lexicon."""

import logging
import time
from contextlib import suppress
from itertools import islice

from confluent_kafka import KafkaException

from recsys_core.catalogue.features import digest
from recsys_core.catalogue.parts import PARTS
from recsys_core.pipeline.sharing import Sharing, count_local_only
from recsys_core.pipeline.state import State
from schemas.errors import UnavailableError
from streams.health import Health
from streams.kafka.cluster import Cluster, Outgoing
from streams.kafka.group import Group
from streams.outlets.base import Progress

log = logging.getLogger(__name__)

_AT_ONCE = 200
_CHECK_SECONDS = 3


class Team:
    def __init__(self, state: State, sharing: Sharing, cluster: Cluster, progress: Progress) -> None:
        self._state, self._sharing, self._cluster, self._progress = state, sharing, cluster, progress
        settings = digest(state.settings.model_dump_json()).hex()
        self.group = Group(cluster, state.settings.prefix, settings, self._assign)
        self.health, self._check_at = Health("Workers"), 0.0
        self._ungiven = [] if state.settings.embedding.supplied else list(state.index.rows)
        self._problem: str | None = None

    def deliver(self) -> bool:
        if self._ungiven:
            return self._progress.has_merged() and (self._send() or self._give_stored_vectors())
        if time.monotonic() >= self._check_at:
            with suppress(KafkaException):  # the logs report an outage
                self._compare_settings() if self.group.joined else self._join_if_ready()
        moved = self.group.joined and self.group.poll()
        return self._send() or moved

    def in_step(self) -> bool:
        if problem := self._problem or self.group.problem:
            raise UnavailableError(f"Workers: {problem}")
        return self.group.settled

    def waiting(self) -> int:
        return len(self._sharing.outbox)

    def _give_stored_vectors(self) -> bool:
        with self._state.changing():
            if self._sharing.outbox:
                return False
            for id in self._ungiven[-_AT_ONCE:]:
                if item := self._state.store.items.get(id):
                    self._sharing.give_if_missing(id, item)
        del self._ungiven[-_AT_ONCE:]
        return True

    def _join_if_ready(self) -> None:
        """Parts given to a worker that is still catching up would stand still meanwhile."""
        state, features = self._state, self._cluster.features
        has_read = self._cluster.content.among(state.store.positions.value) and self._progress.has_merged()
        if not has_read or not state.jobs.all_parked():
            return
        self._check_at = time.monotonic() + _CHECK_SECONDS
        if (found := len(self._cluster.partitions(features))) < PARTS:
            self.health.down(f"{features.name} has {found} partitions, and needs {PARTS}")
        elif local := count_local_only(state):
            self.health.down(
                f"this store cannot share work: {local:,} of its items or search rows are not in Kafka. "
                "Run `seealso export --events > all.jsonl`, then `seealso import all.jsonl`"
            )
        else:
            self.group.join()
            self.health.up()

    def _compare_settings(self) -> None:
        self._check_at = time.monotonic() + _CHECK_SECONDS
        if self.group.settled and not self._cluster.health.problem:
            self.health.warn(
                ["another has other settings, so their lists do not agree"] * self.group.disagrees()
            )

    def _assign(self, parts: frozenset[int]) -> None:
        log.info("Workers: we have %d parts", len(parts))
        with self._state.changing():
            if parts - self._state.neighbours.parts:
                self._progress.start_again()
            self._sharing.assign(parts)
            self._state.commit()

    def _send(self) -> bool:
        outbox = self._sharing.outbox
        with self._state.reading():
            gifts = dict(islice(outbox.items(), _AT_ONCE))
        if not gifts:
            return False
        messages = [Outgoing(key, gift.value, {}, gift.part) for key, gift in gifts.items()]
        features = self._cluster.features
        try:
            too_large = self._cluster.produce(features, messages)
        except UnavailableError as error:
            self._problem = f"{features.name}: {error}"
            return False
        self._problem = (
            f"the lexicon is larger than max.message.bytes of {features.name}" if too_large else None
        )
        with self._state.changing():
            for number, (key, gift) in enumerate(gifts.items()):
                if outbox[key] is gift and number not in too_large:
                    del outbox[key]
        return len(too_large) < len(gifts)
