"""Installs what the tests need, Kafka and Redis included, and runs them. Arguments go to pytest."""

import os
import sys

from environment import install, run

# The tests mostly wait, so workers outnumber cores. Each starts a Kafka of its own, hence the upper limit.
WORKERS = min(max(3, (os.cpu_count() or 1) + 1), 8)

install("[test]")
run("python", "-m", "tests.servers.install")
run("pytest", f"--numprocesses={WORKERS}", "--dist=worksteal", *sys.argv[1:])
