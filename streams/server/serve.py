"""Running the agents and the API until told to stop."""

import asyncio
import logging
import os
import secrets
import signal
import socket

import uvicorn

from schemas.errors import UsageError
from schemas.settings import Settings
from streams.server.agents import running_agents
from streams.server.api import build_api
from streams.service.access import lock_or_find_server
from streams.service.folder import Address, DataFolder
from streams.service.worker import Connections, Worker

log = logging.getLogger(__name__)

_EVERY_INTERFACE = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def serve(
    folder: DataFolder, settings: Settings | None, connections: Connections, host: str, port: int
) -> None:
    if other := lock_or_find_server(folder, log.info):
        raise UsageError(f"a server is already running on {folder.path}, at {other.url}")
    try:
        with _listen(host, port) as listener, Worker(folder.store, settings, will_embed=True) as worker:
            worker.connect(connections)
            asyncio.run(_run(worker, folder, listener))
    finally:
        folder.unlock()


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise UsageError(f"cannot listen on {host}:{port}: {error.strerror}; see --host and --port") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    return listener


async def _run(worker: Worker, folder: DataFolder, listener: socket.socket) -> None:
    host, port = listener.getsockname()[:2]
    reachable = _EVERY_INTERFACE.get(host, host)
    url = f"http://[{reachable}]:{port}" if ":" in reachable else f"http://{reachable}:{port}"
    # Commands get a secret of their own, so that a token from the environment is never written to disk.
    address = Address(url=url, secret=secrets.token_urlsafe(32))
    api = build_api(worker, [folder.token(), address.secret])
    config = uvicorn.Config(
        api, lifespan="off", ws="none", log_config=None, access_log=False, timeout_graceful_shutdown=15
    )
    server = uvicorn.Server(config)

    def stop(*_: object) -> None:
        server.should_exit = True

    # uvicorn raises the signal again when it has stopped, and the agents have yet to stop then.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    async with running_agents(worker) as failure:
        failure.add_done_callback(stop)
        folder.announce(address)
        token = "SEEALSO_TOKEN" if os.environ.get("SEEALSO_TOKEN", "").strip() else folder.token_file
        log.info("serving at %s (listening on %s); the token is in %s", url, host, token)
        await server.serve([listener])
        folder.withdraw_address()
    if failure.done():
        failure.result()
    log.info("stopped")
