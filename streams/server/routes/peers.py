"""What one worker asks of another."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from msgspec import msgpack

from streams.service.peers import PEER_PATH, Peers


def peer_routes(peers: Peers) -> APIRouter:
    routes = APIRouter(include_in_schema=False)

    # It takes no thread: two workers whose threads all waited for each other would never get on.
    @routes.get(PEER_PATH)
    async def reader(hash: Annotated[str, Query(pattern="^[0-9a-f]{32}$")], history: bool) -> Response:
        return Response(
            msgpack.encode(peers.own_file(bytes.fromhex(hash), history)), media_type="application/msgpack"
        )

    return routes
