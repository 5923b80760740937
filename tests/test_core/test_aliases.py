"""An alias moves a history, with the same result in any order."""

import math
import random
import uuid
from collections import defaultdict, deque
from contextlib import closing
from itertools import pairwise

import pytest
from msgspec import msgpack
from pytest import approx

from recsys_core.readers import aliases
from recsys_core.readers.history import Action, as_sent
from recsys_core.readers.store import ReaderStore
from schemas.times import DAY
from streams.runtime.topology import READERS
from tests.support.command import anonymous
from tests.support.events import EARLIER, NOW, alias, did, erase, profile, publish, vote
from tests.support.site import Site
from tests.test_core.test_readers import counted

T, GUEST = EARLIER, anonymous(1)
ITEMS = [publish(id) for id in "abcdefgh"]


@pytest.fixture
def paper(site):
    site.open("tags.anonymous_votes = true").send(*ITEMS)
    return site


def read_by(site, reader):
    return "".join(action["item"] for action in site.service.reader(reader).actions)


def exported(site):
    return [event.root for event in site.service.export_events()]


def files_with(site, *ids):
    site.restart()
    files = [path for path in site.folder.rglob("*") if path.is_file()]
    return [path.name for path in files if any(id.encode() in path.read_bytes() for id in ids)]


def test_a_history_moves_and_later_events_follow(paper):
    paper.send(did(GUEST, "a", at=T + 1), profile(GUEST, interests="x"), did("ann", "b", at=T + 2))
    paper.send(alias("ann", GUEST, T + 3))
    paper.send(did(GUEST, "c", at=T + 4))
    ann, guest = paper.service.reader("ann"), paper.service.reader(GUEST)
    assert [(one["item"], one.get("was")) for one in ann.actions] == [("a", GUEST), ("b", None), ("c", GUEST)]
    assert ann.profile["interests"] == ("x",) and paper.status().readers == 1
    assert ann.aliases == guest.aliases == [{"at": "2025-06-15T12:20:03Z", "reader": "ann", "was": GUEST}]
    assert (guest.actions, guest.profile, guest.model_key) == ([], None, None)
    assert paper.feed(GUEST) == paper.feed("stranger") and not {*"abc"} & {*paper.feed("ann")}


def test_a_late_alias_divides_a_shared_computer(paper):
    paper.send(
        *(did(GUEST, item, at=T + 10 * n) for n, item in enumerate("abc")), alias("ben", GUEST, T + 15)
    )
    assert read_by(paper, "ben") == "abc"
    paper.send(alias("ann", GUEST, T + 5))
    assert (read_by(paper, "ann"), read_by(paper, "ben")) == ("ab", "c")


def test_of_two_aliases_in_one_request_the_first_gets_the_history(paper):
    paper.send(did(GUEST, "a", at=None), alias("zoe", GUEST, None), alias("ben", GUEST, None))
    paper.now += 1
    paper.send(did(GUEST, "b", at=None))
    assert (read_by(paper, "zoe"), read_by(paper, "ben")) == ("a", "b")


def test_erasing_the_old_id_leaves_the_accounts_own_events(paper):
    paper.send(did("ann", "a"), profile("ann", T, signals="own"), vote("ann", "a", "x", 1, T))
    paper.send(did(GUEST, "b"), profile(GUEST, T + 1, signals="moved"), vote(GUEST, "a", "x", -1, T + 1))
    paper.send(alias("ann", GUEST))
    before, ballots = paper.service.reader("ann"), paper.worker.statistics.store.ballots
    assert (before.profile["signals"], len(before.replaced)) == (("moved",), 2)
    assert (ballots["a", "x"].named, ballots["a", "x"].anonymous) == (-1, 0)
    paper.send(erase(GUEST))
    after = paper.service.reader("ann")
    assert (read_by(paper, "ann"), after.profile["signals"], after.aliases) == ("a", ("own",), [])
    assert ballots["a", "x"].named == 1 and after.model_key != before.model_key


@pytest.mark.parametrize("erases_the_account", [True, False])
def test_an_erase_leaves_no_id_on_the_disk(paper, erases_the_account):
    account, guest = uuid.uuid4().hex, uuid.uuid4().hex
    paper.send(did(guest, "a"), did(account, "b"), alias(account, guest), did(guest, "a", "bad"))
    paper.send(alias("undefined", guest))
    assert files_with(paper, guest) and len(paper.service.reader(guest).rejected) == 2
    paper.send(erase(account if erases_the_account else guest))
    assert paper.status().rejected == 0 and files_with(paper, guest) == []
    assert (files_with(paper, account) == []) == erases_the_account
    paper.send(did(guest, "a"), alias(account, guest))  # they arrive late
    assert read_by(paper, account) == ("" if erases_the_account else "b") and files_with(paper, guest) == []


@pytest.mark.parametrize(("closes", "last"), [(False, "r8"), (True, "r0")])
def test_a_chain_has_a_limit_and_a_cycle_an_end(paper, closes, last):
    ids = [f"r{n}" for n in ([1, 2, 3, 4, 5, 6, 7, 0, 1] if closes else range(10))]
    paper.send(did(ids[0], "a"), *(alias(reader, was) for was, reader in pairwise(ids)))
    assert {id for id in ids if read_by(paper, id)} == {last}
    paper.send(erase(ids[0], T + 100))
    assert paper.status().readers == 0


def test_an_alias_lasts_while_it_is_used(site):
    site.open("feedback.retention_days = 10").send(*ITEMS, profile(GUEST, NOW), alias("ann", GUEST, NOW))

    def after(days, reader):
        for _ in range(days):
            site.now += DAY
            site.send(did(reader, "a", at=None))
        return site.service.reader("ann")

    assert after(25, GUEST).aliases
    ann = after(25, "ann")
    assert ann.aliases == [] and "was" not in ann.profile and GUEST not in str(exported(site))
    assert list(ReaderStore(site.worker.database).earlier_ids.items()) == []


def test_logins_beyond_the_limit_move_nothing_to_another_account(paper, monkeypatch):
    monkeypatch.setattr(aliases, "MOST_LOGINS", 3)
    paper.send(did(GUEST, "a", at=T), *(alias("ann", GUEST, T + n) for n in range(1, 9)))
    assert paper.service.reader("ann").actions[0]["was"] == GUEST
    paper.send(*(alias(f"r{n}", GUEST, T + n) for n in range(10, 15)), did(GUEST, "b", at=T + 20))
    paper.send(did(GUEST, "a", at=T))
    assert [read_by(paper, id) for id in ("ann", "r12", "r14", GUEST)] == ["a", "", "b", ""]
    assert len(paper.service.reader(GUEST).aliases) == 3


def test_an_alias_from_a_fast_clock_cannot_outlast_an_erase(paper):
    paper.send(did(GUEST, "a"), early := alias("ann", GUEST, NOW + DAY))
    paper.now += 1
    paper.send(erase("ann", None))
    paper.now += 1
    paper.send(early, did(GUEST, "b", at=None))
    assert (read_by(paper, "ann"), read_by(paper, GUEST)) == ("", "b")


def test_older_stores_still_know_their_early_events():
    assert msgpack.encode(as_sent(Action(1.0, "a", "view"))) == msgpack.encode(
        [0, 1.0, "a", "view", *[None] * 4]
    )


@pytest.mark.parametrize(
    ("event", "reason"),
    [
        (alias("ann", "ann"), "was: must differ"),
        (alias(GUEST, "ann"), "reader: is anonymous"),
        (alias("ann", "null"), "was: "),
        ({"event": "alias", "reader": "ann"}, "was: "),
    ],
)
def test_a_bad_alias_is_rejected(paper, event, reason):
    assert paper.send(event).errors[0].reason.startswith(reason)


def plain_histories(events):
    """The manual's rules, applied to all events at once. It gives each event under its last id."""
    links = sorted((e["at"], e["was"], e["reader"]) for e in events if e["event"] == "alias")
    erased = defaultdict(lambda: -math.inf)
    for event in events:
        if event["event"] == "erase":
            erased[event["reader"]] = max(erased[event["reader"]], event["at"])
    for _, was, reader in links * len(links):
        erased[was] = max(erased[was], erased[reader])
    for event in events:
        path = [event["reader"]]
        if event["event"] in ("alias", "erase") or event["at"] <= erased[path[0]]:
            continue
        while own := [(at, to) for at, was, to in links if was == path[-1] and at > erased[was]]:
            _, to = max((login for login in own if login[0] < event["at"]), default=own[0])
            if to in path:
                path.append(min(path[path.index(to) :]))
                break
            path.append(to)
        yield event | {"reader": path[-1]}


def deliver_at_random(site, events, rng):
    """As several workers do: messages keep their order only from one partition to another."""
    site.take_in(*events)
    worker, lanes = site.worker, defaultdict(deque)
    queue = worker.log.queue(READERS)
    batch = queue.batch()
    batch.acknowledge(worker.readers.transaction)
    batch.release()
    for number, message in enumerate(batch.messages):
        lanes[f"event {number}", message.partition].append(message)
    while waiting := [lane for lane in lanes if lanes[lane]]:
        _, partition = rng.choice(waiting)
        chosen = rng.choices([lane for lane in waiting if lane[1] == partition], k=rng.choice([1, 3, 9]))
        outputs = worker.readers.process([lanes[lane].popleft() for lane in chosen if lanes[lane]])
        for message in outputs.pop(READERS):
            lanes[partition, message.partition].append(message)
        worker.log.append(outputs, worker.readers.transaction, sync=False)
        worker.readers.committed()
    site.send()


def outcome(site, ids):
    def bare(entry):
        return entry and {name: value for name, value in entry.items() if name != "was"}

    held = {
        one.reader: ([*map(bare, one.actions)], bare(one.profile), [*map(bare, one.votes)], one.observations)
        for one in map(site.service.reader, ids)
    }
    ballots = {key: one for key, one in site.worker.statistics.store.ballots.items() if one.named}
    return held, ballots, site.status().readers


@pytest.mark.parametrize("seed", range(30))
def test_any_order_and_repeats_give_the_plain_result(site, tmp_path, seed):
    rng, ids = random.Random(seed), ["r0", "r1", "r2", "r3", "r4"]
    times = iter(rng.sample(range(int(T), int(NOW) - 10), 100))
    events = [
        *(did(rng.choice(ids), rng.choice("abcdefgh"), at=next(times)) for _ in range(40)),
        *(profile(id, next(times), signals=id) for id in ids),
        *(vote(id, "a", "x", rng.choice([1, -1]), next(times)) for id in ids),
        *(alias(*rng.sample(ids, 2), next(times)) for _ in range(rng.randint(1, 7))),
        *(erase(rng.choice(ids), next(times)) for _ in range(rng.randrange(3))),
        did("last", "a", at=NOW),
    ]
    site.open().send(*ITEMS)
    deliver_at_random(site, [*events, *rng.sample(events, 20)], rng)
    with closing(Site(tmp_path / "plain").open()) as plain, closing(Site(tmp_path / "copy").open()) as copy:
        plain.send(*ITEMS, *plain_histories(events))
        copy.send(*exported(site))
        assert outcome(site, ids) == outcome(plain, ids) == outcome(copy, ids)
        assert exported(copy) == exported(site)
        for ours, theirs in zip(counted(site), counted(plain), strict=True):
            assert ours == approx(theirs, abs=1e-5)
