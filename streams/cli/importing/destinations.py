"""Where an import can go other than to a store: straight to Kafka, or nowhere."""

from collections import defaultdict
from pathlib import Path

from confluent_kafka import KafkaException

from recsys_core.catalogue.incoming import Envelope, Reject, Screen
from schemas.errors import UnavailableError
from schemas.events import ContentEvent, key_of
from schemas.parsing import BadEventError
from schemas.results import ImportReceipt, Refusal
from schemas.settings import Settings
from streams.kafka.cluster import Cluster
from streams.kafka.records import KafkaInlet, produce
from streams.runtime.topology import CONTENT, DEAD, FEEDBACK
from streams.service.operations import ImportPart

_Refused = list[tuple[Envelope, str]]


class DryRun:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def __call__(self, part: ImportPart) -> ImportReceipt:
        return _receipt(part, _screened(part, self._settings)[1])


class Backfill:
    """Rejected events go to the dead topic, since no store sees them."""

    def __init__(self, servers: str, config: Path | None, settings: Settings) -> None:
        self._settings, self._cluster = settings, Cluster(servers, settings.prefix, config)
        try:
            topics = self._cluster.topics
            self._cluster.set_up_topics([topics.content, topics.feedback, topics.dead])
        except KafkaException as error:
            raise UnavailableError(f"Kafka: {self._cluster.explained(error)}") from None

    def __call__(self, part: ImportPart) -> ImportReceipt:
        cluster, (good, refused) = self._cluster, _screened(part, self._settings)
        for is_content, keyed in good.items():
            too_large = KafkaInlet(cluster).append(CONTENT if is_content else FEEDBACK, keyed)
            refused += [(keyed[number][1], reason) for number, reason in too_large.items()]
        produce(cluster, DEAD, [Reject(one.raw, one.origin, reason, 0.0, b"") for one, reason in refused])
        return _receipt(part, refused)


def _screened(
    part: ImportPart, settings: Settings
) -> tuple[dict[bool, list[tuple[str, Envelope]]], _Refused]:
    good, refused = defaultdict(list), []
    for envelope in part.envelopes:
        try:
            event = Screen(settings).event_in(envelope)
            good[isinstance(event, ContentEvent)].append((key_of(event), envelope))
        except BadEventError as error:
            refused.append((envelope, str(error)))
    return good, refused


def _receipt(part: ImportPart, refused: _Refused) -> ImportReceipt:
    errors = [Refusal(origin=envelope.origin, reason=reason) for envelope, reason in refused]
    return ImportReceipt(accepted=len(part.envelopes) - len(errors), rejected=len(errors), errors=errors)
