"""Events from a CMS, or from `seealso import`."""

from io import BytesIO
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from msgspec import DecodeError, msgpack
from msgspec.structs import replace

from schemas import limits
from schemas.errors import TooLargeError, UsageError
from schemas.events import EVENT_TYPES
from schemas.results import (
    ImportReceipt,
    Receipt,
)
from streams.importers.json_events import split_events
from streams.server.routes.bodies import json_lines, read_body
from streams.service.interface import ImportPart
from streams.service.local import LocalService


def event_routes(service: LocalService) -> APIRouter:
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

    @routes.post("/import", include_in_schema=False)
    async def import_part(request: Request) -> ImportReceipt:
        try:
            part = msgpack.decode(await read_body(request), type=ImportPart)
        except DecodeError:
            raise UsageError("this route serves `seealso import`; send events to /events") from None
        return await run_in_threadpool(service.import_part, part)

    @routes.get("/import", include_in_schema=False)
    def holdings(source: str) -> Response:
        return json_lines(service.holdings(source))

    return routes
