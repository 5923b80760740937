"""The blend of content and readers. `test_lists.py` has its filters, rules and groups."""

import random

import pytest

from recsys_core.readers import changes
from schemas.queries import Draft, DraftQuery, PageQuery
from streams.processors import feeds
from streams.service.worker import Connections
from tests.support.events import EARLIER, NOW, context, curate, did, edit, erase, publish, unpublish
from tests.support.redis_keys import listed, values

TOPICS = {"a": "xy", "twin": "xy", "near": "xz", "nearer": "xyz", "far": "q", "other": "q"}


def shelf(site, settings="", connections=None, top_k=50):
    site.open(f"top_k = {top_k}\n" + context(more=settings, labels=1), connections)
    site.send(*(publish(id, labels=list(labels)) for id, labels in TOPICS.items()))
    return site


def read(readers, *ids):
    return [did(reader, id, at=EARLIER + step) for reader in readers for step, id in enumerate(ids)]


def blend(site, id="a", **asked):
    return site.scores(id, by="blend", **asked)


def exported(site, by):
    return {one.id: one.model_dump()["items"] for one in site.service.export("default", by)}


def test_up_to_two_readers_leave_the_list_by_content_as_it_is(site):
    shelf(site).send(curate("a", pinned=["other"], blocked=["near"]))
    assert blend(site) == site.scores("a") == [("other", 0), ("twin", 0.75), ("nearer", 0.612372)]
    site.send(*read(range(2), "a", "far", "nearer"), *read(range(2, 9), "a"), *read(range(9, 20), "far"))
    site.send(*(did(0, id, "finish", NOW - 3600 * hour) for hour in range(9) for id in ("a", "far")))
    assert exported(site, "blend") == exported(site, "content")
    assert site.explain("a", "far").blend.model_dump() == {"score": 0, "readers_part": 0, "readers": 0}


def test_readers_are_trusted_as_their_number_grows(site):
    shelf(site).send(*read(range(3), "a", "far"))
    # 4 × a trust of 1/3 × a cosine of 3/13
    assert blend(site)[-1] == ("far", pytest.approx(4 / 13, abs=1e-5))
    site.send(*read(range(3, 10), "a", "far"))
    assert blend(site) == [("far", pytest.approx(1.6, abs=1e-5)), *site.scores("a")]
    site.send(*(erase(reader) for reader in range(2, 10)))
    assert blend(site) == site.scores("a")


def test_readers_count_however_far_apart_they_read_the_two(site):
    between = [f"filler{n}" for n in range(changes.WINDOW)]
    shelf(site).send(*read(range(5), "a", *between, "far"))
    assert site.similar("a", by="readers") == [] and "far" in dict(blend(site))


def test_readers_outside_the_panel_count(site, monkeypatch):
    monkeypatch.setattr(changes, "PANEL_READERS", 1)
    shelf(site).send(*read(range(20), "a", "far"), *read(range(20, 22), "a", "other"))
    assert [id for id, _ in blend(site)] == ["far", "twin", "nearer", "near"]


def test_an_item_beyond_the_stored_list_gets_its_score_by_content_without_a_scan(site, monkeypatch):
    shelf(site, top_k=1).send(*(publish(f"copy{n}", labels=["x", "y"]) for n in range(4)))
    site.send(*read(range(10), "a", "near"))
    monkeypatch.setattr(site.live, "held", None)
    why = site.explain("a", "near", limit=1)
    assert (why.score, why.blend.readers) == (0.375, 10)
    assert blend(site, limit=2) == [("near", why.blend.score), ("copy0", 0.75)]
    assert why.blend.score == pytest.approx(0.375 + why.blend.readers_part)


def test_picks_languages_series_and_the_weight(site):
    shelf(site, "max_per_collection = 1\nreaders_weight = 8").send(*read(range(10), "a", "far", "other"))
    site.send(*(edit(id, NOW, collections="series") for id in ("far", "other")))
    assert [id for id, _ in blend(site)] == ["far", "twin", "nearer", "near", "other"]
    scores = dict(blend(site))
    assert scores["far"] == pytest.approx(3.2, abs=1e-5)
    site.send(curate("a", pinned=["other"], blocked=["twin"]), edit("far", NOW, language="de"))
    assert blend(site) == [(id, scores[id]) for id in ("other", "nearer", "near")]
    assert blend(site, language="any")[1] == blend(site, language="de")[1] == ("far", scores["far"])
    site.open(context(more="readers_weight = 0", labels=1)).send()
    assert blend(site) == site.scores("a")


def test_pages_and_filters_show_one_ranking(site):
    rng, ids = random.Random(0), [f"n{n}" for n in range(60)]
    site.open("top_k = 4\n" + context(labels=1, date=0.1))
    site.send(
        *(
            publish(id, labels=rng.sample("uvwxyz", 2), type=rng.choice("pq"), group=f"g{rng.randrange(99)}")
            for id in ids
        )
    )
    site.send(*(event for reader in range(60) for event in read([reader], *rng.sample(ids, 12))))
    for id in ids[:6]:
        whole = blend(site, id, limit=99)
        assert whole != site.scores(id, limit=99) and len(whole) == len(site.scores(id, limit=99))
        assert [one for offset in range(0, 60, 3) for one in blend(site, id, limit=3, offset=offset)] == whole
        assert all(score == site.explain(id, other).blend.score for other, score in whole)
        narrowed = blend(site, id, type=["p"])
        assert len(narrowed) == 10 and all(dict(whole).get(other, one) == one for other, one in narrowed)


def test_a_page_and_a_draft(site):
    shelf(site).send(*read(range(10), "a", "far"))
    page = site.service.page(PageQuery(id="a", lists=[{"list": "blend", "limit": 2}, {"list": "blend"}]))
    assert [[one.id for one in part.items] for part in page.lists] == [["far", "twin"], ["nearer", "near"]]
    draft = Draft(item={"id": "a", "labels": ["x", "y"]})
    found = site.service.similar_to_draft(DraftQuery(by="blend"), draft)
    assert [(one.id, one.score) for one in found.items] == site.scores("a")


def test_every_export_equals_its_keys_in_redis(site, redis, monkeypatch):
    def check():
        for by, kind in ("content", "similar"), ("tags", "tagged"), ("readers", "also-read"), ("blend",) * 2:
            assert exported(site, by) == values(redis, f"seealso:{kind}:default:")
        return listed(redis, kind="blend")

    monkeypatch.setattr(feeds, "_DRIFT_SECONDS", 0)
    shelf(site, "rules.not_types = ['advert']", Connections(redis=redis.url))
    assert check() == listed(redis)
    site.send(*read(range(10), "a", "far"), publish("ad", type="advert"), curate("a", pinned=["ad"]))
    assert check()["a"] == ["ad", "far", "twin", "nearer", "near"]
    site.send(unpublish("twin"), edit("near", NOW, labels=["x", "y"]))
    assert check()["a"] == ["ad", "far", "near", "nearer"]
    redis.client.flushall()
    site.send()
    assert check()["a"] == ["ad", "far", "near", "nearer"]


@pytest.mark.parametrize("others", [0, 40])
@pytest.mark.parametrize("going", [unpublish('é"', NOW), edit('é"', NOW, contexts="paid")])
def test_an_item_that_only_readers_brought_has_left_redis_at_idle(site, redis, going, others):
    between, many = [f"filler{n}" for n in range(changes.WINDOW)], [f"n{n}" for n in range(others)]
    shelf(site).send(*map(publish, ['é"', *many]), *read(range(5), "a", *between, 'é"'))
    site.open(context(labels=1) + context("paid", labels=1), Connections(redis=redis.url)).send()
    assert 'é"' in listed(redis, kind="blend")["a"]
    site.send(going, *map(unpublish, many))
    assert site.status().idle and listed(redis, kind="blend") == listed(redis)
