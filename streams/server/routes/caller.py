"""Telling a client whose key it holds."""

from fastapi import APIRouter, Request

from schemas.keys import KeyHolder
from streams.server.errors import UnauthorizedError
from streams.server.guard import caller_of


def caller_routes() -> APIRouter:
    routes = APIRouter()

    @routes.get("/whoami")
    async def whoami(request: Request) -> KeyHolder:
        """The name and the role of the key that this request has."""
        if not (caller := caller_of(request.scope)):
            raise UnauthorizedError
        return KeyHolder(name=caller.name, role=caller.role)

    return routes
