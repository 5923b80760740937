"""Joining a worker's processors to Kafka and Redis."""

import logging
import shutil
from collections.abc import Callable

from confluent_kafka import KafkaException

from recsys_core.content.header import Header
from recsys_core.store.tables import Cell, Transaction
from schemas.errors import UnavailableError, UsageError
from streams.kafka.cluster import Cluster
from streams.kafka.forwarder import Forwarder
from streams.kafka.records import KafkaInlet, as_events
from streams.kafka.source import KafkaSource
from streams.processors.feeds import Feeds
from streams.runtime.topology import CONTENT, COUNTERS, DEAD, ERASES, FEATURES, FEEDBACK, READERS
from streams.service.catching_up import CatchingUp
from streams.service.folder import PARTITION_STORES
from streams.service.handover import hand_over, queue_dead_letters, take_back
from streams.service.kafka_link import KafkaLink
from streams.service.key_exchange import KeyExchange
from streams.service.team import Team
from streams.service.worker import Connections, Waiting, Worker
from streams.sinks.content_keys import ContentKeys
from streams.sinks.fencing import Fence, SharedFence, SoleFence, WriterStore
from streams.sinks.reader_keys import ReaderKeys
from streams.sinks.redis import RedisSink
from streams.sinks.take_over import TakeOver

log = logging.getLogger(__name__)


def connect(worker: Worker, connections: Connections) -> Team | None:
    if not connections.kafka:
        if not worker.readers:
            raise UsageError(
                f"the readers of {worker.folder} are in Kafka; start it once with --kafka and without --share"
            )
        if connections.redis:
            _connect_redis(worker, connections, worker.progress(CONTENT, FEEDBACK, READERS), SoleFence)
        return None
    cluster = Cluster(connections.kafka, worker.settings.prefix, connections.kafka_config)
    link = KafkaLink(cluster, worker.database, worker.opened)
    content = link.source(cluster.topics.content, CONTENT, as_events)
    worker.content_task.sources.append(content)
    worker.inlet, worker.topics_passed = KafkaInlet(cluster), link.passed
    worker.healths.append(cluster.health)
    progress = worker.progress(CONTENT, FEEDBACK, READERS)
    team = _join_others(worker, connections, link, progress) if connections.share else None
    if not team:
        _work_alone(worker, link)
    _exchange_keys(worker, cluster, connections.share)
    streams = [ERASES, DEAD, *([READERS, COUNTERS, FEATURES] if team else [])]
    forwarder = Forwarder(
        cluster, worker.database, worker.log, streams, worker.catalogue, progress.has_merged
    )
    worker.tasks += [*link.sources, forwarder]
    # What it sends comes back through the topics, so it is asked before them.
    worker.probes.insert(0, lambda: Waiting(deliveries=forwarder.waiting(), outage=forwarder.problem))
    if connections.redis:
        fence = (
            (
                lambda store: SharedFence(
                    store, lambda: team.ownership.epochs, lambda: _name_of_workers(cluster, content)
                )
            )
            if team
            else SoleFence
        )
        _connect_redis(worker, connections, progress, fence)
    return team


def _work_alone(worker: Worker, link: KafkaLink) -> None:
    if not worker.readers:
        log.info("taking every reader back from Kafka")
        try:
            take_back(worker.database, link.cluster, worker.log)
        except KafkaException as error:
            raise UnavailableError(
                f"Kafka has this folder's readers: {link.cluster.explained(error)}"
            ) from None
        shutil.rmtree(worker.folder / PARTITION_STORES, ignore_errors=True)
        worker.keep_readers_here()
    worker.statistics.reload()
    queue_dead_letters(worker.database, worker.log)
    worker.counters.counters.sends_dead_letters = True
    worker.router_task.sources.append(link.source(link.cluster.topics.feedback, FEEDBACK, as_events))
    worker.probes.append(lambda: Waiting(events=link.lag(link.partitions())))


def _join_others(worker: Worker, connections: Connections, link: KafkaLink, progress: CatchingUp) -> Team:
    hand_over(worker.database, worker.log)
    worker.statistics.reload()
    team = Team(worker, connections, link, progress)
    worker.deployment = team.deployment
    worker.opened.callback(team.close)
    if (header := Header(Transaction(worker.database))).model_is_unshared.value:
        team.deployment.announce(worker.versions.last_training, has_new_model=True)
        header.model_is_unshared.value = False
        header.transaction.commit()
    worker.tasks += team.tasks
    worker.healths.append(team.health)
    worker.probes.append(team.waiting)
    return team


def _exchange_keys(worker: Worker, cluster: Cluster, shares: bool) -> None:
    """A store that no longer shares, such as a worker's backup, may also have missed a removal."""
    has_shared = Cell(transaction := Transaction(worker.database), "has_shared_keys", bool, False)
    if shares:
        has_shared.value = True
        transaction.commit()
    if has_shared.value:
        exchange = KeyExchange(worker.keys, worker.database, cluster, needs_topic=shares)
        worker.opened.callback(exchange.close)
        worker.exchange_keys = exchange.exchange
        worker.tasks.append(exchange)
        worker.probes.append(lambda: Waiting(deliveries=exchange.waiting()))


def _name_of_workers(cluster: Cluster, content: KafkaSource) -> str:
    """A store that began with a later content topic lacks what the earlier one held."""
    return f"workers of {cluster.id} {next(iter(content.positions), '').rpartition('/')[0]}"


def _connect_redis(
    worker: Worker, connections: Connections, progress: CatchingUp, fence: Callable[[WriterStore], Fence]
) -> None:
    store = WriterStore(Transaction(worker.database), worker.settings.prefix)
    store.begin_run()
    feeds = Feeds(worker.catalogue, worker.view, worker.statistics, worker.deployment)
    sink = RedisSink(
        connections.redis or "",
        store,
        fence(store),
        TakeOver(store, connections.take_over, connections.share),
        progress,
        ContentKeys(worker.catalogue, worker.content.freshness),
        ReaderKeys(worker.catalogue, feeds, worker.versions),
    )
    worker.content.listeners += [sink.items_changed, feeds.items_changed]
    worker.surroundings.listeners.extend([sink.readers_changed, feeds.readers_changed])
    worker.statistics.listeners.append(feeds.counts_changed)
    worker.versions.listeners.append(feeds.rank_all)
    worker.tasks += [feeds, sink]
    worker.healths.append(sink.health)
    worker.sink = sink
