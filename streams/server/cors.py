"""Lets the pages of the allowed origins read the lists, and nothing else."""

from collections.abc import Sequence

from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from streams.server.guard import LIST_PATHS


class PublicCors:
    def __init__(self, app: ASGIApp, origins: Sequence[str]) -> None:
        self._app, self._with_cors = app, CORSMiddleware(app, allow_origins=origins)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._with_cors if scope["path"] in LIST_PATHS else self._app)(scope, receive, send)
