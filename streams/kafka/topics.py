"""The topics that we use, and how they must be set up."""

from dataclasses import dataclass

from recsys_core.catalogue.partitions import PARTITIONS
from schemas import limits
from schemas.times import DAY

# A changelog keeps a deletion for a day by default. A copy that has been away longer could miss one.
STALE_SECONDS = DAY / 2

# A hosted broker may refuse these, and we can do without.
OPTIONAL_CONFIG = ("max.message.bytes", "max.compaction.lag.ms", "segment.ms")

_CONSEQUENCES = {
    "cleanup.policy": "records that we need would be dropped",
    "retention.ms": "a lost data folder cannot be rebuilt from it",
    "retention.bytes": "a lost data folder cannot be rebuilt from it",
    "message.timestamp.type": "a producer whose clock runs ahead can outvote a later takedown",
}
_SIZE = {"max.message.bytes": str(limits.EVENT_BYTES)}
_FOR_EVER = {"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1"}
_FOR_A_MONTH = {"cleanup.policy": "delete", "retention.ms": str(30 * DAY * 1000)}
_BROKERS_TIME = {"message.timestamp.type": "LogAppendTime"}
# The lag is how long an erased reader's records may stay.
_COMPACTED = {"cleanup.policy": "compact", "max.compaction.lag.ms": str(DAY * 1000)}
_HOURLY_SEGMENTS = {"segment.ms": str(3600 * 1000)}  # only whole segments leave the disk


@dataclass(frozen=True, eq=False)
class Topic:
    prefix: str
    kind: str
    config: dict[str, str]
    partitions: int = 1
    is_checked: bool = False  # whether `status` reports a configuration that differs

    @property
    def name(self) -> str:
        return f"{self.prefix}.{self.kind}"

    @property
    def is_compacted(self) -> bool:
        return self.config["cleanup.policy"] == "compact"

    def differences(self, found: dict[str, str | None]) -> list[str]:
        return [
            f"{self.name} has {key}={found[key]} and should have {self.config[key]}: {consequence}"
            for key, consequence in _CONSEQUENCES.items()
            if key in self.config and found.get(key, self.config[key]) != self.config[key]
        ]


class Topics:
    def __init__(self, prefix: str) -> None:
        # Every worker reads all content, so more partitions would gain nothing and blur the order.
        self.content = Topic(prefix, "content", _FOR_EVER | _BROKERS_TIME | _SIZE, is_checked=True)
        self.feedback = Topic(prefix, "feedback", _FOR_A_MONTH | _BROKERS_TIME | _SIZE, partitions=6)
        self.dead = Topic(prefix, "dead", _FOR_A_MONTH | _SIZE)
        # The rest is only for several workers. We delete what we have processed of the next two ourselves.
        self.readers = Topic(prefix, "readers", _FOR_EVER | _HOURLY_SEGMENTS | _SIZE, PARTITIONS)
        self.counters = Topic(prefix, "counters", _FOR_EVER | _HOURLY_SEGMENTS | _SIZE, PARTITIONS)
        self.histories = Topic(prefix, "readers-changelog", _COMPACTED | _SIZE, PARTITIONS, is_checked=True)
        self.statistics = Topic(
            prefix, "counters-changelog", _COMPACTED | _HOURLY_SEGMENTS | _SIZE, PARTITIONS, is_checked=True
        )
        self.features = Topic(prefix, "features", _COMPACTED | _SIZE, PARTITIONS)
        self.shared = [self.readers, self.counters, self.histories, self.statistics, self.features]
