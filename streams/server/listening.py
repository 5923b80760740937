"""The socket and the web server under an API."""

import signal
import socket

import uvicorn
from fastapi import FastAPI

from schemas.errors import UsageError


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise UsageError(f"cannot listen on {host}:{port}: {error.strerror}; see --host and --port") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    return listener


def web_server(api: FastAPI) -> uvicorn.Server:
    config = uvicorn.Config(
        api,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,  # it would hold visitors' addresses and ids
        proxy_headers=False,  # the pixel decides which proxies to believe
        timeout_graceful_shutdown=15,
    )
    server = uvicorn.Server(config)
    # uvicorn raises the signal again once it has stopped, which must not cut our own tidying short.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
    return server
