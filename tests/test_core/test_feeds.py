"""Feeds before any training."""

import random
from collections import Counter

import numpy as np
import pytest

from recsys_core.counters import panel
from recsys_core.feeds import ranking
from recsys_core.readers import changes
from recsys_core.readers.changes import panel_key
from recsys_core.readers.history import hash_of
from recsys_core.readers.messages import recount_all
from recsys_core.readers.store import ReaderStore
from schemas.queries import FeedQuery, FeedsExport, SimilarQuery
from schemas.times import DAY, HOUR
from streams.runtime.topology import READERS
from tests.support.events import EARLIER, NOW, did, erase, profile, publish, unpublish
from tests.support.site import Site

OLD = EARLIER - 60 * DAY


@pytest.fixture
def shelf(site):
    site.open("[contexts.paid]\nincludes = ['default']").send(
        *(publish(id, EARLIER - n) for n, id in enumerate("edcba"))
    )
    return site


def reasons(site, reader):
    return {
        entry.id: (entry.why.kind, entry.why.item)
        for entry in site.service.feed(FeedQuery(reader=reader)).items
    }


def test_an_empty_site_has_empty_feeds(site):
    site.open().send(did("r", "a"))
    assert site.feed("r") == site.trending() == []


def test_a_stranger_gets_what_is_trending_and_then_what_is_new(shelf):
    assert shelf.feed("stranger") == [*"edcba"]
    shelf.send(did(1, "a"), did(2, "a"), did(1, "c"))
    assert shelf.feed("stranger") == [*"acedb"]
    assert [kind for kind, _ in reasons(shelf, "stranger").values()] == ["trending"] * 2 + ["new"] * 3


def test_a_feed_leaves_out_what_was_acted_on_hidden_or_is_in_another_context(shelf):
    shelf.send(publish("premium", context="paid"), unpublish("d"))
    shelf.send(did("r", "a"), did("r", "b", "dismiss"), did("r", "c", "seen"), did("other", "premium"))
    assert sorted(shelf.feed("r")) == ["c", "e"]
    assert sorted(shelf.feed("r", context="paid")) == ["c", "e", "premium"]


def test_a_profile_alone_puts_its_interests_before_what_is_trending(shelf):
    shelf.send(
        publish("old", 1, labels="Tides"),
        publish("older", 0, categories="Sea"),
        *(did(n, "a") for n in range(9)),
    )
    shelf.send(profile("r", interests=["TIDES", "sea"]))
    assert shelf.feed("r")[:3] == ["old", "older", "a"] and reasons(shelf, "r")["old"] == ("interest", None)
    shelf.send(profile("r", EARLIER + 1), profile("r", EARLIER - 1, interests="sea"))
    assert shelf.feed("r") == shelf.feed("stranger")


def test_a_feed_keeps_to_the_languages_read_or_named(shelf):
    shelf.send(*(publish(f"{language}{n}", language=language) for language in ("fr", "pt") for n in (1, 2)))
    shelf.send(did("r", "fr1"), profile("named", languages="pt-BR"))
    assert (shelf.feed("r"), shelf.feed("named"), shelf.feed("stranger")) == (
        ["fr2"],
        ["pt1", "pt2"],
        [*"edcba"],
    )
    assert (
        sorted(shelf.feed("r", language="pt")) == ["pt1", "pt2"] and len(shelf.feed("r", language="any")) == 8
    )


def test_a_language_stays_when_the_item_read_in_it_goes(shelf):
    shelf.send(*(publish(id, language="fr") for id in ("un", "deux")))
    shelf.send(did("r", "un"))
    shelf.send(unpublish("un"))
    assert shelf.feed("r") == ["deux"]


def test_a_read_brings_what_is_like_it_and_what_is_read_with_it(site):
    titles = {
        "tide": "Spring tides flood the quay",
        "like": "Tides close the quay",
        "with": "Recipes",
        "x": "Chess",
    }
    site.open().send(*(publish(id, title=title) for id, title in titles.items()), publish("y", title="Opera"))
    site.send(did("r", "tide"))
    assert site.feed("r")[0] == "like"
    site.send(did("other", "tide"), did("other", "with"))
    assert reasons(site, "r")["like"] == ("similar", "tide") and reasons(site, "r")["with"] == (
        "read_together",
        "tide",
    )
    assert site.service.reader("r").interests["language"] == {"en": 1}


def test_pages_reach_every_item_once_with_falling_scores(site):
    site.open().send(*(publish(n, EARLIER - n) for n in range(400)), did("r", 0))
    pages = [
        site.service.feed(FeedQuery(reader="r", limit=70, offset=offset)).items
        for offset in range(0, 420, 70)
    ]
    entries = [entry for page in pages for entry in page]
    assert sorted(int(entry.id) for entry in entries) == list(range(1, 400))
    assert [entry.score for entry in entries] == sorted((entry.score for entry in entries), reverse=True)


def reading(reader, ids, start=EARLIER - 30 * DAY, action="view"):
    return [did(reader, id, action, start + 60 * step) for step, id in enumerate(ids)]


@pytest.mark.parametrize("field", ["title", "categories", "labels"])
def test_a_feed_follows_its_reader_and_not_a_strangers_few_views(site, field):
    subjects = {
        "sea": "tides quay lighthouse",
        "sky": "planet eclipse",
        "food": "soup recipe",
        "art": "opera",
    }
    site.open().send(
        *(
            publish(f"{name}{n}", EARLIER - (3 + n) * DAY, **{field: words})
            for name, words in subjects.items()
            for n in range(7)
        ),
        publish("latest", EARLIER),
    )
    site.send(*reading("r", ["sea0", "sea1", "sea2"], EARLIER, "finish"))
    site.send(
        *reading("stranger", [f"{name}{n}" for name in ("sky", "food", "art") for n in (0, 1)], EARLIER + 500)
    )
    assert {"sea3", "sea4", "sea5", "sea6"} < set(site.feed("r")[:5])


def test_similar_readers_count_over_whole_histories(site):
    site.open().send(*(publish(n, OLD) for n in range(100)))
    site.send(*reading("r", [*range(3), *range(60, 80)]), *reading("alike", [*range(3), *range(20, 40), 99]))
    site.send(*(event for n in range(5) for event in reading(n, [90, 91])))
    assert site.similar("2", by="readers", limit=99).count("99") == 0  # too far apart to be paired
    assert {*site.feed("r", limit=21)} == {*map(str, range(20, 40)), "99"}
    assert site.service.feed(FeedQuery(reader="r", limit=21)).items[-1].why.item in {"0", "1", "2"}


def test_what_is_read_after_an_item_comes_before_what_is_read_before_it(site):
    site.open().send(*(publish(f"{story} {part}", OLD) for story in range(5) for part in range(3)))
    for story in range(5):
        site.send(
            *(
                event
                for n in range(4)
                for event in reading(f"{story} {n}", [f"{story} {part}" for part in range(3)])
            )
        )
    site.send(*(did(story, f"{story} 1") for story in range(5)))
    assert [site.feed(str(story))[0] for story in range(5)] == [f"{story} 2" for story in range(5)]


@pytest.fixture
def archive(site):
    """For the reader `r`, the items rank by their number."""
    site.open().send(*(publish(n, OLD) for n in range(30)))
    site.send(*(did(f"{n} {fan}", n) for n in range(29) for fan in range(40 - n)), did("r", 29, at=OLD))
    assert site.feed("r") == [*map(str, range(10))]
    return site


def test_an_item_that_a_reader_keeps_ignoring_sinks_for_them(archive):
    archive.send(did("r", 0, "seen"), did("s", 29, at=OLD))
    assert archive.feed("r")[0] == "0"  # they may yet open it
    archive.send(*(did("r", 0, "seen", EARLIER - n * DAY) for n in (1, 2, 3)))
    assert "0" not in archive.feed("r") and archive.feed("s")[0] == "0"


def test_an_item_that_is_shown_to_many_and_opened_by_none_sinks_for_all(site):
    site.open().send(*(publish(n, EARLIER - n * HOUR) for n in range(15)), did("r", 14))
    assert site.feed("r")[0] == "0"
    site.send(*(did(n, 0, "seen") for n in range(400)))
    assert "0" not in site.feed("r")


def test_new_items_get_a_place_that_another_store_gives_them_too(archive, tmp_path):
    readers, new = [f"reader{n}" for n in range(40)], [publish(f"new{n}", EARLIER - DAY) for n in range(3)]
    archive.send(*new, *(did(reader, 29, at=OLD) for reader in readers))
    lists = [archive.feed(reader) for reader in readers]
    places = [[place for place, id in enumerate(ids) if id.startswith("new")] for ids in lists]
    assert all(len(own) == 1 for own in places) and {own[0] for own in places} == {*range(3, 10)}
    assert {id for ids in lists for id in ids if id.startswith("new")} == {"new0", "new1", "new2"}
    assert archive.feed("stranger") == archive.feed("another") == [*map(str, range(10))]

    other = Site(tmp_path / "other").open()
    other.send(*reversed([event.root for event in archive.service.export_events()]))
    assert [other.feed(reader) for reader in readers] == lists
    other.close()

    archive.send(
        *(did(n, "new0", "seen") for n in range(200)), *(did(n, "new1", at=EARLIER - DAY) for n in range(3))
    )
    assert {id for reader in readers for id in archive.feed(reader) if id.startswith("new")} == {"new2"}


@pytest.mark.parametrize("field", ["collections", "categories", "labels"])
def test_one_subject_does_not_fill_the_list_unless_most_of_the_site_has_it(site, field):
    site.open().send(*(publish(f"{n // 30}-{n}", OLD, **{field: f"subject {n // 30}"}) for n in range(90)))
    site.send(*reading("r", ["0-0", "0-1", "0-2"]))
    subjects = [id[0] for id in site.feed("r", limit=30)]
    assert subjects[:7] == ["0"] * 7 and {Counter(subjects[n : n + 10])["0"] for n in range(20)} == {7}
    site.send(*(unpublish(f"{n // 30}-{n}") for n in range(40, 90)))
    assert [id[0] for id in site.feed("r")] == ["0"] * 10


@pytest.mark.parametrize("seed", range(4))
def test_a_batch_of_readers_gets_the_feeds_that_each_gets_alone(site, seed):
    rng = random.Random(seed)
    site.open("top_k = 12").send(
        *(
            publish(
                n,
                EARLIER - rng.random() * 9 * DAY,
                language=rng.choice(["en"] * 4 + ["fr"]),
                labels=rng.sample("abcdefg", 2),
                embedding=[rng.random(), rng.random()],
            )
            for n in range(rng.choice([6, 80]))
        )
    )
    actions = ["view", "finish", "seen", "dismiss"]
    site.send(
        *(
            did(
                int(90 * rng.random() ** 2),
                rng.randrange(80),
                rng.choice(actions),
                EARLIER - rng.random() * DAY,
            )
            for _ in range(600)
        )
    )
    site.send(*(profile(n, interests=rng.sample("abcdefg", 1)) for n in range(80, 99)))
    exported = {
        one.reader: [entry.id for entry in one.items] for one in site.service.export_feeds(FeedsExport())
    }
    assert len(exported) > 64 and exported == {reader: site.feed(reader, limit=12) for reader in exported}


def test_the_panel_is_a_bounded_sample_that_an_erased_reader_leaves(site, monkeypatch):
    def members():
        return set(site.worker.view().panel.by_reader.keys.tolist())

    monkeypatch.setattr(changes, "PANEL_READERS", 30)
    site.open().send(publish("a"), publish("b"))
    for start in range(0, 300, 50):
        site.send(*(did(n, id) for n in range(start, start + 50) for id in "ab"), did(f"once{start}", "a"))
    keys = {panel_key(hash_of(str(n))): str(n) for n in range(300)}
    assert members() == {key for key in keys if key < 2**56 / 10} and 15 < len(members()) < 45
    # A pass over all readers, such as the daily one, drops those admitted while the site was smaller.
    site.worker.log.append({READERS: recount_all(0)})
    site.send()
    assert {key for key, _ in site.worker.statistics.store.trails.items()} == members()
    site.send(erase(keys[first := min(keys)], NOW))
    assert first not in members() and not site.worker.statistics.store.trails.get(first)


def test_answers_name_their_arm_of_a_split(site):
    site.open(
        "split = { name = 'x', contexts = ['default', 'plain'] }\n[contexts.plain]\nincludes = ['default']"
    )
    site.send(publish("a"))
    for reader in "pqrstu":
        arm = ["default", "plain"][site.settings.split.arm(reader)]
        assert site.service.feed(FeedQuery(reader=reader)).model_dump()["arm"] == arm
        assert site.service.similar(SimilarQuery(id="a", reader=reader)).arm == arm
    assert "arm" not in site.service.similar(SimilarQuery(id="a")).model_dump()
    assert "arm" not in site.service.feed(FeedQuery(reader="p", context="plain")).model_dump()


def test_a_reader_who_has_only_ignored_items_gets_others(archive):
    archive.send(*(did("shy", n, "seen", EARLIER - days * DAY) for n in range(3) for days in range(1, 6)))
    assert not {"0", "1", "2"} & {*archive.feed("shy")}


def test_chosen_interests_stay_ahead_of_variety_and_of_new_items(archive):
    archive.send(
        *(publish(f"sea{n}", OLD, categories="sea") for n in range(12)),
        publish("new"),
        profile("p", interests="sea"),
    )
    assert [id[:3] for id in archive.feed("p", limit=12)] == ["sea"] * 12


def test_a_read_that_is_counted_while_a_feed_is_ranked_leaves_its_scores_finite(archive):
    view, reader = archive.worker.view(), ReaderStore(archive.worker.database).readers[hash_of("r")]
    archive.now += 30 * DAY
    archive.send(did("late", 5, at=archive.now))
    assert np.isfinite(ranking.feeds(view, [reader], "default", None, 10)[0].scores).all()


def test_a_large_panel_gives_no_new_item_the_readers_of_the_last_one_in_its_row(site, monkeypatch):
    monkeypatch.setattr(panel, "_ALWAYS_CURRENT_READS", -(10**9))
    site.open().send(*(publish(id, OLD) for id in "abc"), *reading("other", "ab"), did("r", "a", at=OLD))
    assert reasons(site, "r")["b"] == ("read_together", "a")
    site.send(unpublish("b"))
    site.send(publish("d", OLD))
    assert reasons(site, "r")["d"][0] != "read_together"
