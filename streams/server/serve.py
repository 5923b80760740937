"""Running the agents and the API until told to stop."""

import asyncio
import logging
import secrets
import socket
import sys
import time
from contextlib import ExitStack
from dataclasses import replace

from threadpoolctl import threadpool_limits

from recsys_core.content.reconfigure import GivenSettings
from schemas.errors import UsageError
from streams.server.api import build_api
from streams.server.connections import reserve_files_for_partitions
from streams.server.guard import token_from_environment
from streams.server.listening import listen, run_on_event_loop, web_server
from streams.server.memory import loading
from streams.server.running import running
from streams.server.warming import Warming
from streams.service.access import lock_or_find_server
from streams.service.connecting import connect
from streams.service.folder import Address, DataFolder
from streams.service.operations import Service
from streams.service.peers import Peers
from streams.service.worker import Connections, Worker

log = logging.getLogger(__name__)

_DRAIN_SECONDS = 5
_EVERY_INTERFACE = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def serve(
    folder: DataFolder, settings: GivenSettings | None, connections: Connections, host: str, port: int
) -> None:
    if other := lock_or_find_server(folder, log.info):
        raise UsageError(f"a server is already running on {folder.path}, at {other.url}")
    if connections.share:
        reserve_files_for_partitions()
    try:
        with listen(host, port) as listener, ExitStack() as opened:
            with loading():
                worker = opened.enter_context(
                    Worker(folder.path, settings, will_embed=True, shared=connections.share)
                )
                team = connect(
                    worker,
                    replace(
                        connections,
                        advertise=connections.advertise or _url_of(listener, socket.gethostname()),
                    ),
                )
                # With no cache, this may be the first start after an install, which compiles the kernels.
                warming = Warming(worker)
                (warming.run_in_background if worker.cache.was_loaded else warming.run)()
            # A feed's matrices are small, and BLAS's other threads would only spin while they wait for more.
            opened.enter_context(threadpool_limits(1, "blas"))
            sys.setswitchinterval(0.001)  # how long a busy processor may keep a request from the interpreter
            run_on_event_loop(_run(worker, folder, listener, team.peers if team else None))
    finally:
        folder.unlock()


def _url_of(listener: socket.socket, if_every_interface: str | None = None) -> str:
    host, port = listener.getsockname()[:2]
    if host in _EVERY_INTERFACE:
        host = if_every_interface or _EVERY_INTERFACE[host]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


async def _run(worker: Worker, folder: DataFolder, listener: socket.socket, peers: Peers | None) -> None:
    host, url = listener.getsockname()[0], _url_of(listener)
    # Commands get a secret of their own, so that a token from the environment is never written to disk.
    address = Address(url=url, secret=secrets.token_urlsafe(32))
    given = token_from_environment()
    server = web_server(build_api(worker, [given or folder.token(), address.secret], peers))

    def stop(_: object) -> None:
        server.should_exit = True

    async with running(worker) as failure:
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
    service, deadline = Service(worker, has_server=True), time.monotonic() + _DRAIN_SECONDS
    while not failure.done() and time.monotonic() < deadline:
        status = await asyncio.to_thread(service.status)
        if not any(dict(status.pending).values()):
            return
        await asyncio.sleep(0.05)
