"""Messages as Kafka's records, and back."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from confluent_kafka import Message
from msgspec import json, msgpack
from msgspec.structs import replace

from recsys_core.catalogue.incoming import Envelope, Logged, Reject
from recsys_core.queries.as_events import erase_event
from schemas import limits
from schemas.errors import UnavailableError
from streams.kafka.cluster import Cluster, Outgoing
from streams.kafka.topics import Topic, Topics
from streams.runtime.topology import CONTENT, DEAD, ERASES, FEATURES, READERS, Broadcast, Stream

Decode = Callable[[Sequence[Message]], list[Any]]

_ORIGIN, _SOURCE, _FILE_TIME = "seealso-origin", "seealso-source", "seealso-file-time"
_PACKED_BYTES = 512 * 1024  # well under the limit that a broker has by default


class KafkaInlet:
    """Takes events into the content and feedback topics."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster

    def append(self, stream: Stream, keyed: Sequence[tuple[str, Envelope]]) -> dict[int, str]:
        topic = self._cluster.topics.content if stream is CONTENT else self._cluster.topics.feedback
        records = [Outgoing(key, envelope.raw, _headers(envelope)) for key, envelope in keyed]
        reason = f"the event is larger than max.message.bytes of the topic {topic.name}"
        return dict.fromkeys(self._cluster.produce(topic, records), reason)


def encode(topics: Topics, stream: Stream, messages: Sequence[Any]) -> tuple[Topic, list[Outgoing]]:
    if stream is DEAD:
        return topics.dead, [
            Outgoing(None, one.raw, [("origin", one.origin), ("reason", one.reason)]) for one in messages
        ]
    if stream is ERASES:
        erases = ((one.reader_hash, one.at) for one in messages)
        return topics.content, [Outgoing(who.hex(), json.encode(erase_event(who, at))) for who, at in erases]
    if stream is FEATURES:
        return topics.features, [Outgoing(one.key, one.value, (), one.partition) for one in messages]
    by_partition = defaultdict(list)
    for message in messages:
        by_partition[message.partition].append(message)
    records = [
        Outgoing(None, packed, (), number) for number, own in by_partition.items() for packed in _packed(own)
    ]
    return topics.readers if stream is READERS else topics.counters, records


def produce(cluster: Cluster, stream: Stream, messages: Sequence[Any]) -> None:
    """Outside a transaction. Of a dead letter that is too large, only the headers are sent."""
    topic, records = encode(cluster.topics, stream, messages)
    too_large = [records[number] for number in sorted(cluster.produce(topic, records))]
    if too_large and (
        stream is not DEAD or cluster.produce(topic, [one._replace(value=b"") for one in too_large])
    ):
        raise UnavailableError(f"a record is larger than max.message.bytes of {topic.name}")


def _packed(messages: list[Any]) -> Iterator[bytes]:
    """Many to a record, since a record costs far more than a message."""
    if len(packed := msgpack.encode(messages)) > _PACKED_BYTES and (half := len(messages) // 2):
        yield from _packed(messages[:half])
        yield from _packed(messages[half:])
    elif len(packed) > _PACKED_BYTES and isinstance(reject := messages[0], Reject):
        yield msgpack.encode([replace(reject, raw=reject.raw[:_PACKED_BYTES])])
    else:
        yield packed


def unpacking(stream: Stream) -> Decode:
    decode = msgpack.Decoder(list[stream.message]).decode  # type: ignore[name-defined]
    return lambda records: [message for record in records for message in decode(record.value() or b"")]


def as_broadcasts(records: Sequence[Message]) -> list[Broadcast]:
    return [Broadcast((record.key() or b"").decode(errors="replace"), record.value()) for record in records]


def as_changes(records: Sequence[Message]) -> list[tuple[bytes, bytes | None]]:
    return [(record.key() or b"", record.value()) for record in records]


def as_events(records: Sequence[Message]) -> list[Logged]:
    events, now = [], time.time()
    for record in records:
        partition, offset, milliseconds = record.partition() or 0, record.offset() or 0, record.timestamp()[1]
        envelope = Envelope(record.value() or b"", f"{record.topic()}:{partition}:{offset}")
        if headers := record.headers():
            envelope = _with_headers(
                envelope, {name: value for name, value in dict(headers).items() if isinstance(value, bytes)}
            )
        events.append(Logged(envelope, milliseconds / 1000 if milliseconds > 0 else now, partition, offset))
    return events


def _with_headers(envelope: Envelope, headers: dict[str, bytes]) -> Envelope:
    origin, source, file_time = envelope.origin, None, math.nan
    with suppress(ValueError):  # anyone may produce, with any headers
        origin = headers.get(_ORIGIN, b"").decode()[: limits.LINE_CHARS] or origin
        source = headers.get(_SOURCE, b"").decode() or None
        file_time = float(headers.get(_FILE_TIME, b""))
    return Envelope(envelope.raw, origin, file_time if math.isfinite(file_time) else None, source=source)


def _headers(envelope: Envelope) -> list[tuple[str, str]]:
    headers = {_ORIGIN: envelope.origin, _SOURCE: envelope.source, _FILE_TIME: envelope.file_time}
    return [(name, str(value)) for name, value in headers.items() if value is not None]
