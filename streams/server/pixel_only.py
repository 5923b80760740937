"""`seealso pixel`: the pixel with no store, producing to Kafka. Any number may run."""

import asyncio
import logging
from contextlib import suppress
from pathlib import Path

from confluent_kafka import KafkaException
from fastapi import FastAPI, Response
from prometheus_client import CollectorRegistry, Gauge, generate_latest

from schemas.settings import Settings
from streams.kafka.cluster import Cluster
from streams.kafka.records import KafkaInlet
from streams.pixel.routes import pixel_routes
from streams.pixel.screen import Screen
from streams.pixel_drops import PixelDrops
from streams.server.guard import Guard, token_from_environment
from streams.server.listening import listen, run_on_event_loop, web_server
from streams.server.metrics import MEDIA_TYPE, pixel_metrics
from streams.server.routes.events import hit_recorder

log = logging.getLogger(__name__)

_CHECK_SECONDS = 5


def serve_pixel(settings: Settings, kafka: str, kafka_config: Path | None, host: str, port: int) -> None:
    cluster, screen = Cluster(kafka, settings.prefix, kafka_config), Screen(settings, PixelDrops())
    api = FastAPI(openapi_url=None)
    guarded = Guard(api, tokens=list(filter(None, [token_from_environment()])), secrets_by_path={})
    api.include_router(pixel_routes(screen, hit_recorder(KafkaInlet(cluster))))

    registry = CollectorRegistry()
    problems = Gauge("seealso_problems", "1 while caps drop most hits.", registry=registry)
    problems.set_function(lambda: len(screen.drops.problems()))

    @api.get("/healthz")
    async def healthz() -> dict[str, bool]:
        return dict.fromkeys(("ok", "kafka"), cluster.health.problem is None)

    @api.get("/metrics")
    async def metrics() -> Response:
        return Response(
            generate_latest(registry) + pixel_metrics(screen.drops.by_reason), media_type=MEDIA_TYPE
        )

    async def watch_kafka() -> None:
        while True:
            try:
                await asyncio.to_thread(cluster.set_up_topics, [cluster.topics.feedback])
                cluster.health.up()
            except KafkaException as error:
                cluster.health.down(cluster.explained(error))
            await asyncio.sleep(_CHECK_SECONDS)

    async def run() -> None:
        with listen(host, port) as listener:
            watcher = asyncio.create_task(watch_kafka())
            log.info("the pixel listens on %s:%d", *listener.getsockname()[:2])
            await web_server(guarded).serve([listener])
            watcher.cancel()
            with suppress(asyncio.CancelledError):
                await watcher

    run_on_event_loop(run())
