"""Copies erases, by hash, to the content topic. It outlasts the feedback topic, and so any backup."""

from itertools import islice

from msgspec import json

from recsys_core.pipeline.state import State
from recsys_core.queries.as_events import erase_event
from schemas.errors import UnavailableError
from streams.kafka.cluster import Cluster, Outgoing

_AT_ONCE = 500


class EraseCopies:
    def __init__(self, state: State, cluster: Cluster) -> None:
        self._state, self._table, self._cluster = state, state.store.erases_to_copy, cluster
        self._problem: str | None = None

    def deliver(self) -> bool:
        erases, topic = list(islice(self._table.items(), _AT_ONCE)), self._cluster.content
        try:
            if erases:
                records = [Outgoing(who.hex(), json.encode(erase_event(who, at)), {}) for who, at in erases]
                self._cluster.produce(topic, records)
        except UnavailableError as error:
            self._problem = f"{topic.name}: {error}"
            return False
        self._problem = None
        if erases:
            with self._state.changing():
                for who, at in erases:
                    if self._table.get(who) == at:  # else a later erase came meanwhile
                        del self._table[who]
                self._state.commit()
        return bool(erases)

    def in_step(self) -> bool:
        if self._problem:
            raise UnavailableError(self._problem)
        return True

    def waiting(self) -> int:
        return len(list(islice(self._table.items(), _AT_ONCE)))
