"""A CMS and a pixel that produce to Kafka, and a service that reads Redis."""

import json
import time
from collections.abc import Callable, Sequence
from itertools import count

import numpy as np
from confluent_kafka import Producer

from benchmarks.catalogue import Catalogue
from tests.servers.processes import KafkaBroker, RedisServer

_READERS = 50_000
_ACTIONS = {"view": 0.55, "seen": 0.3, "click": 0.1, "finish": 0.05}
_TICK_SECONDS = 0.004
_PATIENCE_SECONDS = 120

Message = tuple[str, str]  # key and value


class Traffic:
    def __init__(self, catalogue: Catalogue, kafka: KafkaBroker, redis: RedisServer, prefix: str) -> None:
        self.catalogue, self._redis, self._prefix = catalogue, redis.client, prefix
        self.readers = [f"anon-{number:032x}" for number in range(_READERS)]
        self._producer = Producer(
            {
                "bootstrap.servers": kafka.address,
                "linger.ms": 1,
                "log_level": 0,
                "queue.buffering.max.messages": 0,
            }
        )
        self._rng, self._numbers = np.random.default_rng(0), count(catalogue.size)

    def feedback(self, count: int) -> list[Message]:
        """Items are read by Zipf's law, and some readers are keener than others."""
        readers = (_READERS * self._rng.random(count) ** 2).astype(int).tolist()
        items = (10 * (1 + self.catalogue.size / 10) ** self._rng.random(count) - 10).astype(int).tolist()
        actions = self._rng.choice(list(_ACTIONS), count, p=list(_ACTIONS.values())).tolist()
        return [
            (
                self.readers[reader],
                json.dumps(
                    {"event": "feedback", "reader": self.readers[reader], "item": str(item), "action": action}
                ),
            )
            for reader, item, action in zip(readers, items, actions, strict=True)
        ]

    def articles(self, count: int, words: int = 500, live: bool = True) -> list[Message]:
        events = (self.catalogue.event(next(self._numbers), words) for _ in range(count))
        return [
            (event["id"], json.dumps(event | {"published_at": None} if live else event)) for event in events
        ]

    def produce(self, topic: str, messages: Sequence[Message], wait: bool = True) -> None:
        for key, value in messages:
            self._producer.produce(f"{self._prefix}.{topic}", value, key)
        self._producer.flush() if wait else self._producer.poll(0)

    def flow(
        self,
        seconds: int,
        feedback_rate: int = 0,
        publish_rate: int = 0,
        first: Callable[[], None] = lambda: None,
    ) -> list[float]:
        """Return how long each publish took, from when it was due until Redis had its list."""
        feedback, articles = self.feedback(seconds * feedback_rate), self.articles(seconds * publish_rate)
        first()
        start, sent, published = time.perf_counter(), 0, 0
        waiting: dict[str, float] = {}
        delays: list[float] = []
        while sent < len(feedback) or len(delays) < len(articles):
            elapsed = time.perf_counter() - start
            assert elapsed < seconds + _PATIENCE_SECONDS, "publishes do not reach Redis"
            due = int(elapsed * feedback_rate)
            self.produce("feedback", feedback[sent:due], wait=False)
            sent = due
            while published < min(len(articles), elapsed * publish_rate):
                self.produce("content", [articles[published]], wait=False)
                waiting[f"{self._prefix}:similar:default:{articles[published][0]}"] = published / publish_rate
                published += 1
            for key, found in zip(
                list(waiting), self._redis.mget(list(waiting)) if waiting else (), strict=True
            ):
                if found:
                    delays.append(time.perf_counter() - start - waiting.pop(key))
            time.sleep(_TICK_SECONDS)
        self._producer.flush()
        return delays

    def feeds_in_redis(self) -> int:
        return sum(1 for _ in self._redis.scan_iter(f"{self._prefix}:feed:*", 10_000))
