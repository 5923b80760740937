"""The HTTP API."""

from collections.abc import Collection, Iterator
from importlib.metadata import version
from io import BytesIO
from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, FastAPI, Query, Request, Response, Security
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, StreamingResponse
from fastapi.security import HTTPBearer
from msgspec import DecodeError, msgpack
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from schemas import limits
from schemas.errors import SeealsoError, TooLargeError, UsageError, describe
from schemas.events import EVENT_TYPES
from schemas.queries import ExplainQuery, ExportQuery, FeedQuery, ReportQuery, SimilarQuery, TrendingQuery
from schemas.reports import Report, ReportName
from schemas.results import (
    Dossier,
    Explanation,
    Feed,
    ItemDetails,
    ModelVersions,
    Page,
    Receipt,
    Status,
    Training,
    Verdict,
)
from streams.importers.json_events import split_events
from streams.pixel.identity import may_speak_for
from streams.pixel.routes import pixel_routes
from streams.pixel.screen import Screen
from streams.server.guard import TokenGuard, unauthorized
from streams.server.metrics import MEDIA_TYPE, metrics
from streams.service.interface import ImportPart
from streams.service.local import LocalService
from streams.service.worker import Worker


def build_api(worker: Worker, tokens: Collection[str]) -> FastAPI:
    # The pages /docs and /redoc are off: they load scripts from a CDN.
    api = FastAPI(title="seealso", version=version("seealso"), docs_url=None, redoc_url=None)
    api.add_middleware(TokenGuard, tokens=tokens)
    for error in (SeealsoError, RequestValidationError, HTTPException):
        api.add_exception_handler(error, _error_reply)
    service = LocalService(worker, has_server=True)
    documented = [Security(HTTPBearer(auto_error=False))]  # only describes what the guard enforces
    for routes in (_writing(service), _reading(service, worker), _training(service), _operating(service)):
        api.include_router(routes, dependencies=documented)
    api.include_router(
        pixel_routes(Screen(worker.state.settings, worker.pixel_drops), worker.feedback_log.append)
    )

    @api.get("/healthz")
    async def healthz() -> dict[str, Any]:
        """200 while lists can be read. `ok` is false when Kafka or Redis is away."""
        connections = {health.name.lower(): health.problem is None for health in worker.healths}
        return {"ok": all(connections.values()), **connections}

    return api


def _writing(service: LocalService) -> APIRouter:
    routes = APIRouter()
    event = {"oneOf": [model.model_json_schema() for model in EVENT_TYPES.values()]}
    body = {
        "content": {"application/json": {"schema": {"oneOf": [event, {"type": "array", "items": event}]}}}
    }

    def submit(body: bytes) -> Receipt:
        envelopes = list(islice(split_events(BytesIO(body), "request"), limits.REQUEST_EVENTS + 1))
        if len(envelopes) > limits.REQUEST_EVENTS:
            raise TooLargeError(f"a request may have {limits.REQUEST_EVENTS:,} events; none was taken")
        return service.submit(envelopes)

    @routes.post(
        "/events", status_code=202, responses={422: {"model": Receipt}}, openapi_extra={"requestBody": body}
    )
    async def events(request: Request, response: Response) -> Receipt:
        """Take one event, an array or JSON Lines, and answer once they are durable."""
        receipt = await run_in_threadpool(submit, await _body(request))
        response.status_code = 422 if receipt.rejected else 202
        return receipt

    @routes.post("/import", include_in_schema=False)
    async def import_part(request: Request) -> Receipt:
        try:
            part = msgpack.decode(await _body(request), type=ImportPart)
        except DecodeError:
            raise UsageError("this route serves `seealso import`; send events to /events") from None
        return await run_in_threadpool(service.import_part, part)

    return routes


def _reading(service: LocalService, worker: Worker) -> APIRouter:
    routes = APIRouter()
    public_contexts = {name for name, context in worker.state.settings.contexts.items() if context.public}

    @routes.get("/similar", response_model=Page)
    def similar(request: Request, query: Annotated[SimilarQuery, Query()]) -> Page | Response:
        """An item's neighbours. A public context needs no token."""
        if not request.state.trusted and query.context not in public_contexts:
            return unauthorized()
        return service.similar(query, public=not request.state.trusted)

    @routes.get("/feed", response_model=Feed)
    def feed(request: Request, query: Annotated[FeedQuery, Query()]) -> Feed | Response:
        """A reader's list. A public context needs no token for an anonymous or signed reader."""
        if request.state.trusted:
            return service.feed(query)
        if query.context not in public_contexts or not may_speak_for(query.reader, query.signature):
            return unauthorized()
        public = service.feed(query).model_dump(exclude={"items": {"__all__": {"why"}}})
        return JSONResponse(public, headers={"Cache-Control": "private, no-store"})

    @routes.get("/trending", response_model=Page)
    def trending(request: Request, query: Annotated[TrendingQuery, Query()]) -> Page | Response:
        """What is read most at present. A public context needs no token."""
        if not request.state.trusted and query.context not in public_contexts:
            return unauthorized()
        return service.trending(query)

    @routes.get("/reader")
    def reader(id: str) -> Dossier:
        """All that is held on a reader."""
        return service.reader(id)

    @routes.get("/explain")
    def explain(query: Annotated[ExplainQuery, Query()]) -> Explanation:
        """The score of `other` in the list of `id`, signal by signal."""
        return service.explain(query)

    @routes.get("/item")
    def item(id: str) -> ItemDetails:
        """An item's fields, labels, picks and related searches."""
        return service.item(id)

    @routes.get("/report/{name}")
    def report(name: ReportName, query: Annotated[ReportQuery, Query()]) -> Report:
        return service.report(name, query)

    @routes.get("/export")
    def export(query: Annotated[ExportQuery, Query()]) -> Response:
        """Every list or feed of the context, as JSON Lines."""
        return _json_lines(
            service.export_feeds(query.context) if query.feeds else service.export(query.context)
        )

    return routes


def _training(service: LocalService) -> APIRouter:
    routes = APIRouter()

    @routes.post("/train")
    def train() -> Training:
        """Train now, and answer when it is done."""
        return service.train()

    @routes.post("/evaluate")
    def evaluate() -> Training:
        """Train and evaluate, and publish nothing."""
        return service.evaluate()

    @routes.get("/models")
    def models() -> ModelVersions:
        return service.models()

    @routes.post("/models")
    def use_model(use: int) -> ModelVersions:
        """Switch to another version."""
        return service.models(use)

    return routes


def _operating(service: LocalService) -> APIRouter:
    routes = APIRouter()

    @routes.get("/status")
    def status() -> Status:
        return service.status()

    @routes.get("/metrics")
    def prometheus() -> Response:
        return Response(metrics(service.status()), media_type=MEDIA_TYPE)

    @routes.get("/verify")
    def verify(all: bool = False) -> Verdict:
        """Compare the stored lists with a plain computation."""
        return service.verify(all)

    @routes.get("/rejected")
    def rejected(limit: Annotated[int | None, Query(ge=1)] = None) -> Response:
        """The latest rejected events, as JSON Lines."""
        return _json_lines(service.rejected(limit))

    @routes.delete("/rejected")
    def forget_rejected() -> dict[str, int]:
        return {"forgotten": service.forget_rejected()}

    return routes


async def _body(request: Request) -> bytes:
    too_large = TooLargeError(
        f"a request may have {limits.REQUEST_BYTES // limits.MIB} MiB; no event was taken"
    )
    if int(request.headers.get("content-length", 0)) > limits.REQUEST_BYTES:
        raise too_large
    if request.headers.get("content-encoding", "identity") != "identity":
        raise HTTPException(415, "send the body without Content-Encoding")
    body = bytearray()
    try:
        async for piece in request.stream():
            body += piece
            if len(body) > limits.REQUEST_BYTES:
                raise too_large
    except ClientDisconnect:
        raise UsageError("the request ended early") from None
    if not body or body.isspace():
        raise UsageError("the request has no body; send one event, an array or JSON Lines")
    return bytes(body)


def _json_lines(results: Iterator[BaseModel]) -> Response:
    def pieces() -> Iterator[str]:
        while some := list(islice(results, 20)):
            yield "".join(result.model_dump_json() + "\n" for result in some)

    return StreamingResponse(pieces(), media_type="application/x-ndjson")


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
