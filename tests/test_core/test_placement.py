"""What `explain` says about an item's place agrees with the list that is served."""

import random
import re
from collections import Counter

import pytest

from schemas.errors import UnknownItemError
from schemas.times import DAY
from tests.support.events import NOW, context, curate, edit, publish, tagged, unpublish
from tests.support.random_events import random_events, random_settings
from tests.support.site import Site

RULES = """teasers = ["paid"]
max_per_collection = 1
[contexts.default.rules]
max_age_days = 30
not_types = ["notice"]
not_categories = ["sponsored"]
not_labels = ["correction"]
min_score = 0.4
[contexts.paid]
[contexts.staff]
"""
OTHERS = {
    "best": ({"collections": "Storm", "group": "wire", "title": "The best"}, []),
    "source": ({"group": "own"}, ["itself"]),
    "staff": ({"contexts": "staff"}, ["context"]),
    "paid": ({"contexts": "paid"}, ["teaser"]),
    "blocked": ({}, ["blocked"]),
    "twin": ({"group": "own"}, ["same_group"]),
    "french": ({"language": "fr"}, ["language"]),
    "old": ({"published_at": NOW - 31 * DAY}, ["max_age_days"]),
    "advert": ({"type": "Notice", "categories": "Sponsored"}, ["not_types", "not_categories"]),
    "erratum": ({"labels": ["a", "correction"]}, ["not_labels"]),
    "stranger": ({"labels": "z"}, ["no_score"]),
    "weak": ({"labels": list("abcdefg")}, ["min_score"]),
    "copy": ({"group": "wire"}, ["better_copy"]),
    "sequel": ({"collections": "Storm"}, ["max_per_collection"]),
    "third": ({"labels": ["a", "b"]}, []),
    "fourth": ({"labels": ["a", "b", "c"]}, ["ranked_lower"]),
    "pinned": ({"language": "fr", "type": "notice", "labels": "z"}, []),
}


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("site")).open(context(more=RULES, labels=1))
    site.send(
        *(publish(id, **{"labels": "a"} | fields) for id, (fields, _) in OTHERS.items()),
        curate("source", pinned=["pinned", "embargoed"], blocked=["blocked"]),
        publish("embargoed", title="Secret", labels="a", published_at=NOW + DAY),
        unpublish("libel"),
    )
    yield site
    site.close()


def kinds(placement):
    return [obstacle.kind for obstacle in placement.obstacles]


@pytest.mark.parametrize("other", OTHERS)
def test_each_obstacle_is_named(paper, other):
    assert kinds(paper.explain("source", other, limit=3).placement) == OTHERS[other][1]


def test_the_sentences_name_the_cause(paper):
    causes = {"advert": "“notice”", "copy": "“The best”", "sequel": "“storm”", "weak": "asks for 0.4"}
    for other, cause in causes.items():
        assert cause in paper.explain("source", other, limit=3).placement.obstacles[0].text
    assert [paper.explain("source", id, limit=3).placement.place for id in ("best", "sequel")] == [2, 5]


@pytest.mark.parametrize("hidden", ["embargoed", "libel", "never"])
def test_of_a_hidden_item_it_says_what_item_says(paper, hidden):
    with pytest.raises(UnknownItemError) as by_item:
        paper.service.item(hidden)
    with pytest.raises(UnknownItemError, match=f"^{re.escape(str(by_item.value))}$"):
        paper.explain("source", hidden)


def test_it_agrees_with_the_served_list(tmp_path):
    seen = Counter()
    for seed in range(8):
        rng, site = random.Random(seed), Site(tmp_path / str(seed))
        site.open(re.sub(r"^top_k = \d", f"top_k = {rng.choice([2, 12])}", random_settings(rng)))
        series = (edit(f"n{n}", NOW - 1, collections="x") for n in range(0, 40, 2))
        site.send(*random_events(rng, 200, 40), *series)
        ids = sorted(site.catalogue.index.rows)
        for id in rng.sample(ids, 8):
            asked = {"context": rng.choice(sorted(site.settings.contexts))}
            limit, whole = rng.choice([1, 2, 4]), site.similar(id, limit=1000, **asked)
            served = site.similar(id, limit=limit, **asked)
            for other in ids:
                found = site.explain(id, other, limit=limit, **asked).placement
                assert found.listed == (other in served) != bool(found.obstacles)
                assert found.place is None or whole[found.place - 1] == other
                # Only these two leave it in the list that has no end.
                is_outranked = kinds(found) in (["ranked_lower"], ["max_per_collection"])
                assert (other in whole) == (found.listed or is_outranked), (seed, id, other, found)
                if kinds(found) == ["max_per_collection"]:
                    assert site.settings.contexts[asked["context"]].max_per_collection
                    assert site.service.item(other).collections
                seen.update(kinds(found))
        site.close()
    assert seen.keys() >= {"teaser", "blocked", "better_copy", "max_per_collection", "ranked_lower"}


def test_the_command_says_it_in_words(command):
    command.load(*tagged("a", "b", "c"))
    assert (
        "It is not in the list.\nNo rule keeps it out"
        in command.run("explain", "a", "c", "--limit", 1).stdout
    )
