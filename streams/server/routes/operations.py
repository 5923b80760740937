"""A route for each declared operation, and the few that are more than one call."""

from collections.abc import Callable, Iterator
from inspect import Parameter, Signature
from typing import Annotated, Any, get_origin

from fastapi import APIRouter, Depends, Query, Request, Response
from msgspec import DecodeError, Struct, msgpack
from pydantic import BaseModel

from schemas.errors import UsageError
from schemas.queries import ExportQuery
from streams.server.metrics import MEDIA_TYPE, metrics
from streams.server.routes.bodies import json_lines, read_body
from streams.server.routes.visitors import rules_for_visitors
from streams.service.declaring import OPERATIONS, Operation
from streams.service.operations import Service


def operation_routes(service: Service) -> APIRouter:
    routes, for_visitors = APIRouter(), rules_for_visitors(service)
    for name, operation in OPERATIONS.items():
        endpoint = _endpoint(operation, getattr(service, name), for_visitors.get(name))
        routes.add_api_route(
            operation.path,
            endpoint,
            methods=[operation.method],
            name=name,
            include_in_schema=operation.is_documented,
        )

    @routes.get("/export")
    def export(query: Annotated[ExportQuery, Query()]) -> Response:
        """Every list or feed of the context, as JSON Lines; or the whole store as events."""
        if query.events:
            return json_lines(service.export_events())
        return json_lines(service.export_feeds(query) if query.feeds else service.export(query.context))

    @routes.get("/metrics")
    def prometheus() -> Response:
        return Response(metrics(service.status()), media_type=MEDIA_TYPE)

    return routes


def _endpoint(
    operation: Operation, call: Callable[..., Any], for_visitors: Callable[..., Any] | None
) -> Callable[..., Any]:
    result = operation.signature.return_annotation
    is_stream = get_origin(result) is Iterator

    def endpoint(request: Request, **arguments: object) -> object:
        answer = (for_visitors if for_visitors and not request.state.trusted else call)(**arguments)
        return json_lines(answer) if is_stream else answer

    request = Parameter("request", Parameter.POSITIONAL_OR_KEYWORD, annotation=Request)
    own = (
        one.replace(annotation=_placed(one.annotation, operation))
        for one in operation.signature.parameters.values()
    )
    endpoint.__signature__ = Signature([request, *own], return_annotation=Response if is_stream else result)  # type: ignore[attr-defined]
    endpoint.__doc__ = call.__doc__
    return endpoint


def _placed(kind: Any, operation: Operation) -> Any:
    """Tell FastAPI where in the request a parameter is, unless its default is right."""

    async def unpacked(request: Request) -> object:
        try:
            return msgpack.decode(await read_body(request), type=kind)
        except DecodeError:
            raise UsageError("this route serves `seealso import`; send events to /events") from None

    if isinstance(kind, type) and issubclass(kind, Struct):
        return Annotated[kind, Depends(unpacked)]
    is_query = isinstance(kind, type) and issubclass(kind, BaseModel) and operation.method == "GET"
    return Annotated[kind, Query()] if is_query else kind
