"""Copies rejected events to the dead topic."""

from contextlib import suppress

from confluent_kafka import KafkaException

from recsys_core.pipeline.state import State
from schemas.errors import UnavailableError
from streams.kafka.cluster import Cluster, Outgoing

_AT_ONCE = 50


class DeadLetters:
    def __init__(self, state: State, cluster: Cluster) -> None:
        self._state, self._store, self._cluster = state, state.store, cluster
        self.problem: str | None = None

    def deliver(self) -> bool:
        with self._state.reading():
            end = self._store.rejects_end.value
            numbers = range(end - self.waiting(), end)[:_AT_ONCE]
            rejects = [reject for number in numbers if (reject := self._store.rejects.get(number))]
        if not numbers:
            self.problem = None
            return False
        letters = [Outgoing(None, r.raw, {"origin": r.origin, "reason": r.reason}) for r in rejects]
        try:
            too_large = self._cluster.produce(self._cluster.dead, letters)
            self._cluster.produce(
                self._cluster.dead, [letters[n]._replace(value=b"") for n in sorted(too_large)]
            )
        except UnavailableError as error:
            self.problem = f"{self._cluster.dead.name}: {error}"
            with suppress(KafkaException):
                self._cluster.set_up_topics([self._cluster.dead])  # it may have been deleted
            return False
        self.problem = None
        with self._state.changing():
            self._store.rejects_forwarded.value = numbers.stop
            self._state.commit()
        return True

    def in_step(self) -> bool:
        if self.problem:
            raise UnavailableError(self.problem)
        return True

    def waiting(self) -> int:
        store = self._store
        return store.rejects_end.value - max(store.rejects_forwarded.value, store.rejects_start.value)
