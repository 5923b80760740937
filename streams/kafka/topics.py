"""The topics that we use, and how they must be set up."""

from collections.abc import Iterable
from dataclasses import dataclass

from recsys_core.catalogue.parts import PARTS
from schemas import limits
from schemas.events import CONTENT_EVENTS
from schemas.reader_events import READER_EVENTS

# Room for the largest event with its key and headers.
MESSAGE_BYTES = limits.EVENT_BYTES + limits.MIB
FEATURE_BYTES = 64 * limits.MIB  # for the lexicon

_CONSEQUENCES = {
    "cleanup.policy": "compaction keeps an edit and drops its publish",
    "retention.ms": "a lost data folder cannot be rebuilt from it",
    "retention.bytes": "a lost data folder cannot be rebuilt from it",
    "message.timestamp.type": "a producer whose clock runs ahead can outvote a later takedown",
}


@dataclass(frozen=True)
class Topic:
    name: str
    config: dict[str, str]
    kinds: tuple[str, ...] = ()  # of the events that it takes
    partitions: int = 1

    def among(self, labels: Iterable[str]) -> list[str]:
        """The labels of its partitions, and of those of earlier topics with its name."""
        return [label for label in list(labels) if label.startswith(f"{self.name}/")]

    def differences(self, found: dict[str, str | None]) -> list[str]:
        return [
            f"{self.name} has {key}={found[key]} and should have {self.config[key]}: {consequence}"
            for key, consequence in _CONSEQUENCES.items()
            if key in self.config and found.get(key, self.config[key]) != self.config[key]
        ]


def content_topic(prefix: str) -> Topic:
    config = {
        "cleanup.policy": "delete",
        "retention.ms": "-1",
        "retention.bytes": "-1",
        "message.timestamp.type": "LogAppendTime",
        "max.message.bytes": str(MESSAGE_BYTES),
    }
    # Every worker reads all content, so more partitions would gain nothing and blur the order.
    return Topic(f"{prefix}.content", config, tuple(CONTENT_EVENTS))


def dead_topic(prefix: str) -> Topic:
    config = {
        "cleanup.policy": "delete",
        "retention.ms": str(30 * 24 * 3600 * 1000),
        "max.message.bytes": str(MESSAGE_BYTES),
    }
    return Topic(f"{prefix}.dead", config)


def feedback_topic(prefix: str) -> Topic:
    config = dead_topic(prefix).config | {"message.timestamp.type": "LogAppendTime"}
    return Topic(f"{prefix}.feedback", config, tuple(READER_EVENTS), partitions=6)


def features_topic(prefix: str) -> Topic:
    config = {"cleanup.policy": "compact", "max.message.bytes": str(FEATURE_BYTES)}
    return Topic(f"{prefix}.features", config, partitions=PARTS)
