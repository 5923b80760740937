"""Working with others: joining their group when ready, and sending them our vectors and lexicon."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import islice

from confluent_kafka import KafkaException

from recsys_core.catalogue.features import digest
from recsys_core.pipeline.sharing import Sharing, count_local_only
from recsys_core.pipeline.state import State
from schemas.errors import UnavailableError
from streams.health import Health
from streams.kafka.cluster import Cluster, Outgoing
from streams.kafka.group import Group

log = logging.getLogger(__name__)

_AT_ONCE = 200
_CHECK_SECONDS = 3


class Team:
    def __init__(
        self, state: State, sharing: Sharing, cluster: Cluster, has_merged: Callable[[], bool]
    ) -> None:
        self._state, self._sharing, self._cluster, self._has_merged = state, sharing, cluster, has_merged
        prefix = state.settings.prefix
        self._client = f"{prefix}-{digest(state.settings.model_dump_json()).hex()[:8]}"
        self.group = Group(cluster, prefix, self._client, self._assign)
        self.health, self._check_at = Health("Workers"), 0.0

    def deliver(self) -> bool:
        if time.monotonic() >= self._check_at:
            self._compare_settings() if self.group.joined else self._join_if_ready()
        moved = self.group.joined and self.group.poll()
        return self._send() or moved

    def in_step(self) -> bool:
        return self.group.settled

    def waiting(self) -> int:
        return len(self._sharing.outbox)

    def _join_if_ready(self) -> None:
        """Parts given to a worker that is still catching up would stand still meanwhile."""
        jobs = self._state.jobs
        if not self._has_merged() or len(jobs) > len(jobs.parked):
            return
        if local := count_local_only(self._state):
            self._check_at = time.monotonic() + _CHECK_SECONDS
            self.health.down(
                f"this store cannot share work: {local:,} of its items or search rows are not in Kafka. "
                "Run `seealso export --events > all.jsonl`, then `seealso import all.jsonl`"
            )
        else:
            self.group.join()
            self.health.up()

    def _compare_settings(self) -> None:
        self._check_at = time.monotonic() + _CHECK_SECONDS
        with suppress(KafkaException):
            clients = set() if self._cluster.health.problem else self._cluster.clients_in(self.group.name)
            others = clients - {self._client}
            self.health.warn(["another has other settings, so their lists do not agree"] * bool(others))

    def _assign(self, parts: frozenset[int]) -> None:
        log.info("Workers: we have %d parts", len(parts))
        with self._state.changing():
            self._sharing.assign(parts)
            self._state.commit()

    def _send(self) -> bool:
        outbox = self._sharing.outbox
        with self._state.reading():
            gifts = dict(islice(outbox.items(), _AT_ONCE))
        if not gifts:
            return False
        messages = [Outgoing(key, gift.value, {}, gift.part) for key, gift in gifts.items()]
        try:
            if self._cluster.produce(self._cluster.features, messages):
                self.health.down(
                    f"the lexicon is larger than max.message.bytes of {self._cluster.features.name}"
                )
        except UnavailableError:
            return False
        with self._state.changing():
            for key, gift in gifts.items():
                if outbox[key] is gift:
                    del outbox[key]
        return True
