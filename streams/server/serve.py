"""Running the agents and the API until told to stop."""

import asyncio
import logging
import secrets
import socket
import sys
import time
from contextlib import ExitStack

from recsys_core.pipeline.reconfigure import GivenSettings
from recsys_core.similarity.warm_up import warm_up
from schemas.errors import UsageError
from streams.server.agents import running_agents
from streams.server.api import build_api
from streams.server.guard import token_from_environment
from streams.server.listening import listen, web_server
from streams.server.memory import loading
from streams.service.access import lock_or_find_server
from streams.service.folder import Address, DataFolder
from streams.service.local import LocalService
from streams.service.worker import Connections, Worker

log = logging.getLogger(__name__)

_DRAIN_SECONDS = 5
_EVERY_INTERFACE = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def serve(
    folder: DataFolder, settings: GivenSettings | None, connections: Connections, host: str, port: int
) -> None:
    if other := lock_or_find_server(folder, log.info):
        raise UsageError(f"a server is already running on {folder.path}, at {other.url}")
    try:
        with listen(host, port) as listener, ExitStack() as opened:
            with loading():
                worker = opened.enter_context(
                    Worker(folder.path, settings, will_embed=True, shared=connections.share)
                )
                worker.connect(connections)
                warm_up()
                worker.state.index.keywords.settle()
            sys.setswitchinterval(0.001)  # how long a busy stage may keep a request from the interpreter
            asyncio.run(_run(worker, folder, listener))
    finally:
        folder.unlock()


async def _run(worker: Worker, folder: DataFolder, listener: socket.socket) -> None:
    host, port = listener.getsockname()[:2]
    reachable = _EVERY_INTERFACE.get(host, host)
    url = f"http://[{reachable}]:{port}" if ":" in reachable else f"http://{reachable}:{port}"
    # Commands get a secret of their own, so that a token from the environment is never written to disk.
    address = Address(url=url, secret=secrets.token_urlsafe(32))
    given = token_from_environment()
    server = web_server(build_api(worker, [given or folder.token(), address.secret]))

    def stop(_: object) -> None:
        server.should_exit = True

    async with running_agents(worker) as failure:
        failure.add_done_callback(stop)
        folder.announce(address)
        token = "SEEALSO_TOKEN" if given else folder.token_file
        log.info("the console is at %s/console", url)
        log.info("serving at %s (listening on %s); the token is in %s", url, host, token)
        await server.serve([listener])
        folder.withdraw_address()
        await _drain(worker, failure)
    if failure.done():
        failure.result()
    log.info("stopped")


async def _drain(worker: Worker, failure: "asyncio.Future[None]") -> None:
    """Give what was accepted a moment to reach Redis. The rest is durable, and waits for the next start."""
    service, deadline = LocalService(worker, has_server=True), time.monotonic() + _DRAIN_SECONDS
    while not failure.done() and time.monotonic() < deadline:
        status = await asyncio.to_thread(service.status)
        if not any(dict(status.pending).values()):
            return
        await asyncio.sleep(0.05)
