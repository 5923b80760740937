"""The signals `title`, `links` and `length`, and the words that count as keywords."""

import math

import pytest
from pytest import approx

from recsys_core.content import read_ahead
from recsys_core.similarity.plain import LINK_SHARES
from recsys_core.text.rarity import KEYWORDS_PER_ITEM
from tests.support.events import EARLIER, NOW, context, edit, publish, unpublish

DIRECT, SHARED, PROMINENCE = LINK_SHARES
BY_LINKS = context(links=1)


def value(site, signal, id, other):
    return site.explain(id, other).signals[signal].value


def is_linked(site, id, other):
    return value(site, "links", id, other) >= DIRECT


def words(name, count):
    return " ".join(f"{name}{number}x" for number in range(count))


def test_a_title_is_matched_against_the_other_text_either_way_round(site):
    site.open(context(title=1))
    site.send(
        publish("titled", title="Ferry", text="Timetable"),
        publish("about", title="Harbour", text="ferry ferry"),
        publish("same text", title="School", text="Timetable"),
        publish("bare", title="Budget"),
        publish("bare too", title="Budget"),
    )
    assert site.similar("titled") == ["about"] and site.similar("about") == ["titled"]
    assert site.explain("about", "titled").signals["title"].shared == ["ferry"]
    assert site.similar("bare") == [] and value(site, "keywords", "bare", "bare too") == 1


def test_length_is_the_candidates_own(site):
    site.open(context(length=1))
    site.send(*(publish(str(count), text=words("w", count)) for count in (50, 1000, 20_000)))
    assert site.scores("50") == [("20000", 0.75), ("1000", 0.375)]


def test_a_word_of_one_item_takes_no_place_and_matches_a_second(site):
    site.open(context(keywords=1))
    common = words("both", KEYWORDS_PER_ITEM - 20)
    others = (publish(n, text=f"story {n % 3}") for n in range(20))
    site.import_part(
        [publish("a", text=f"{common} {words('own', 80)} zeppelin"), publish("b", text=common), *others]
    )
    site.send()
    assert value(site, "keywords", "a", "b") == 1
    site.send(publish("new", NOW, text="zeppelin"))
    assert site.similar("new") == ["a"] and "new" in site.similar("a") and site.faults() == []


def test_a_link_counts_in_both_directions_as_urls_change_and_targets_come_and_go(site):
    site.open(BY_LINKS).send(publish("a", url="/a", links=["/late"]), publish("b", url="/b"))
    assert not is_linked(site, "a", "b")
    site.send(publish("late", url="/late/"))
    assert is_linked(site, "a", "late") and is_linked(site, "late", "a")
    assert site.explain("late", "a").signals["links"].shared == ["linked from it"]
    assert site.similar("late")[0] == "a" and site.faults() == []
    site.send(edit("late", EARLIER + 1, url="/moved"), edit("b", EARLIER + 1, url="/late"))
    assert is_linked(site, "a", "b") and not is_linked(site, "a", "late") and site.faults() == []
    site.send(unpublish("a", NOW))
    assert site.similar("late") == [] and site.faults() == []


@pytest.mark.parametrize(
    ("url", "link", "other", "expected"),
    [
        ("https://example.org/a", "/b", "https://www.example.org/b/", True),
        ("https://example.org/a", "/b", "/b", True),
        ("https://example.org/a", "/b", "https://example.net/b", False),
        ("https://example.org/a", "https://example.net/b", "https://example.net/b", True),
        ("https://example.org/a", "https://example.net/b", "/b", False),
        ("/a", "b", "https://example.org/b", True),
        ("/a", "https://example.org/2025/b", "/2025/b", True),
        ("/a", "https://example.net/about", "/about", False),
    ],
)
def test_hosts_count_where_they_are_known(site, url, link, other, expected):
    site.open(BY_LINKS).send(publish("a", url=url, links=[link]), publish("b", url=other))
    assert is_linked(site, "a", "b") == expected


def test_a_rare_shared_link_counts_more_than_a_common_one(site):
    footer, source = "https://example.net/newsletter", "https://example.net/study"
    site.open(BY_LINKS).import_part(
        [publish(n, url=f"https://example.org/{n}", links=[footer, source][: 1 + (n < 2)]) for n in range(20)]
    )
    site.send()
    assert value(site, "links", "0", "1") > 100 * value(site, "links", "0", "2") > 0
    assert "both link to example.net/study" in site.explain("0", "1").signals["links"].shared


def test_prominence_follows_the_links_to_an_item(site):
    site.open(BY_LINKS).send(publish("hub", url="/hub"), publish("apart"))
    for count, counted in [(1, 1), (3, 2), (4, 4), (70, 63), (2, 2)]:
        site.send(*(publish(n, site.now, links=["/hub"] * (n < count)) for n in range(70)))
        site.now += 1
        expected = PROMINENCE * math.log(1 + counted, 64)
        assert value(site, "links", "apart", "hub") == approx(expected, abs=1e-3)
    assert site.faults() == []


def test_links_that_come_with_a_second_import_get_their_rarities(site):
    site.open(BY_LINKS).import_part([publish(n, title="Story") for n in range(20)])
    site.send()
    site.import_part([publish(n, NOW, title="Story", links=["https://example.net/"]) for n in range(20)])
    site.send()
    assert 0 < value(site, "links", "0", "1") < 1e-4 and site.faults() == []


def test_a_live_item_keeps_its_words_when_it_gains_a_link_during_a_first_import(site):
    site.open().import_part([publish("imported")], more=True)
    site.take_in(publish("a", NOW, title="Ferry", url="/a"), publish("b", NOW, title="Ferry", links=["/a"]))
    for _ in range(9):
        site.step()
    assert site.catalogue.store.items["a"].features.cited == 1 and value(site, "keywords", "a", "b") == 1


@pytest.mark.slow
def test_items_that_are_alike_share_their_scans(site, monkeypatch):
    site.open("top_k = 4").import_part(
        [publish(f"{n:03}", title="Storm", url=f"/{n}", links=["/about"]) for n in range(300)]
    )
    site.send()
    scans, sums = [], site.live.index.terms.sums
    monkeypatch.setattr(site.live.index.terms, "sums", lambda *query: scans.append(1) or sums(*query))
    site.send(*(unpublish(f"{n:03}", NOW) for n in range(5)))
    assert site.similar("299", limit=4) == ["005", "006", "007", "008"] and site.faults() == []
    assert len(scans) < 30


def test_words_read_by_a_second_process_are_the_same(site, monkeypatch):
    monkeypatch.setattr(read_ahead, "_WORTH_A_PROCESS", 10)
    monkeypatch.setattr(read_ahead, "_BATCH", 4)
    found, words_of = [], read_ahead.ReadAhead.words_of
    monkeypatch.setattr(
        read_ahead.ReadAhead, "words_of", lambda *given: found.append(words_of(*given)) or found[-1]
    )
    site.open().import_part([publish(n, title=f"Story {n % 7}", text=words("w", n)) for n in range(60)])
    while not any(found):
        site.step()
    site.import_part([edit(n, NOW - 1, text=f"changed{n}") for n in range(0, 60, 2)])
    site.send()
    assert sum(map(bool, found)) > 10 and site.faults() == []
