"""The socket and the web server under an API."""

import asyncio
import signal
import socket
import sys
from collections.abc import Coroutine

import uvicorn
from starlette.types import ASGIApp

from schemas.errors import UsageError
from streams.server.connections import Connection, connection_limit

_ACCEPTED_AT_ONCE = 16
_BACKLOG = 2_048
_TICKS_PER_SECOND = 10


class _WebServer(uvicorn.Server):
    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        # asyncio has one number for the kernel's queue, which should be long, and for how many connections
        # it accepts before we can count them, which must be few.
        for listener in sockets or ():
            listener.listen(_BACKLOG)

    async def on_tick(self, counter: int) -> bool:
        if counter % _TICKS_PER_SECOND == 0:
            for connection in list(self.server_state.connections):
                if isinstance(connection, Connection):
                    connection.close_if_overdue()
        return await super().on_tick(counter)


def run_on_event_loop(main: Coroutine[None, None, None]) -> None:
    if sys.platform == "win32":  # which has no uvloop
        asyncio.run(main)
    else:
        import uvloop

        uvloop.run(main)


def listen(host: str, port: int) -> socket.socket:
    connection_limit()  # raises the limit on open files before the store needs them
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise UsageError(f"cannot listen on {host}:{port}: {error.strerror}; see --host and --port") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    return listener


def web_server(api: ASGIApp) -> uvicorn.Server:
    config = uvicorn.Config(
        api,
        lifespan="off",
        http=Connection,
        ws="none",
        server_header=False,
        backlog=_ACCEPTED_AT_ONCE,
        log_config=None,
        log_level="error",  # it warns of every malformed request, so anyone could fill the log
        access_log=False,  # it would hold visitors' addresses and ids
        proxy_headers=False,  # the pixel decides which proxies to believe
        timeout_graceful_shutdown=15,
    )
    server = _WebServer(config)
    # uvicorn raises the signal again once it has stopped, which must not cut our own tidying short.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
    return server
