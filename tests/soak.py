"""Three workers under load and random faults: `python -m tests.soak [FAULTS [SEED]]`."""

import shutil
import signal
import sys
import threading
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from tests.servers.processes import KafkaBroker, RedisServer
from tests.support.command import workers
from tests.support.ledger import SETTINGS, Ledger

CHECK_EVERY = 40  # faults


def faults(rng, commands, servers, kafka, redis):
    def restart(server, end=None, meanwhile=lambda: None):
        (end or server.kill)()
        meanwhile()
        time.sleep(rng.choice([0, 0, 1, 8]))  # after 6 s the others take its partitions
        server.start()

    def stop(server):
        server.process.terminate()
        assert server.process.wait(90) == 0

    def freeze(server):
        server.process.send_signal(signal.SIGSTOP)
        time.sleep(rng.choice([1, 3, 9]))
        server.process.send_signal(signal.SIGCONT)

    return {
        "worker killed": lambda n: restart(servers[n]),
        "worker stopped": lambda n: restart(servers[n], lambda: stop(servers[n])),
        "worker frozen": lambda n: freeze(servers[n]),
        "data folder lost": lambda n: restart(servers[n], meanwhile=lambda: shutil.rmtree(commands[n].data)),
        "broker killed": lambda _: restart(kafka),
        "Redis saved": lambda _: redis.client.save(),
        "Redis back at its last save": lambda _: restart(redis),
        "Redis emptied": lambda _: redis.client.flushall(),
    }


def soak(folder, how_many, seed):
    rng, ledger, done = Random(seed), Ledger(seed, ids=300), threading.Event()
    counts, refusals, sending = Counter(), Counter(), threading.Lock()
    with ExitStack() as running:
        kafka, redis = running.enter_context(KafkaBroker(folder)), running.enter_context(RedisServer(folder))
        commands, servers = workers(folder, 3, SETTINGS, kafka, redis)
        for server in servers:
            running.enter_context(server)

        def load():
            while not done.wait(0.25):
                with sending:
                    events = ledger.events(20)
                    while not ledger.offer(ledger.rng.choice(servers), events):
                        refusals["requests sent again"] += 1
                        time.sleep(0.05)

        sender = threading.Thread(target=load, daemon=True)
        sender.start()
        choices = faults(rng, commands, servers, kafka, redis)
        for number in range(1, how_many + 1):
            counts[name := rng.choice(sorted(choices))] += 1
            choices[name](rng.randrange(len(servers)))
            print(f"{number} {name}", file=sys.stderr, flush=True)
            time.sleep(rng.uniform(0.5, 3))
            for server in servers:
                assert server.process.poll() is None, f"after {name}: {server.log.read_text()[-3000:]}"
            if number % CHECK_EVERY == 0 or number == how_many:
                with sending:
                    ledger.check(servers, redis, commands[0].prefix)
        done.set()
        sender.join()
        for name, count in [
            ("events acknowledged", len(ledger.acknowledged)),
            *refusals.items(),
            *sorted(counts.items()),
        ]:
            print(f"{count:>8,} {name}")
        print("Every worker answers as one that was never disturbed, and Redis agrees with each.")


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        soak(
            Path(temporary),
            int(sys.argv[1]) if sys.argv[1:] else 200,
            int(sys.argv[2]) if sys.argv[2:] else 0,
        )
