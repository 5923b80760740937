"""One Kafka for all of pytest-xdist's workers. The first that needs it starts it."""

import fcntl
from contextlib import ExitStack, contextmanager

from filelock import FileLock

from tests.servers.processes import Kafka, KafkaBroker


@contextmanager
def shared_broker(common, own):
    """`common` is the folder that all workers know, and `own` an empty one."""
    address = common / "kafka.address"
    with ExitStack() as running, (common / "kafka.users").open("w") as users:
        with FileLock(common / "kafka.start"):
            fcntl.flock(users, fcntl.LOCK_SH)
            if starts := not address.exists():
                address.write_text(running.enter_context(KafkaBroker(own)).address)
        yield Kafka(address.read_text())
        if starts:
            fcntl.flock(users, fcntl.LOCK_EX)  # waits for the other users
            address.unlink()
