"""Events from a CMS. Requests that arrive together share one write to the disk or to Kafka."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from io import BytesIO
from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from msgspec.structs import replace
from pydantic import BaseModel, Field

from recsys_core.catalogue.incoming import Envelope
from schemas import limits
from schemas.errors import TooLargeError
from schemas.results import Receipt
from streams.importers.json_events import split_events
from streams.pixel.routes import Hits
from streams.runtime.topology import FEEDBACK
from streams.server import roles
from streams.server.batching import Batcher
from streams.server.direct import Handlers
from streams.server.errors import UnauthorizedError
from streams.server.guard import caller_of
from streams.server.parameters import query_of
from streams.server.routes.bodies import read_events
from streams.service.keys import Caller
from streams.service.submitting import submit_all
from streams.service.worker import Inlet, Worker

SOME_REJECTED: dict[int | str, dict[str, Any]] = {
    422: {"model": Receipt, "description": "Some events were rejected. The others were taken."}
}
_SMALL_BYTES = 8 * 1024  # a larger request would hold up the event loop, and the others of its batch


class EventsQuery(BaseModel):
    source: str | None = Field(
        None, max_length=limits.NAME_CHARS, description="Names where they come from, for `import --sync`."
    )


def event_handlers(worker: Worker) -> Handlers:
    batcher = Batcher[Sequence[Envelope], Receipt]("events", partial(submit_all, worker))

    async def events(request: Request) -> Response:
        if not (caller := caller_of(request.scope)):
            raise UnauthorizedError
        source, body = query_of(request, EventsQuery).source, await read_events(request)
        if len(body) <= _SMALL_BYTES:
            receipt = await batcher.do(_envelopes(body, source, caller))
        else:
            [receipt] = await run_in_threadpool(
                lambda: submit_all(worker, [_envelopes(body, source, caller)])
            )
        return Response(receipt.model_dump_json(), 422 if receipt.rejected else 202, None, "application/json")

    return {("POST", "/events"): events}


def hit_recorder(inlet: Inlet) -> Callable[[Hits], Awaitable[None]]:
    """For the pixel, whose hits are screened already."""

    def append(requests: list[Hits]) -> list[None]:
        inlet.append(FEEDBACK, [hit for hits in requests for hit in hits])
        return [None] * len(requests)

    return Batcher[Hits, None]("hits", append).do


def event_routes() -> APIRouter:
    """Only describes what the handler answers."""
    routes = APIRouter()

    @routes.post("/events", status_code=202, responses=SOME_REJECTED)
    def events(query: Annotated[EventsQuery, Query()]) -> Receipt:
        """Take one event, an array or JSON Lines, and answer once they are durable."""
        raise NotImplementedError

    return routes


def _envelopes(body: bytes, source: str | None, caller: Caller) -> list[Envelope]:
    envelopes = list(islice(split_events(BytesIO(body), "request"), limits.REQUEST_EVENTS + 1))
    if len(envelopes) > limits.REQUEST_EVENTS:
        raise TooLargeError(f"a request may have {limits.REQUEST_EVENTS:,} events; none was taken")
    return roles.checked_events(
        caller, [replace(one, source=source) for one in envelopes] if source else envelopes
    )
