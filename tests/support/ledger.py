"""A stream of events that remembers what was acknowledged, and the check that all of it counts once."""

import random
import time
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from schemas.queries import FeedQuery, FeedsExport, SimilarQuery, TrendingQuery
from tests.servers.processes import wait_for
from tests.support.events import NOW, context, did, erase, profile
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
            reader, item, kind = f"r{rng.randrange(self.ids)}", f"n{rng.randrange(self.ids)}", rng.random()
            if kind < 0.5:
                return random_event(rng, self.ids, at)
            if kind < 0.51:
                return erase(reader, at - 0.01)
            if kind < 0.52:
                return profile(reader, at, interests=f"label {rng.randrange(5)}")
            return did(
                reader, item, rng.choice(["view", "view", "finish", "seen", "click"]), at, via="similar"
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
        """Every server answers as one that was never disturbed, and Redis agrees with each."""
        settle(servers)
        with TemporaryDirectory() as folder:
            judge = Site(Path(folder))
            judge.now = time.time()
            judge.open(self.settings).send(*self.acknowledged)
            expected = {stored.id: stored.model_dump()["items"] for stored in judge.service.export("default")}
            assert expected and judge.trending(language="any")
            for server in servers:
                assert server.client.get("/verify").json()["faults"] == []
                lists = server.lists()
                assert lists == values(redis, f"{prefix}:similar:default:")
                assert lists == expected if self.settings == SETTINGS else lists.keys() == expected.keys()
                self._check_readers(server, judge, list(expected))
            active = {feed.reader for feed in judge.service.export_feeds(FeedsExport())}
            judge.close()
        assert values(redis, f"{prefix}:feed:default:").keys() == active
        for kind in ("feed", "also-read", "blend", "trending"):
            for entries in values(redis, f"{prefix}:{kind}:default:").values():
                assert {entry["id"] for entry in entries} <= expected.keys()
        for kind in ("tagged", "also-read", "blend"):
            assert values(redis, f"{prefix}:{kind}:default:").keys() == expected.keys()
        assert values(redis, f"{prefix}:item:default:").keys() <= expected.keys()  # some have expired

    def _check_readers(self, server, judge, ids):
        def same(path, query, ask):
            theirs = (
                server.client.get(path, params=query.model_dump(exclude_none=True)).raise_for_status().json()
            )
            scores = [
                {entry["id"]: entry["score"] for entry in page["items"]}
                for page in (theirs, ask(query).model_dump())
            ]
            apart = {
                id
                for id in {*scores[0], *scores[1]}
                if abs(scores[0].get(id, 0) - scores[1].get(id, 0)) > 1e-4
            }
            assert not apart, (path, query, {id: [one.get(id) for one in scores] for id in apart})
            assert scores[0].keys() == scores[1].keys() or path == "/similar"  # where a trace may round to 0

        everything, readers = (
            {"language": "any", "limit": 1000},
            [f"r{n}" for n in range(0, self.ids, 1 + self.ids // 40)],
        )
        assert server.status()["readers"] == judge.status().readers
        same("/trending", TrendingQuery(**everything), judge.service.trending)
        for id in ids[:: 1 + len(ids) // 40]:
            same("/similar", SimilarQuery(id=id, by="readers", **everything), judge.service.similar)
        for reader in readers:
            held = server.client.get("/reader", params={"id": reader}).json()
            assert held["actions"] == judge.service.reader(reader).actions
            if self.settings == SETTINGS:
                same("/feed", FeedQuery(reader=reader, **everything), judge.service.feed)
        for name in ("flow", "views", "clicks") if self.settings == SETTINGS else ("flow", "views"):
            assert server.client.get(f"/report/{name}").json() == judge.report(name).model_dump(mode="json")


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
