"""A CMS and a pixel that produce to Kafka, and a service that reads Redis."""

import json
import time
from collections.abc import Callable, Sequence
from itertools import count

import numpy as np
from confluent_kafka import Producer

from benchmarks.catalogue import TOPICS_PER_THEME, Catalogue
from schemas.times import DAY
from tests.servers.processes import KafkaBroker, RedisServer

_READERS, _REGULARS = 50_000, 2_000
_ACTIONS = {"view": 0.55, "seen": 0.3, "click": 0.1, "finish": 0.05}
_TICK_SECONDS = 0.004
_PATIENCE_SECONDS = 120

Message = tuple[str, str]  # key and value


class Readership:
    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue, self._rng = catalogue, np.random.default_rng(0)
        self.readers = [f"anon-{number:032x}" for number in range(_READERS)]
        self.regulars = self.readers[:_REGULARS]
        self.actions = 0  # made so far

    def feedback(self, count: int) -> list[Message]:
        """Items are read by Zipf's law, and some readers are keener than others."""
        readers = (_READERS * self._rng.random(count) ** 2).astype(int).tolist()
        items = (10 * (1 + self.catalogue.size / 10) ** self._rng.random(count) - 10).astype(int).tolist()
        actions = self._rng.choice(list(_ACTIONS), count, p=list(_ACTIONS.values())).tolist()
        return [*map(self._action, readers, items, actions)]

    def history(self, count: int) -> list[Message]:
        """A month in which each regular reader keeps to one topic, so that a model has something to learn."""
        topics, rng, now = self.catalogue.topics[: self.catalogue.size], self._rng, time.time()
        by_topic = [np.flatnonzero(topics == topic) for topic in range(TOPICS_PER_THEME * 2)]
        by_topic = [items for items in by_topic if len(items)]
        messages = []
        for reader in rng.integers(_REGULARS, size=count).tolist():
            items = by_topic[reader % len(by_topic)]
            item = items[int(len(items) * rng.random() ** 3)]
            messages.append(self._action(reader, item, "finish", now - rng.random() * 30 * DAY))
        return messages

    def visit(self, reader: str, items: Sequence[str]) -> list[Message]:
        return [
            (reader, json.dumps({"event": "feedback", "reader": reader, "item": item, "action": "view"}))
            for item in items
        ]

    def _action(self, number: int, item: int, action: str, at: float | None = None) -> Message:
        self.actions += 1
        reader = self.readers[number]
        event = {"event": "feedback", "reader": reader, "item": str(item), "action": action}
        return reader, json.dumps(event | {"at": at} if at else event)


class Traffic(Readership):
    def __init__(self, catalogue: Catalogue, kafka: KafkaBroker, redis: RedisServer, prefix: str) -> None:
        super().__init__(catalogue)
        self._redis, self._prefix, self._numbers = redis.client, prefix, count(catalogue.size)
        self.sending_seconds = 0.0  # how long the last flow took to send its feedback
        self._producer = Producer(
            {
                "bootstrap.servers": kafka.address,
                "linger.ms": 1,
                "log_level": 0,
                "queue.buffering.max.messages": 0,
            }
        )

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
            if sent < len(feedback):
                self.sending_seconds = elapsed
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
