"""The busiest routes are answered in front of FastAPI, whose own work would cost more than theirs."""

from collections.abc import Awaitable, Callable, Mapping

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from streams.server.errors import ANSWERED, error_reply

Handler = Callable[[Request], Awaitable[Response]]
Handlers = Mapping[tuple[str, str], Handler]  # by method and path


class DirectRoutes:
    def __init__(self, app: ASGIApp, handlers: Handlers) -> None:
        self._app, self._handlers = app, handlers

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        reply = self._app
        if handler := self._handlers.get((scope["method"], scope["path"])):
            try:
                reply = await handler(Request(scope, receive))
            except ANSWERED as error:
                reply = error_reply(error)
        await reply(scope, receive, send)
