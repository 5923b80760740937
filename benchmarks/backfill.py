"""An import of long articles with the default model, whose lists come before its vectors."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.catalogue import Catalogue
from benchmarks.timing import Result, duration, progress
from tests.servers.processes import wait_for
from tests.support.command import Command

_ARTICLES, _WORDS = 300, 1_000


def _is_listed(status: Any) -> bool:
    return status["items"] == _ARTICLES and not (status["pending"]["items"] or status["pending"]["lists"])


def measure(work: Path) -> Iterator[Result]:
    """The import goes to a running server, which can be asked how far it is."""
    progress("a backfill with the default model")
    catalogue = Catalogue(_ARTICLES)
    with TemporaryDirectory(dir=work) as folder, ThreadPoolExecutor() as pool:
        command = Command(Path(folder))
        command.configure("[embedding]")
        file = command.write(*(catalogue.event(n, _WORDS) | {"embedding": None} for n in range(_ARTICLES)))
        with command.serve() as server:
            server.idle()
            start, importing = time.perf_counter(), pool.submit(command.run, "import", file)

            def until(reached: Callable[[Any], bool]) -> str:
                wait_for(lambda: reached(server.status()) or time.sleep(0.1), "the backfill", 600)
                return duration(time.perf_counter() - start)

            listed, idle = until(_is_listed), until(lambda status: status["idle"])
            importing.result()
    yield Result(
        "A backfill with the default model, until all have a list", _ARTICLES, listed, f"idle at {idle}"
    )
