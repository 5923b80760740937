"""The pixel's routes. A browser gets the same answer whether or not its hit was recorded."""

from collections.abc import Awaitable, Callable, Sequence
from struct import pack

from fastapi import APIRouter, Request, Response
from pydantic_core import from_json
from starlette.datastructures import QueryParams
from starlette.requests import ClientDisconnect

from recsys_core.catalogue.incoming import Envelope
from schemas import limits
from schemas.errors import UnavailableError
from streams.pixel.description import BEACON, IMAGE
from streams.pixel.screen import Screen

PATHS = frozenset({"/pixel.gif", "/pixel"})
Hits = Sequence[tuple[str, Envelope]]  # keyed by their reader

_GIF = b"".join(
    [
        b"GIF89a" + pack("<HHBBB", 1, 1, 0x80, 0, 0) + bytes(6),  # one pixel, and a palette of two blacks
        pack("<BBBBHBB", 0x21, 0xF9, 4, 1, 0, 0, 0),  # colour 0 is transparent
        pack("<BHHHHB", 0x2C, 0, 0, 1, 1, 0) + bytes([2, 2, 0x44, 1, 0]) + b";",
    ]
)
_NO_CACHE = {"Cache-Control": "no-store"}


class _Gif(Response):
    media_type = "image/gif"


def pixel_routes(screen: Screen, append: Callable[[Hits], Awaitable[None]]) -> APIRouter:
    routes = APIRouter()

    async def record(request: Request, hits: Sequence[object]) -> None:
        if admitted := screen.admit(hits, request.headers, request.client.host if request.client else ""):
            try:
                await append(admitted)
            except UnavailableError:
                screen.drops.by_reason["kafka_away"] += len(admitted)

    @routes.get("/pixel.gif", name="pixel_image", response_class=_Gif, openapi_extra=IMAGE)
    async def image(request: Request) -> Response:
        """Record one action, given as the parameters of a `feedback` event."""
        await record(request, [request.query_params])
        return _Gif(_GIF, headers=_NO_CACHE)

    @routes.post("/pixel", name="pixel_beacon", status_code=204, openapi_extra=BEACON)
    async def beacon(request: Request) -> Response:
        """Record what `sendBeacon` sends: one action or an array as JSON, a form, or only parameters."""
        body = b""
        try:
            async for piece in request.stream():
                if len(body := body + piece) > limits.BEACON_BYTES:
                    screen.drops.by_reason["too_large"] += 1
                    return Response(status_code=413)
        except ClientDisconnect:
            return Response(status_code=400)
        await record(request, _hits_in(body) if body else [request.query_params])
        return Response(status_code=204, headers=_NO_CACHE)

    return routes


def _hits_in(body: bytes) -> Sequence[object]:
    try:
        value = from_json(body)
    except ValueError:
        return [QueryParams(body)]
    return value if isinstance(value, list) else [value]
