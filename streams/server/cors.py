"""Lets the pages of the allowed origins read the lists, and nothing else."""

from collections.abc import Sequence

from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from streams.server.guard import LIST_PATHS


class PublicCors:
    """A preflight does not allow the header Authorization, since a key does not belong in a page."""

    def __init__(self, app: ASGIApp, origins: Sequence[str]) -> None:
        self._app = app
        self._with_cors = CORSMiddleware(app, origins, allow_methods=("GET", "POST")) if origins else app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._with_cors if scope["path"] in LIST_PATHS else self._app)(scope, receive, send)
