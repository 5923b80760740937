"""Starts `seealso` as a fork of a process that has its modules and kernels loaded, which saves seconds.

A fork is a process like any other: it has its own environment, locks and exit status, and can be killed.
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from multiprocessing import current_process, get_context
from multiprocessing.connection import wait
from pathlib import Path

SEEALSO = str(Path(sys.executable).with_name("seealso"))
_READ_WHILE_RUNNING = ("SEEALSO_", "COLUMNS", "LINES", "PYTEST_")
_FORKS = get_context("forkserver")
_FORKS.set_forkserver_preload(["tests.servers.preloaded"])
_POLLING = threading.Lock()  # an exit status can be read only once, and a start reads those of all others


def _read_at_start(environment):
    return {name: value for name, value in environment.items() if not name.startswith(_READ_WHILE_RUNNING)}


class Starter:
    """Benchmarks, and tests with the fixture `fresh_processes`, start each process from nothing."""

    forks = False

    def start(self, line, stdout, stderr, stdin=os.devnull, env=None, cwd=None):
        """The streams are paths."""
        env = dict(os.environ) if env is None else env
        if self.forks and line[0] == SEEALSO and _read_at_start(env) == _read_at_start(os.environ):
            return _Fork(list(map(str, line)), (stdin, stdout, stderr), env, cwd or Path.cwd())
        with Path(stdin).open("rb") as given, stdout.open("ab") as out, stderr.open("ab") as err:
            return subprocess.Popen(line, stdin=given, stdout=out, stderr=err, env=env, cwd=cwd)


STARTER = Starter()


class _Fork:
    """What the tests use of `subprocess.Popen`."""

    def __init__(self, line, *surroundings):
        self.args = line
        self._process = _FORKS.Process(target=_run, args=(line, *surroundings), daemon=True)
        with _POLLING:
            self._process.start()
        self.pid = self._process.pid

    def poll(self):
        with _POLLING:
            return self._process.exitcode

    returncode = property(poll)

    def wait(self, timeout=None):
        if not wait([self._process.sentinel], timeout):
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _run(line, streams, environment, folder):
    from streams.cli.main import main

    current_process().daemon = False  # so that an import may start its second process
    for number, path in enumerate(streams):
        os.dup2(
            opened := os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT if number else 0, 0o600), number
        )
        os.close(opened)
    sys.stdin, sys.argv = os.fdopen(0, encoding="utf-8", closefd=False), line
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    main()
