"""The HTTP API: its routes, and what stands in front of them."""

from collections.abc import Collection
from functools import partial
from importlib.metadata import version
from typing import Any

from fastapi import Depends, FastAPI, Request, Response, Security
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException

from schemas.errors import SeealsoError, UsageError, describe
from streams.pixel.routes import pixel_routes
from streams.pixel.screen import Screen
from streams.runtime.topology import FEEDBACK
from streams.server.cors import PublicCors
from streams.server.guard import TokenGuard
from streams.server.parameters import refuse_repeats
from streams.server.routes.events import event_routes
from streams.server.routes.operations import operation_routes
from streams.server.routes.pages import page_routes
from streams.server.routes.peers import peer_routes
from streams.server.routes.webhooks import webhook_routes
from streams.service.operations import Service
from streams.service.peers import PEER_PATH, Peers
from streams.service.worker import Worker


def build_api(worker: Worker, tokens: Collection[str], peers: Peers | None = None) -> FastAPI:
    # The pages /docs and /redoc are off: they load scripts from a CDN.
    api = FastAPI(
        title="seealso",
        version=version("seealso"),
        docs_url=None,
        redoc_url=None,
        dependencies=[Depends(refuse_repeats)],
    )
    api.add_middleware(TokenGuard, tokens=tokens, secrets_by_path={PEER_PATH: peers.secret} if peers else {})
    api.add_middleware(PublicCors, origins=worker.settings.http.allowed_origins)
    for error in (SeealsoError, RequestValidationError, HTTPException):
        api.add_exception_handler(error, _error_reply)
    service = Service(worker, has_server=True)
    documented = [Security(HTTPBearer(auto_error=False))]  # only describes what the guard enforces
    for routes in (event_routes, operation_routes):
        api.include_router(routes(service), dependencies=documented)
    api.include_router(webhook_routes(service))
    api.include_router(page_routes())
    if peers:
        api.include_router(peer_routes(peers))
    api.include_router(
        pixel_routes(Screen(worker.settings, worker.pixel_drops), partial(worker.inlet.append, FEEDBACK))
    )

    @api.get("/healthz")
    async def healthz() -> dict[str, Any]:
        """200 while lists can be read. `ok` is false when Kafka or Redis is away."""
        connections = {health.name.lower(): health.problem is None for health in worker.healths}
        return {"ok": all(connections.values()), **connections}

    return api


def _error_reply(_: Request, error: Exception) -> Response:
    match error:
        case SeealsoError():
            return JSONResponse({"error": str(error)}, error.http_status)
        case RequestValidationError():
            findings = [{**finding, "loc": finding["loc"][1:]} for finding in error.errors()]
            return JSONResponse({"error": describe(findings)}, UsageError.http_status)
        case HTTPException():
            return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    raise error
