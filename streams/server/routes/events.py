"""Events from a CMS."""

from io import BytesIO
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from msgspec.structs import replace

from schemas import limits
from schemas.errors import TooLargeError
from schemas.events import EVENT_TYPES
from schemas.results import (
    Receipt,
)
from streams.importers.json_events import split_events
from streams.server.routes.bodies import read_body
from streams.service.operations import Service


def event_routes(service: Service) -> APIRouter:
    routes = APIRouter()
    event = {"oneOf": [model.model_json_schema() for model in EVENT_TYPES.values()]}
    body = {
        "content": {"application/json": {"schema": {"oneOf": [event, {"type": "array", "items": event}]}}}
    }

    def submit(body: bytes, source: str | None) -> Receipt:
        envelopes = list(islice(split_events(BytesIO(body), "request"), limits.REQUEST_EVENTS + 1))
        if len(envelopes) > limits.REQUEST_EVENTS:
            raise TooLargeError(f"a request may have {limits.REQUEST_EVENTS:,} events; none was taken")
        return service.submit(
            [replace(envelope, source=source) for envelope in envelopes] if source else envelopes
        )

    @routes.post(
        "/events", status_code=202, responses={422: {"model": Receipt}}, openapi_extra={"requestBody": body}
    )
    async def events(
        request: Request,
        response: Response,
        source: Annotated[str | None, Query(max_length=limits.NAME_CHARS)] = None,
    ) -> Receipt:
        """Take one event, an array or JSON Lines, and answer once they are durable."""
        receipt = await run_in_threadpool(submit, await read_body(request), source)
        response.status_code = 422 if receipt.rejected else 202
        return receipt

    return routes
