"""The HTTP API: its routes, and what stands in front of them."""

from collections.abc import Collection
from functools import cache, partial
from importlib.metadata import version

from fastapi import Depends, FastAPI, Request, Response
from starlette.types import ASGIApp

from streams.pixel.routes import pixel_routes
from streams.pixel.screen import Screen
from streams.server.cors import PublicCors
from streams.server.direct import DirectRoutes
from streams.server.errors import ANSWERED, error_reply
from streams.server.guard import Guard
from streams.server.openapi import describe_api
from streams.server.parameters import refuse_repeats
from streams.server.routes.caller import caller_routes
from streams.server.routes.events import event_handlers, event_routes, hit_recorder
from streams.server.routes.lists import list_handlers
from streams.server.routes.operations import operation_routes
from streams.server.routes.pages import page_routes
from streams.server.routes.peers import peer_routes
from streams.server.routes.webhooks import webhook_routes
from streams.service.operations import Service
from streams.service.peers import PEER_PATH, Peers
from streams.service.worker import Worker


def build_api(worker: Worker, tokens: Collection[str], peers: Peers | None = None) -> ASGIApp:
    service = Service(worker, has_server=True)
    handlers = {**list_handlers(service, has_peers=peers is not None), **event_handlers(worker)}
    routes = DirectRoutes(_fastapi(worker, service, peers), handlers)
    guarded = Guard(routes, tokens, {PEER_PATH: peers.secret} if peers else {}, worker.keys.caller)
    return PublicCors(guarded, worker.settings.http.allowed_origins)


def _fastapi(worker: Worker, service: Service, peers: Peers | None) -> FastAPI:
    # The pages /docs and /redoc are off: they load scripts from a CDN.
    api = FastAPI(
        title="seealso",
        version=version("seealso"),
        docs_url=None,
        redoc_url=None,
        dependencies=[Depends(refuse_repeats)],
        exception_handlers=dict.fromkeys(ANSWERED, _on_error),
        generate_unique_id_function=lambda route: route.name,  # names the functions of a generated client
    )
    api.openapi = cache(partial(describe_api, api))  # type: ignore[method-assign]
    api.include_router(event_routes())
    api.include_router(operation_routes(service))
    api.include_router(webhook_routes(service))
    api.include_router(caller_routes())
    api.include_router(page_routes())
    if peers:
        api.include_router(peer_routes(peers))
    screen = Screen(worker.settings, worker.pixel_drops)
    api.include_router(pixel_routes(screen, hit_recorder(worker.inlet)))

    @api.get("/healthz")
    async def healthz() -> dict[str, bool]:
        """200 while lists can be read. `ok` is false when Kafka or Redis is away."""
        connections = {health.name.lower(): health.problem is None for health in worker.healths}
        return {"ok": all(connections.values()), **connections}

    return api


async def _on_error(_: Request, error: Exception) -> Response:
    return error_reply(error)
