"""A first import, `verify` and a restart, each in a process of its own and beside an earlier commit."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from benchmarks.catalogue import Catalogue
from benchmarks.timing import Result, duration, progress
from tests.servers.processes import wait_for
from tests.support.command import Command, clean_environment

_ROOT = Path(__file__).parents[1]
_MAIN = "from streams.cli.main import main; main()"
_HOUR = 3600


class _Site(Command):
    """It runs the code in a folder, with this interpreter."""

    def __init__(self, folder: Path, code: Path) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        super().__init__(folder)
        self.environment = {"PYTHONPATH": str(code)}

    def line(self, *arguments: object) -> list[str]:
        return [sys.executable, "-P", "-c", _MAIN, *super().line(*arguments)[1:]]

    def timed(self, *arguments: object) -> str:
        start, environment = time.perf_counter(), clean_environment(**self.environment)
        with (log := self.folder / "log").open("wb") as output:
            process = subprocess.Popen(self.line(*arguments), stdout=output, stderr=output, env=environment)
        used = _ended(process)
        taken = duration(time.perf_counter() - start)
        if process.returncode:
            ending = f"`{arguments[0]}` ended with status {process.returncode} after {taken}, {used}"
            raise SystemExit(f"{ending}:\n{log.read_text()[-3000:]}")
        return f"{taken}, {used}"

    def imported(self, events: Path) -> str:
        figures = self.timed("import", events)
        disk = sum(path.stat().st_size for path in self.data.rglob("*"))
        return f"{figures}, {disk / 1e6:,.0f} MB of disk"

    def restarted(self, kill: bool = False) -> str:
        """The server then takes an edit, so that its stop or its end leaves work for the next start."""
        server, start = self.serve(), time.perf_counter()
        server.start(_HOUR)
        try:
            server.similar("0")
            answered = duration(time.perf_counter() - start)
            server.post({"event": "edit", "id": "0", "text": f"Edited at {time.time()}"}).raise_for_status()
            wait_for(lambda: server.status()["idle"] or time.sleep(0.2), "the edit", _HOUR)
        except BaseException:
            server.kill()
            raise
        start = time.perf_counter()
        (server.process.kill if kill else server.process.terminate)()
        used = _ended(server.process)
        stop = "" if kill else f", stopped in {duration(time.perf_counter() - start)}"
        return f"{answered} until the first answer{stop}, {used}"


def _ended(process: "subprocess.Popen[Any]") -> str:
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    busy = duration(usage.ru_utime + usage.ru_stime)
    return f"{busy} of processor time, at most {peak / 1e6:,.0f} MB of memory"


def _checked_out(revision: str, folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    archive = subprocess.run(["git", "archive", revision], cwd=_ROOT, stdout=subprocess.PIPE, check=True)
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=folder, check=True)
    return folder


def write_events(catalogue: Catalogue, path: Path) -> Path:
    with path.open("w") as file:
        file.writelines(json.dumps(catalogue.event(number)) + "\n" for number in range(catalogue.size))
    return path


def _compile_kernels(folder: Path, code: Path) -> None:
    """Or the first run after a checkout would count that."""
    site = _Site(folder, code)
    site.imported(write_events(Catalogue(100), folder / "events.jsonl"))
    site.restarted()


def measure(catalogue: Catalogue, work: Path, beside: str | None, whole: bool) -> Iterator[Result]:
    """With `whole`, it goes on from the import to `verify` and the restarts."""
    size, codes = catalogue.size, [_ROOT, *([_checked_out(beside, work / "beside")] if beside else [])]
    progress(f"compiling the kernels, and writing {size:,} items")
    for code in codes:
        _compile_kernels(work / "compiling", code)
    events = write_events(catalogue, work / "events.jsonl")
    sites = [_Site(work / f"first-import-{number}", code) for number, code in enumerate(codes)]

    def stage(name: str, run: Callable[[_Site], str]) -> Result:
        progress(name)
        ours, *theirs = map(run, sites)
        return Result(name, size, ours, "".join(f"{beside}: {figures}" for figures in theirs))

    yield stage("A first `import`, vectors supplied", lambda site: site.imported(events))
    events.unlink()
    if whole:
        yield stage("`verify`", lambda site: site.timed("verify"))
        yield stage("A restart after a clean stop", lambda site: site.restarted(kill=True))
        yield stage("A restart after `kill -9`", _Site.restarted)
