"""Reaching a data folder: through its server if one runs, else directly."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import cast

from recsys_core.content.reconfigure import GivenSettings
from streams.service.folder import Address, DataFolder
from streams.service.operations import Service
from streams.service.worker import Worker

_QUIET_WAIT_SECONDS = 2


def lock_or_find_server(folder: DataFolder, say: Callable[[str], None]) -> Address | None:
    """Wait until we hold the folder's lock, or return the address of the server that does."""
    speak_at = time.monotonic() + _QUIET_WAIT_SECONDS
    while not folder.try_lock():
        if address := folder.address():
            return address
        if time.monotonic() > speak_at:
            say(f"Waiting for another seealso process that is using {folder.path}.")
            speak_at = float("inf")
        time.sleep(0.05)
    return None


@contextmanager
def open_service(
    folder: DataFolder, given: GivenSettings | None, say: Callable[[str], None], will_embed: bool = False
) -> Iterator[Service]:
    if address := lock_or_find_server(folder, say):
        from streams.service.remote import RemoteService  # httpx is slow to import

        with closing(RemoteService(address)) as remote:
            yield cast(Service, remote)
        return
    try:
        with Worker(folder.path, given, will_embed=will_embed) as worker:
            if given and worker.settings != given.settings:
                say(
                    f"{given.file} is ignored, since the store in {folder.path} has other settings. "
                    "To give it these, pass the file with --config."
                )
            if worker.changed_settings:
                say(f"The store now uses the new settings for {', '.join(worker.changed_settings)}.")
            yield Service(worker)
    finally:
        folder.unlock()
