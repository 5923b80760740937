"""Runs a command beside a fresh broker and Redis, whose addresses it finds in $KAFKA and $REDIS."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.servers.processes import KafkaBroker, RedisServer

with TemporaryDirectory() as folder, KafkaBroker(Path(folder)) as kafka, RedisServer(Path(folder)) as redis:
    status = subprocess.call(sys.argv[1:], env={**os.environ, "KAFKA": kafka.address, "REDIS": redis.url})
sys.exit(status)
