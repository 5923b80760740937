"""A stream of events that remembers what was acknowledged, and the check that all of it counts once."""

import random
import time
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import pytest

from tests.servers.processes import wait_for
from tests.support.events import NOW, context, did
from tests.support.random_events import random_event
from tests.support.redis_keys import values
from tests.support.site import Site

# Without keywords, lists do not depend on when the rarities were renewed, so another store can judge them.
SETTINGS = "top_k = 4\ntags.votes = 1\ntrain.every_minutes = 0\n" + context(
    labels=1, semantic=1, date=1, type=0.2
)


class Ledger:
    def __init__(self, seed, ids=60, settings=SETTINGS):
        self.rng, self.ids, self.settings = random.Random(seed), ids, settings
        self.acknowledged, self._times = [], count(NOW - 100_000, 0.125)

    def events(self, how_many):
        def one(at, rng=self.rng):
            if rng.random() < 0.5:
                return random_event(rng, self.ids, at)
            return did(
                f"r{rng.randrange(self.ids)}",
                f"n{rng.randrange(self.ids)}",
                rng.choice(["view", "finish"]),
                at,
            )

        return [one(next(self._times)) for _ in range(how_many)]

    def offer(self, server, events):
        """Return whether they were acknowledged. If not, some may have arrived all the same."""
        try:
            taken = server.post(*events).status_code == 202
        except httpx.TransportError:
            taken = False
        self.acknowledged += events * taken
        return taken

    def send(self, server, how_many):
        events = self.events(how_many)
        wait_for(lambda: self.offer(server, events), "the events to be taken")

    def check(self, servers, redis, prefix):
        """Every store is exact and has each event once, and Redis agrees with each."""
        settle(servers)
        with TemporaryDirectory() as folder:
            judge = Site(Path(folder))
            judge.now = time.time()
            judge.open(self.settings).send(*self.acknowledged)
            expected = {stored.id: stored.model_dump()["items"] for stored in judge.service.export("default")}
            counts, readers = dict(judge.trending(language="any", limit=1000)), judge.status().readers
            judge.close()
        assert expected and counts
        for server in servers:
            assert server.client.get("/verify").json()["faults"] == []
            lists = server.lists()
            assert lists == values(redis, f"{prefix}:similar:default:")
            assert lists == expected if self.settings == SETTINGS else lists.keys() == expected.keys()
            trending = server.client.get("/trending?language=any&limit=1000").json()["items"]
            assert {entry["id"]: entry["score"] for entry in trending} == pytest.approx(counts, abs=1e-5)
            assert server.status()["readers"] == readers
        for kind in ("tagged", "also-read"):
            assert values(redis, f"{prefix}:{kind}:default:").keys() == expected.keys()
        assert values(redis, f"{prefix}:item:default:").keys() <= expected.keys()  # some have expired


def settle(servers):
    """Until all are idle at once, with one lexicon and every part in one pair of hands."""

    def settled():
        statuses = [server.status() for server in servers]
        shares = [status["share"] for status in statuses if status["share"]]
        divided = sorted(part for share in shares for part in share["parts"]) == [*range(32)]
        agreed = (
            divided and all(share["parts"] for share in shares) and len({s["lexicon"] for s in shares}) == 1
        )
        return (all(status["idle"] for status in statuses) and (agreed or not shares)) or time.sleep(0.1)

    wait_for(lambda: settled() and settled(), "all workers to be idle", 180)
