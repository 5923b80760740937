"""Observations, counters, and forgetting."""

import random
import uuid

import numpy as np
import pytest
from pytest import approx

from recsys_core.catalogue.incoming import Envelope, Logged
from recsys_core.counters import cooccurrence
from recsys_core.counters.tallies import HALF_LIVES
from recsys_core.readers import history
from schemas.times import DAY
from streams.runtime.topology import FEEDBACK
from tests.support.events import EARLIER, NOW, as_bytes, did, erase, profile, publish, unpublish
from tests.support.site import Site

T = EARLIER + 100


@pytest.fixture
def shelf(site):
    site.open().send(*(publish(id, title=f"Story {id}") for id in "abcde"))
    return site


def observed(site, reader="r"):
    return [(o["item"], o["outcome"], o["weight"]) for o in site.service.reader(reader).observations]


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([("seen", 0), ("view", 1), ("finish", 2), ("click", 3)], [(1, 2)]),
        ([("finish", 0), ("dismiss", 1), ("like", 2)], [(0, 5)]),
        ([("dismiss", 0), ("rate", 1, {"value": 5}), ("rate", 2, {"value": 2})], [(0.25, 5)]),
        ([("view", 0), ("view", 1800), ("view", 3600)], [(0.5, 0.25)]),
        ([("view", 0), ("view", 1801)], [(0.5, 0.25)] * 2),
        ([("view", 0, {"session": "s"}), ("view", 5000, {"session": "s"})], [(0.5, 0.25)]),
        ([("view", 0, {"session": 1}), ("view", 1, {"session": 2})], [(0.5, 0.25)] * 2),
    ],
)
def test_a_visit_makes_one_observation(shelf, events, expected):
    for action, seconds, *more in events:
        shelf.send(did("r", "a", action, T + seconds, **dict(*more)))
    assert observed(shelf) == [("a", *numbers) for numbers in expected]


def test_a_show_counts_once_thirty_minutes_have_passed(shelf):
    shelf.send(did("r", "a", "seen", T), did("other", "b", at=T + 1799))
    assert observed(shelf) == []
    shelf.send(did("other", "b", at=T + 1800))
    assert observed(shelf) == [("a", 0, 0.1)]


def test_a_late_event_joins_two_visits(shelf):
    shelf.send(did("r", "a", at=T), did("r", "a", at=T + 3000))
    assert len(observed(shelf)) == 2
    shelf.send(did("r", "b", "seen", at=T + 1500))
    assert shelf.trending() == [("a", approx(0.5 ** (3000 / 14400) / 3, abs=1e-6))]


def crowd(item, readers, at):
    return [did(f"{item}{n}", item, at=at) for n in range(readers)]


def test_trending_halves_in_the_half_life_of_the_feedbacks_own_time(shelf):
    shelf.send(*crowd("a", 16, T - DAY / 2) * 2, *crowd("b", 3, T * 1000), did("s", "c", "rate", value=2))
    shelf.now += 900 * DAY
    assert shelf.trending() == [("b", 3), ("a", 2)]
    assert shelf.trending(half_life_hours=12) == [("a", 8), ("b", 3)]
    assert shelf.open("trending.half_life_hours = 6").trending() == [("a", approx(4)), ("b", 3)]
    with pytest.raises(ValueError, match=r"greater than or equal to 0\.25"):
        shelf.trending(half_life_hours=0)


@pytest.mark.parametrize("hours", [0.4, 2, 7, 40, 300, 900])
def test_a_half_life_between_two_that_are_counted_is_close_under_steady_reading(shelf, hours):
    ages = [hours * 3600 * n / 40 for n in range(300)]
    shelf.send(*(did(n, "a", at=T - age) for n, age in enumerate(ages)))
    exact = sum(0.5 ** (age / 3600 / hours) for age in ages)
    assert exact <= shelf.trending(half_life_hours=hours)[0][1] < 1.27 * exact


def test_one_reader_makes_no_trend_however_often_they_come(shelf):
    shelf.send(*(did("keen", "a", session=n) for n in range(40)), *crowd("b", 3, T - 4 * 3600))
    assert shelf.trending() == [("b", 1.5), ("a", approx(1 / 3, abs=1e-6))]


def test_a_few_readers_of_an_obscure_item_do_not_outweigh_many(site):
    rng, ids = random.Random(4), [f"story{n}" for n in range(40)]
    site.open().send(*map(publish, [*ids, "advert"]))
    site.send(
        *(did(n, id, at=T - n * 99 - step) for n in range(700) for step, id in enumerate(rng.sample(ids, 3)))
    )
    site.send(
        *(
            did(f"made up {n}", id, at=T + step)
            for n in range(5)
            for step, id in enumerate(["story0", "advert"])
        )
    )
    assert "advert" in site.similar("story0", by="readers", limit=50)[1:]


def test_feedback_waits_for_its_item_and_outlives_a_takedown(shelf):
    shelf.send(did("r", "z"))
    assert shelf.trending() == []
    for event, expected in [(publish("z"), ["z"]), (unpublish("z"), []), (publish("z", NOW), ["z"])]:
        shelf.send(event)
        assert [id for id, _ in shelf.trending()] == expected


def test_read_together_is_corrected_for_popularity(shelf):
    shelf.send(*(did(n, "b") for n in range(80)), *(did(n, item) for n in range(5) for item in "ad"))
    assert shelf.similar("a", by="readers") == ["d", "b"]
    assert shelf.similar("a", by="readers", exclude=["d"]) == ["b"]


def test_the_table_of_actions_can_be_changed_and_old_events_are_counted_anew(shelf):
    assert (
        "action: must be one of seen, view"
        in shelf.send(did("r", "a"), did("r", "b", "print")).errors[0].reason
    )
    shelf.open("[feedback.actions]\nview = { outcome = 0.25 }\nprint = { outcome = 1 }").send(
        did("r", "b", "print")
    )
    assert sorted(observed(shelf)) == [("a", 0.25, 0.25), ("b", 1, 1)]
    assert [id for id, _ in shelf.trending()] == ["b"]


def counted(site):
    ids = sorted(site.catalogue.index.rows)
    rows = np.array([site.catalogue.index.rows[id] for id in ids])
    together = {(id, other): score for id in ids for other, score in site.scores(id, by="readers", limit=99)}
    audience = site.worker.view().audience
    return np.vstack(
        [np.exp2(audience.log_counts(rows, np.arange(len(HALF_LIVES)))), audience.totals[:, rows]]
    ), together


@pytest.mark.parametrize("seed", range(15))
def test_counters_are_the_same_in_any_order_and_an_erase_leaves_no_trace(site, tmp_path, seed):
    rng, items = random.Random(seed), [publish(n) for n in range(20)]
    actions = ["seen", "view", "view", "like", "finish", "rate", "dismiss"]
    events = [
        did(
            f"r{rng.randrange(5)}",
            rng.randrange(20),
            rng.choice(actions),
            T - n * rng.choice([7, 900]) - rng.random(),
            value=rng.randint(1, 5),
            session=rng.choice([None, None, "x"]),
        )
        for n in range(200)
    ]
    cut = T - rng.choice([0, 2000])
    disordered = [*events, *rng.sample(events, 40), erase("r0", cut), did("last", 0)]
    rng.shuffle(disordered)
    site.open().send(*items)
    for start in range(0, len(disordered), 7):
        site.send(*disordered[start : start + 7])
        if rng.random() < 0.1:
            site.restart()
    (tmp_path / "plain").mkdir()
    plain = Site(tmp_path / "plain").open()
    plain.send(
        *items, *(event for event in events if event["reader"] != "r0" or event["at"] > cut), did("last", 0)
    )
    (ours, our_pairs), (theirs, their_pairs) = counted(site), counted(plain)
    assert ours == approx(theirs, abs=1e-7) and our_pairs == approx(their_pairs, abs=1e-5) and our_pairs
    assert site.status().readers == plain.status().readers
    plain.close()


def test_an_erase_holds_against_late_events_and_lets_the_reader_come_back(shelf):
    shelf.send(
        did("r", "a", at="2999-01-01"),
        profile("r", interests="x"),
        {"event": "tag", "reader": "r", "item": "a", "label": "X"},
    )
    dossier = shelf.service.reader("r")
    assert (dossier.profile["interests"], dossier.votes[0]["vote"], len(dossier.actions)) == (("x",), 1, 1)
    shelf.now += 1
    shelf.send({"event": "erase", "reader": "r"}, did("r", "b"))
    assert (shelf.status().readers, shelf.trending(), shelf.feed("r")) == (0, [], shelf.feed("stranger"))
    shelf.now += 1
    shelf.send(did("r", "c", at=None))
    assert observed(shelf) == [("c", 0.5, 0.25)] and shelf.service.reader("r").model_key != dossier.model_key


def test_an_erased_readers_id_is_in_no_file(shelf):
    reader = uuid.uuid4().hex

    def files_that_hold_it():
        return [
            path.name
            for path in shelf.folder.rglob("*")
            if path.is_file() and reader.encode() in path.read_bytes()
        ]

    shelf.send(
        did(reader, "a"), did(reader, "a", "bad"), f'{{"reader": "{reader}", cut', did("other", "a", "bad")
    )
    shelf.restart()
    assert files_that_hold_it() and len(shelf.service.reader(reader).rejected) == 2
    shelf.send(erase(reader))
    assert [reject.origin for reject in shelf.service.rejected(None)] == ["test:4"]
    assert shelf.status().rejected == 1
    shelf.restart()
    assert files_that_hold_it() == []


def test_a_timestamp_from_the_future_expires_nobody(shelf):
    shelf.send(did("r", "a"))
    record = Logged(Envelope(as_bytes(did("wild", "a", at=None)), "kafka"), NOW + 900 * DAY, 0, 0)
    shelf.worker.log.append({FEEDBACK: [record]})
    shelf.send()
    assert shelf.status().readers == 2


def test_erasing_a_new_read_leaves_a_much_older_one(shelf):
    shelf.send(did("old", "a", at=T - 40 * DAY))
    shelf.send(did("new", "a"))
    shelf.send(erase("new"))
    assert shelf.trending() == [("a", 0)]


def test_what_is_past_the_retention_goes(site):
    site.open("[feedback]\nretention_days = 10").send(*(publish(id) for id in "ab"))
    site.send(
        did("gone", "a", at=T - 12 * DAY),
        profile("stays", T - 12 * DAY, signals="x"),
        did("stays", "a", at=T - 12 * DAY),
    )
    site.send(did("stays", "b", at=T - 5 * DAY))
    assert site.status().readers == 2
    site.send(did("new", "b", at=T))
    assert (site.status().readers, [id for id, _ in site.trending()]) == (2, ["b"])
    assert site.service.reader("stays").profile and len(site.service.reader("stays").actions) == 1


def test_histories_and_partners_are_bounded_and_shows_push_out_no_reads(shelf, monkeypatch):
    monkeypatch.setattr(history, "MOST_SHOWS", 10)
    monkeypatch.setattr(cooccurrence, "MOST_KEPT", 5)
    shelf.send(
        *(did("r", n, at=T + n) for n in range(20)), *(did("r", n, "seen", T + 50 + n) for n in range(50))
    )
    actions = [action["action"] for action in shelf.service.reader("r").actions]
    assert (actions.count("view"), actions.count("seen")) == (20, 9)
    assert max(len(held.weights) for _, held in shelf.worker.statistics.store.cooccurrences.items()) == 5
