"""Labels from authors, readers, editors and the machine, and the lists by tags."""

import random

import numpy as np
import pytest

from recsys_core.content import label_census
from recsys_core.tags import weights
from recsys_core.tags.searches import Searches, SearchRow
from tests.support.command import anonymous
from tests.support.events import (
    BY_LABELS,
    EARLIER,
    NOW,
    context,
    curate,
    erase,
    publish,
    search,
    unpublish,
    vote,
)
from tests.support.random_events import random_steering

GARDEN = {
    "beds": ["Raised Beds", "compost", "slugs"],
    "heap": ["raised beds", "compost"],
    "plan": ["raised beds"],
    "wood": ["raised beds", "timber"],
    "worms": ["compost"],
    "beer": ["slugs", "raised beds", "traps"],
}


@pytest.fixture
def garden(site):
    site.open(BY_LABELS).send(*(publish(id, labels=labels, url=f"/{id}") for id, labels in GARDEN.items()))
    return site


def leading(site, id):
    return site.service.item(id).leading_tags


def test_items_with_both_leading_tags_come_before_those_with_the_first(garden):
    assert leading(garden, "beds") == ["raised beds", "compost"]
    assert garden.similar("beds", by="tags") == ["heap", "beer", "plan"]
    assert garden.similar("beds", by="tags", limit=9) == ["heap", "beer", "plan", "wood"]
    assert garden.similar("worms", by="tags") == ["heap", "beds"]


def test_scores_of_zero_are_listed_and_equal_weights_go_by_label(site):
    site.open(context(type=1)).send(
        publish("s", labels=["b", "a"]), publish("x", labels="b"), publish("y", labels="a")
    )
    assert site.scores("s", by="tags") == [("y", 0)]


def test_clicks_choose_the_first_tag_and_a_later_row_replaces_the_earlier(garden):
    garden.send(search("slugs-and-snails", 2), search("Slugs-and-snails", 2))
    assert leading(garden, "beds") == ["slugs", "raised beds"] and garden.similar("beds", by="tags") == [
        "beer"
    ]
    garden.send(search("slugs-and-snails", 0, at=NOW - 1), search("slugs-and-snails", 50, at=NOW - 2))
    assert leading(garden, "beds") == ["raised beds", "compost"] and garden.faults() == []


def test_a_sites_row_already_includes_those_of_its_pages(garden):
    garden.send(search("slugs", 5), search("slugs", 3, url="/beer"), search("slugs", 2, url="/beds"))
    assert [(row.label, row.clicks) for row in garden.report("searches").labels] == [("slugs", 5)]


@pytest.mark.parametrize(
    ("label", "query", "counts"),
    [
        ("art", "party ideas", False),
        ("art", "street-art", True),
        ("c", "c++ or c#", False),
        ("C++", "learn c++", True),
        ("node.js", "node.js streams", True),
        ("new york", "york new", False),
        ("渡轮", "港口渡轮时间", True),
        ("!!!", "!!!", False),
    ],
)
@pytest.mark.parametrize("step", [1, -1])
def test_a_query_counts_for_a_label_that_it_has_as_whole_words(site, label, query, counts, step):
    site.open()
    for event in [publish("a", labels=label), search(query, 9)][::step]:
        site.send(event)
    assert site.service.item("a").searches == [query] * counts
    assert site.live.neighbours.tags.weights.weight(label.lower()) == 0.25 + 6.75 * counts


def test_related_searches_have_the_url_or_a_label_and_come_most_clicked_first(garden):
    garden.send(
        search("compost bin", 2),
        search("red wigglers", 7, url="https://www.example.org/w%6Frms/#top"),
        search("timber prices", 30),
    )
    assert garden.service.item("worms").searches == ["red wigglers", "compost bin"]


def test_each_reader_has_one_vote_and_their_latest_counts(garden):
    garden.send(
        *(vote("ann", "plan", "Compost", at=EARLIER + n) for n in range(4)), vote("bo", "plan", "compost")
    )
    assert garden.labels("plan")["compost"] == (["readers"], False)
    garden.send(vote("cy", "plan", "COMPOST"))
    assert garden.labels("plan")["compost"] == (["readers"], True) and "plan" in garden.lists()["worms"]
    garden.send(vote("cy", "plan", "compost", 0, NOW))
    assert "plan" not in garden.lists()["worms"]


def test_readers_take_a_label_away_until_one_of_them_is_erased(garden):
    garden.send(
        *(vote(reader, "heap", "compost", -1) for reader in "xyz"), publish("heap", NOW, labels="compost")
    )
    assert garden.labels("heap") == {"compost": (["author"], False)} and garden.lists()["worms"] == ["beds"]
    garden.send(erase("x"))
    assert garden.lists()["worms"] == ["heap", "beds"]
    garden.send(erase("y"), erase("z"))
    assert list(garden.worker.statistics.store.ballots.items()) == []


def test_an_editor_overrules_authors_and_readers(garden):
    garden.send(
        *(
            vote(reader, "worms", label, value)
            for reader in "xyz"
            for label, value in [("spam", 1), ("soil", -1)]
        )
    )
    garden.send(curate("worms", with_labels="Soil", without_labels=["SPAM", "compost"]))
    assert garden.labels("worms") == {
        "Soil": (["editor"], True),
        "compost": (["author"], False),
        "spam": (["readers"], False),
    }


def test_anonymous_votes_count_only_while_the_setting_is_on(garden):
    votes = [vote(anonymous(n), "plan", "paths") for n in range(3)]
    assert "tags.anonymous_votes" in garden.send(*votes).errors[0].reason
    garden.open("tags.anonymous_votes = true\n" + BY_LABELS).send(*votes)
    assert garden.labels("plan")["paths"] == (["readers"], True)
    garden.open(BY_LABELS).send()
    assert "paths" not in garden.labels("plan") and garden.faults() == []


@pytest.mark.parametrize("seed", range(6))
def test_labels_follow_the_latest_votes_in_any_order(site, seed):
    rng = random.Random(seed)
    events = [random_steering(rng, 4, EARLIER + n) for n in range(200)]
    events, latest = [event for event in events if "reader" in event], {}
    for event in events:
        if event["event"] == "erase":
            latest = {key: value for key, value in latest.items() if key[0] != event["reader"]}
        else:
            latest[event["reader"], event["item"], event["label"].lower()] = event["vote"]
    site.open("tags.votes = 2").send(*(publish(f"n{n}", labels=["p", "q"]) for n in range(4)))
    for event in rng.sample(events * 2, 2 * len(events)):
        site.send(event)
    for needed in (2, 1):
        site.open(f"tags.votes = {needed}").send()
        for id, item in site.catalogue.store.items.items():
            net = {
                label: sum(v for key, v in latest.items() if key[1:] == (id, label)) for label in "pqrstuv"
            }
            expected = [label for label, n in net.items() if n >= needed or (label in "pq" and n > -needed)]
            assert list(item.features.labels) == expected


@pytest.mark.parametrize("seed", range(10))
def test_no_change_of_leading_tags_is_missed_among_popular_ones(seed):
    rng, tags = random.Random(seed), weights.TagWeights(0.3, Searches())
    held, noted, numbers = {}, {}, np.full((2, 40), -1, np.int32)
    for _ in range(400):
        row = rng.randrange(40)
        tags.remove(row, held.get(row, ()))
        held[row] = sorted(rng.sample("abcdefg", rng.randrange(5)))
        tags.add(row, held[row])
        for _ in range(rng.choice([0, 0, 3])):
            tags.put_search(SearchRow((0, 0, 0, 0), rng.choice("abcdefg"), None, rng.randrange(60), 0, None))
        noted |= {other: tags.leading(held[other]) for other in {row, *tags.take_unsettled(numbers)}}
        for other, own in noted.items():
            numbers[:, other] = [*map(tags.numbers.get, own), -1, -1][:2]
        assert noted == {other: tags.leading(own) for other, own in held.items()}


def test_an_item_without_labels_gets_one_that_its_title_mentions(garden):
    garden.send(publish("new", title="Keeping a slug out of the lettuce", text="A copper band stops slugs."))
    assert garden.labels("new")["slugs"] == (["machine"], False)
    assert sorted(garden.similar("new", by="tags")) == ["beds", "beer"]
    assert garden.similar("new") == []  # the labels signal knows nothing of it
    garden.send(curate("new", without_labels="slugs"))
    assert "slugs" not in garden.labels("new") and garden.similar("new", by="tags") == []


def test_a_label_is_suggested_from_the_words_of_its_items(site):
    texts = {
        "Weather": "rain wind forecast cloud",
        "Schools": "teacher pupils exam lesson",
        "Sport": "goal team cup",
    }
    site.open().send(
        *(publish(f"{label}{n}", labels=label, text=text) for label, text in texts.items() for n in range(3))
    )
    site.send(
        publish("new", text="The pupils sat an exam"), publish("own", labels="Sport", text="rain and wind")
    )
    assert next(iter(site.labels("new"))) == "Schools" and "Weather" not in site.labels("new")
    assert site.labels("own")["Weather"] == (["machine"], False) and site.service.item(
        "own"
    ).leading_tags == ["sport"]


def test_a_label_newer_than_the_vocabulary_is_suggested_too(site):
    site.open().send(*(publish(n, labels="old") for n in range(20)))
    site.send(
        publish("first", labels="Tide Tables"), publish("next", title="Ferries, buses, trams and tide tables")
    )
    assert site.catalogue.store.rarities.value.number == 1 and site.labels("next")["Tide Tables"] == (
        ["machine"],
        False,
    )


def test_the_label_of_an_item_that_was_taken_down_is_not_suggested(site):
    site.open().send(
        *(publish(n, labels="old") for n in range(20)),
        publish("case", labels="A name", title="Harbour trial"),
    )
    site.send(unpublish("case"), publish("next", title="Harbour trial ends"))
    assert "a name" not in site.labels("next")


def test_a_site_without_labels_gets_key_phrases_and_lists_by_them(site):
    titles = [
        "The sourdough starter, and how to feed it",
        "Why your sourdough starter died in 2024",
        "Chain oil",
    ]
    site.open().send(
        *(publish(n, title=title) for n, title in enumerate(titles)),
        *(publish(n, title="x") for n in range(3, 20)),
    )
    assert all("sourdough starter" in site.labels(id) for id in "01")
    assert not {"the", "how", "2024", "your"} & {
        word for id in "01" for label in site.labels(id) for word in label.split()
    }
    assert site.similar("0", by="tags") == ["1"]
    site.send(unpublish("1"))
    assert site.similar("0", by="tags") == []


def test_an_item_with_many_labels_is_read_once_for_all_their_profiles(site, monkeypatch):
    read, count_words = [], label_census.count_words
    monkeypatch.setattr(label_census, "count_words", lambda wording: read.append(1) or count_words(wording))
    labels = [f"kind{n}" for n in range(30)]
    site.open().import_part([publish(n, title="Otters swim", labels=labels) for n in range(4)])
    site.send()
    assert len(read) == 4 and site.live.store.vocabularies.value["en"].labels == sorted(labels)
