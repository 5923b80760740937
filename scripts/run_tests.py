"""Installs what the tests need, Kafka and Redis included, and runs them. Arguments go to pytest."""

import sys

from environment import install, run

install("[test]")
run("python", "-m", "tests.servers.install")
run("pytest", *sys.argv[1:])
