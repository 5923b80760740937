"""Feeds before any training."""

import pytest

from schemas.queries import FeedQuery
from tests.support.events import EARLIER, did, profile, publish, unpublish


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
