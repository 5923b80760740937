"""Installs what the tests need, Kafka and Redis included, and runs them. Arguments go to pytest."""

import os
import sys

from environment import ROOT, install, run, start

# Many tests wait for a server, so workers outnumber cores.
WORKERS = min((os.cpu_count() or 1) + 2, 8)
LINT = [("ruff", "check", "."), ("ruff", "format", "--check", "."), ("lint-imports",), ("mypy",)]

arguments = sys.argv[1:]
names_tests = any(argument and (ROOT / argument.partition("::")[0]).exists() for argument in arguments)

install("[test]")
compiling = start("python", "-m", "tests.servers.kernels")
try:
    for check in [] if names_tests else LINT:
        run(*check)
    run("python", "-m", "tests.servers.install")
    compiling.wait()
finally:
    compiling.kill()
run("pytest", f"--numprocesses={WORKERS}", "--dist=worksteal", *arguments)
