"""Copies rejected events to the dead topic."""

from collections.abc import Sequence
from contextlib import suppress

from confluent_kafka import KafkaException

from recsys_core.pipeline.state import State
from schemas.errors import UnavailableError
from streams.kafka.cluster import Cluster, Outgoing

_AT_ONCE = 50


def send_dead_letters(cluster: Cluster, rejects: Sequence[tuple[bytes, str, str]]) -> None:
    """Each is an event with its origin and the reason. Of one that is too large, only those two are sent."""
    letters = [Outgoing(None, raw, {"origin": origin, "reason": reason}) for raw, origin, reason in rejects]
    too_large = cluster.produce(cluster.dead, letters)
    cluster.produce(cluster.dead, [letters[number]._replace(value=b"") for number in sorted(too_large)])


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
        try:
            send_dead_letters(
                self._cluster, [(reject.raw, reject.origin, reject.reason) for reject in rejects]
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
