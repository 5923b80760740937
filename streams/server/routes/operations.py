"""A route for each declared operation, and the few that are more than one call."""

from collections.abc import Callable, Coroutine, Iterator
from inspect import Signature
from typing import Annotated, Any, get_origin

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse
from fastapi.routing import APIRoute
from msgspec import DecodeError, Struct, msgpack
from pydantic import BaseModel
from starlette.types import Message

from schemas import limits
from schemas.errors import UsageError
from schemas.queries import ExportQuery
from streams.server.metrics import MEDIA_TYPE, metrics
from streams.server.routes.bodies import JsonLines, json_lines, read_events, read_json
from streams.service.declaring import OPERATIONS, Operation
from streams.service.operations import Service


class _LimitedRoute(APIRoute):
    """FastAPI would read a body of any size."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler = super().get_route_handler()

        async def limited(request: Request) -> Response:
            body = await read_json(request, limits.REQUEST_BYTES, "a request")

            async def receive() -> Message:
                return {"type": "http.request", "body": body}

            return await handler(Request(request.scope, receive))

        return limited if self.body_field else handler


def operation_routes(service: Service) -> APIRouter:
    """Those of the lists only describe what `list_handlers` answers."""
    routes = APIRouter(route_class=_LimitedRoute)
    for name, operation in OPERATIONS.items():
        routes.add_api_route(
            operation.path,
            _endpoint(operation, getattr(service, name)),
            methods=[operation.method],
            name=name,
            include_in_schema=operation.is_documented,
            response_class=JsonLines if _is_stream(operation) else JSONResponse,
        )

    @routes.get("/export", response_class=JsonLines)
    def export(query: Annotated[ExportQuery, Query()]) -> Response:
        """Every list or feed of the context, as JSON Lines; or the whole store as events."""
        if query.events:
            return json_lines(service.export_events())
        if query.feeds:
            return json_lines(service.export_feeds(query))
        return json_lines(service.export(query.context, query.by))

    @routes.get("/metrics", response_class=PlainTextResponse)
    def prometheus() -> Response:
        return Response(metrics(service.status()), media_type=MEDIA_TYPE)

    return routes


def _is_stream(operation: Operation) -> bool:
    return get_origin(operation.signature.return_annotation) is Iterator


def _endpoint(operation: Operation, call: Callable[..., Any]) -> Callable[..., Any]:
    is_stream = _is_stream(operation)

    def endpoint(**arguments: object) -> object:
        answer = call(**arguments)
        return json_lines(answer) if is_stream else answer

    parameters = operation.signature.parameters.values()
    models = [one for one in parameters if _is_a(BaseModel, one.annotation)]
    body = models[-1] if models and operation.method == "POST" else None
    endpoint.__signature__ = Signature(  # type: ignore[attr-defined]
        [one if one is body else one.replace(annotation=_placed(one.annotation)) for one in parameters],
        return_annotation=Response if is_stream else operation.signature.return_annotation,
    )
    endpoint.__doc__ = call.__doc__
    return endpoint


def _placed(kind: Any) -> Any:
    """Tell FastAPI where in the request a parameter is, unless its default is right."""

    async def unpacked(request: Request) -> object:
        try:
            return msgpack.decode(await read_events(request), type=kind)
        except DecodeError:
            raise UsageError("this route serves `seealso import`; send events to /events") from None

    if _is_a(Struct, kind):
        return Annotated[kind, Depends(unpacked)]
    return Annotated[kind, Query()] if _is_a(BaseModel, kind) else kind


def _is_a(base: type, kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, base)
