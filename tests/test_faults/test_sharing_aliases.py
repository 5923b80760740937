"""A history moves between workers, and its alias survives the start and the end of sharing."""

import time

from recsys_core.catalogue.partitions import partition_of_reader
from recsys_core.readers.history import hash_of
from tests.support.command import anonymous, workers
from tests.support.events import alias, did, erase, tagged
from tests.support.ledger import SETTINGS, settle
from tests.support.redis_keys import listed
from tests.support.topics import everything_in

PAIRS = [(f"account-{n:02}", anonymous(n)) for n in range(16)]


def read_by(server, reader):
    return "".join(
        one["item"] for one in server.client.get("/reader", params={"id": reader}).json()["actions"]
    )


def test_aliases_hold_across_workers_and_handovers(tmp_path, kafka, redis):
    (command, _), (first, second) = workers(tmp_path, 2, SETTINGS, kafka, redis)
    start, accounts = time.time() - 100, [account for account, _ in PAIRS]
    command.load(
        *tagged(*"abcd"),
        *(did(guest, "a", at=start) for _, guest in PAIRS),
        *(alias(account, guest, start + 1) for account, guest in PAIRS[:8]),
    )
    with first, second:
        settle([first, second])
        own = first.status()["share"]["parts"]
        assert any(len({partition_of_reader(hash_of(id)) in own for id in pair}) == 2 for pair in PAIRS[8:])
        assert len(listed(redis, command.prefix, kind="feed")) == 16
        second.post(*(alias(account, guest, start + 1) for account, guest in PAIRS[8:]))
        first.post(*(did(guest, "b", at=start + 2) for _, guest in PAIRS))
        settle([first, second])
        assert {read_by(server, id) for id in accounts for server in (first, second)} == {"ab"}
        assert sorted(listed(redis, command.prefix, kind="feed")) == accounts
        assert first.status()["readers"] == 16 and first.feed(PAIRS[0][1]) == first.feed("stranger")

        first.post(*(erase(id, start + 3) for id in [*accounts[::4], *(guest for _, guest in PAIRS[1::4])]))
        second.post(*(did(guest, "c", at=start + 2.5) for _, guest in PAIRS))
        settle([first, second])
        assert [read_by(second, id) for id in accounts] == ["", "", "abc", "abc"] * 4
        assert second.status()["readers"] == len(listed(redis, command.prefix, kind="feed")) == 8
    latest = {one.key(): one.value() for one in everything_in(kafka, f"{command.prefix}.readers-changelog")}
    kept = b"".join(filter(None, latest.values()))
    assert [any(id.encode() in kept for id in pair) for pair in PAIRS] == [False, False, True, True] * 4

    with command.serve("--kafka", kafka.address) as alone:
        alone.send(erase(accounts[2], start + 5), *(did(guest, "d", at=start + 4) for _, guest in PAIRS[:4]))
        assert [read_by(alone, id) for id in accounts[:4]] == ["", "", "", "abcd"]
        assert [read_by(alone, guest) for _, guest in PAIRS[:4]] == ["d", "d", "", ""]
