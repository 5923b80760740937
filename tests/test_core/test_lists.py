"""Filters, rules and groups on every kind of list; pages, drafts and newsletters."""

import json

import pytest
from pydantic import ValidationError

from schemas.errors import UnknownItemError, UsageError
from schemas.queries import (
    Draft,
    DraftQuery,
    ExportQuery,
    FeedQuery,
    FeedsExport,
    PageQuery,
    SearchQuery,
    SimilarQuery,
)
from schemas.times import DAY
from streams.processors import feeds
from streams.service.worker import Connections
from tests.support.events import EARLIER, NOW, curate, did, edit, publish, vote
from tests.support.redis_keys import listed, values

STORIES = {
    "home": {"url": "https://www.example.org/home/"},
    "match": {"categories": "Sport", "authors": ["Sports Desk"], "type": "report"},
    "advert": {"categories": "Sponsored"},
    "long": {"labels": ["quay", "Long Read"]},
    "old": {"published_at": NOW - 900 * DAY},
    "notice": {"type": "notice"},
}
OTHERS = {*STORIES} - {"home"}
LISTS = {
    "content": lambda site, **asked: site.similar("home", **asked),
    "tags": lambda site, **asked: site.similar("home", by="tags", **{"limit": 10} | asked),
    "readers": lambda site, **asked: site.similar("home", by="readers", **asked),
    "blend": lambda site, **asked: site.similar("home", by="blend", **asked),
    "feed": lambda site, reader="me", **asked: site.feed(reader, **asked),
    "trending": lambda site, **asked: [id for id, _ in site.trending(**{"exclude": ["home"]} | asked)],
    "search": lambda site, **asked: [
        one.id for one in site.service.search(SearchQuery(q="harbour", **{"exclude": ["home"]} | asked)).items
    ],
    "draft": lambda site, **asked: [
        one.id for one in draft(site, {"id": "home", "title": "Harbour"}, **asked).items
    ],
}
every_list = pytest.mark.parametrize("ask", LISTS.values(), ids=LISTS)


def story(id, **fields):
    return publish(id, **{"title": "Harbour wall", "labels": "quay"} | fields)


def draft(site, item, **asked):
    return site.service.similar_to_draft(DraftQuery(**asked), Draft(item=item))


def paper(site, settings="", connections=None, **more):
    stories = STORIES | more
    site.open(settings, connections).send(*(story(id, **fields) for id, fields in stories.items()))
    site.send(
        *(did(n, id, at=EARLIER + step) for n in range(4) for step, id in enumerate(stories)),
        did("me", "home"),
    )
    return site


@every_list
def test_filters(site, ask):
    paper(site).send(did("me", "long", "dismiss"), did("me", "old", "seen"))
    assert (
        ask(site, category=["SPORT"])
        == ask(site, author=["sports  desk"])
        == ask(site, type=["report"])
        == ["match"]
    )
    refusing = {"not_type": ["notice"], "not_category": ["sponsored"], "not_label": ["long read"]}
    assert {*ask(site, **refusing)} == {"match", "old"}
    assert ask(site, **refusing, max_age_days=30) == ["match"]
    assert {*ask(site, reader="me", unread=True)} == OTHERS - {"long"}
    assert ask(site, offset=1, limit=2) == ask(site)[1:3] and ask(site, min_score=99) == []


@every_list
def test_a_filter_reaches_as_deep_as_it_must(site, ask):
    paper(
        site,
        "top_k = 1",
        **{f"more{n}": {} for n in range(6)},
        last={"authors": "Rare", "title": "Harbour and other things"},
    )
    assert ask(site, author=["rare"]) == ["last"]


RULES = """[contexts.default.rules]
max_age_days = 30
not_types = ["Notice"]
not_categories = ["sponsored"]
boost_labels = { "long read" = 50 }
"""


@every_list
def test_rules(site, ask):
    assert ask(paper(site, RULES)) == ["long", "match"]
    assert {*ask(site.open().send() and site)} == OTHERS
    assert ask(site.open(RULES).send() and site) == ["long", "match"] and site.faults() == []


@every_list
def test_groups(site, ask):
    copies = {f"wire{n}": {"group": "wire", "authors": f"Agency {n}"} for n in range(3)}
    paper(site, "top_k = 2", **copies)
    assert sorted(id.rstrip("012") for id in ask(site)) == sorted([*OTHERS, "wire"])
    assert [ask(site, author=[f"agency {n}"]) for n in range(3)] == [[id] for id in copies]
    assert (
        site.similar("wire0", author=["agency 1"])
        == site.similar("wire0", by="readers", author=["agency 1"])
        == []
    )


def test_an_item_that_a_rule_keeps_out_has_a_list_and_can_be_pinned(site):
    paper(site, RULES + "min_score = 0.8").send(curate("match", pinned=["advert"]))
    assert site.lists()["advert"] == site.lists()["old"] == ["long"] and site.lists()["match"] == [
        "advert",
        "long",
    ]
    assert not site.explain("home", "advert").eligible and site.explain("home", "long").boost == 37.5


def test_rules_hold_in_redis_and_age_turns_by_the_clock(site, redis, monkeypatch):
    def named():
        kinds = ("similar", "tagged", "also-read", "blend", "feed", "trending")
        return [{id for ids in listed(redis, kind=kind).values() for id in ids} - {"home"} for kind in kinds]

    monkeypatch.setattr(feeds, "_DRIFT_SECONDS", 0)
    paper(site, RULES, Connections(redis=redis.url), ageing={"published_at": NOW - 30 * DAY + 60})
    site.send(did("fresh", "old"))
    assert named() == [{"long", "match", "ageing"}] * 6
    site.now += 61
    site.send(edit("match", NOW, categories="Sponsored"))
    assert named() == [{"long"}] * 6 and site.faults() == []
    assert {*listed(redis)} == {*values(redis, "seealso:item:default:")} == {*STORIES, "ageing"}


def test_items_that_become_copies_leave_the_lists_in_redis_but_for_one(site, redis):
    paper(site, "", Connections(redis=redis.url)).send(
        edit("match", NOW, group="g"), edit("long", NOW, group="g")
    )
    for ids in (listed(redis, kind="feed")["me"], listed(redis)["home"]):
        assert len({"match", "long"} & {*ids}) == 1


def test_readers_cannot_vote_an_item_past_a_rule(site):
    paper(site).send(*(vote(n, "long", "long read", -1) for n in range(5)))
    assert site.similar("home", label=["long read"]) == []
    site.open("contexts.default.rules.not_labels = ['Long read']").send()
    assert {*site.similar("home")} == OTHERS - {"long"}


def test_only_full_trust_learns_why_an_item_is_hidden(site):
    site.open().send(story("embargoed", published_at=NOW + DAY))
    for trust, ending in [("read", "'embargoed'$"), ("full", "scheduled for")]:
        with pytest.raises(UnknownItemError, match=ending):
            site.service.lists.similar(SimilarQuery(id="embargoed"), trust)


def test_an_export_of_lists_takes_no_filter():
    with pytest.raises(ValidationError, match="category: goes with feeds"):
        ExportQuery(category=["sport"])


def test_a_teaser_has_lists_here_and_nothing_else(site, redis):
    site.open(
        "[contexts.default]\nteasers = ['paid']\n[contexts.paid]\nincludes = ['staff']\n[contexts.staff]",
        Connections(redis=redis.url),
    )
    site.send(
        story("free"), story("paid", context="paid", url="/paid"), story("memo", context="staff", url="/memo")
    )
    assert site.lists() == listed(redis) == {"free": [], "paid": ["free"]}
    assert [*values(redis, "seealso:item:default:")] == ["free"]
    answer = site.service.lists.similar(SimilarQuery(url="/paid"), "visitor")
    assert [entry["id"] for entry in json.loads(answer)["items"]] == ["free"]
    errors = []
    for asked in ({"id": "memo"}, {"id": "none"}, {"url": "/memo"}, {"url": "/none"}):
        with pytest.raises(UnknownItemError) as error:
            site.service.lists.similar(SimilarQuery(**asked), "visitor")
        errors.append(str(error.value).replace("memo", "none"))
    assert errors[0] == errors[1] and errors[2] == errors[3]
    site.send(edit("paid", NOW, context="staff"))
    assert listed(redis) == {"free": []}


def test_entries_and_item_keys_show_the_further_fields(site, redis):
    shown = {
        "summary": 'A "wall"',
        "authors": ["Harbour Desk"],
        "categories": ["Local News"],
        "extra": {"é": [1.5, None, 2**70]},
    }
    site.open("", Connections(redis=redis.url)).send(story("a"), story("b", **shown))
    for summary in (shown["summary"], "Changed"):
        site.send(edit("b", NOW, summary=summary))
        (entry,) = site.service.similar(SimilarQuery(id="a")).items
        for found in (entry.model_dump(), values(redis, "seealso:item:default:")["b"]):
            assert {name: found[name] for name in shown} == shown | {"summary": summary}


@pytest.mark.parametrize(
    ("url", "is_found"),
    [
        ("http://example.org/home", True),
        ("/home/?utm_source=mail&fbclid=1#top", True),
        ("https://example.com/home/", False),
        ("/home/?page=2", False),
        ("/home/#/other", False),
    ],
)
def test_the_source_can_be_named_by_its_url(site, url, is_found):
    paper(site)
    if is_found:
        assert site.similar(None, url=url) == site.similar("home")
        site.send(edit("home", NOW, url="/moved"))
    with pytest.raises(UnknownItemError, match="none has the url"):
        site.similar(None, url=url)


def page(site, *lists, trust="full", **asked):
    answer = json.loads(site.service.lists.page(PageQuery(lists=lists, **asked), trust))
    return [[entry["id"] for entry in part["items"]] for part in answer["lists"]]


def test_a_page_repeats_no_item_and_no_story(site):
    paper(site, wire={"group": "w"}, copy={"group": "w"}, twin={"group": "own"}).send(
        edit("home", NOW, group="own")
    )
    kinds = ["similar", "tags", "readers", "feed"]
    sport, *others = page(
        site,
        {"list": "trending", "category": "sport"},
        *({"list": kind, "limit": 1} for kind in kinds),
        {"list": "trending"},
        url="/home",
        reader="me",
    )
    ids = [id for part in others for id in part]
    assert sport == ["match"] and [*map(len, others)] == [1] * 5
    assert sorted(id.replace("copy", "wire") for id in ids) == sorted(OTHERS - {"match"} | {"wire"})


def test_a_page_that_is_no_item_has_the_lists_that_need_none(site):
    paper(site, "[contexts.staff]", memo={"context": "staff", "group": "g"}, public={"group": "g"})
    lists = {"list": "feed", "limit": 2}, {"list": "trending"}
    assert page(site, *lists, id="memo", trust="visitor") == page(site, *lists, url="/") == page(site, *lists)
    with pytest.raises(UnknownItemError):
        page(site, {"list": "similar"}, id="memo", trust="visitor")


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"lists": [{"list": "similar"}]}, "similar needs the page's id or url"),
        ({"lists": [{"list": "trending", "unread": True}]}, "unread needs a reader"),
        ({"lists": [{"list": "trending", "colour": "red"}]}, "colour"),
        ({"lists": [{"list": "trending"}] * 13}, "at most 12"),
        ({"lists": [{"list": "trending", "limit": 101}]}, "100"),
    ],
)
def test_a_bad_page_is_refused(asked, cause):
    with pytest.raises(ValidationError, match=cause):
        PageQuery(**asked)


def test_a_draft_gets_the_list_that_it_would_get_when_published_and_leaves_no_trace(site):
    item = {
        "title": "Harbour embargoed",
        "html": "<p>The wall</p>",
        "tags": ["Long Read", "unheard of"],
        "embedding": [1, 2],
    }
    paper(site, near={"embedding": [1, 3]}, **{f"more{n}": {} for n in range(9)})
    before = dict(site.worker.database.scan(b""))
    drafted = [(entry.id, entry.score) for entry in draft(site, item).items]
    assert (
        draft(site, item, by="tags").items[0].id == "long" and dict(site.worker.database.scan(b"")) == before
    )
    site.send(publish("draft", NOW, **item))
    assert drafted == site.scores("draft")


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        ({}, "nothing to match by"),
        ({"embedding": [1]}, "has 1 numbers"),
        ({"text": "x" * 2**20}, "1 MiB"),
        ({"title": []}, "must be text"),
    ],
)
def test_a_bad_draft_is_refused(site, item, cause):
    site.open().send(story("a", embedding=[1, 2]))
    with pytest.raises((UsageError, ValidationError), match=cause):
        draft(site, item)


def test_a_feeds_reasons_tell_of_its_reader_only_with_full_trust(site):
    queries = [FeedQuery(reader="me", limit=1)] * 3 + [FeedQuery(reader="me", context="none")]
    *answers, error = paper(site).service.lists.feeds(queries, ["visitor", "read", "full", "full"])
    reasons = [json.loads(answer)["items"][0].get("why") for answer in answers]
    assert [why and why["item"] for why in reasons] == [None, None, "home"] and reasons[0] is None
    assert isinstance(error, UsageError)


def test_a_newsletter_has_filtered_feeds_of_the_readers_named(command):
    command.load(
        *(story(id, **fields) for id, fields in STORIES.items()), did("me", "match"), did("other", "old")
    )
    (command.folder / "readers.txt").write_bytes(b"\xef\xbb\xbfnew\r\n\r\n me \r\nnew\r\n")
    asked = (
        "--readers",
        "readers.txt",
        "--not-type",
        "notice",
        "--exclude",
        "long",
        "--exclude",
        "old",
        "--not-category",
        "sponsored",
    )
    lines = [
        json.loads(line)
        for line in command.run("export", "--feeds", *asked, "--limit", 2).stdout.splitlines()
    ]
    assert [(line["reader"], len(line["items"])) for line in lines] == [("new", 2), ("me", 1)]
    assert (lines[1]["items"][0]["title"], lines[1]["items"][0]["url"]) == (
        "Harbour wall",
        STORIES["home"]["url"],
    )
    (command.folder / "readers.txt").write_text("me,me@example.org\n")
    assert "readers.txt:1" in command.run("export", "--feeds", *asked, status=2).stderr


def test_the_feeds_of_an_export_are_those_of_the_route(site):
    exported = paper(site).service.export_feeds(FeedsExport(readers=["me"], limit=3))
    assert [entry.id for entry in next(exported).items] == site.feed("me", limit=3)


@pytest.mark.parametrize("name", ["draft.json", "draft.html", "draft.md"])
def test_commands_take_a_draft_from_a_file_with_and_without_a_server(command, name):
    texts = {"json": '{"Title": "Choir"}', "html": "<p class=harbour>Choir</p>", "md": "# Choir"}
    command.load(story("a"), story("choir", title="School choir"))
    (command.folder / name).write_text(texts[name.partition(".")[2]])
    alone = command.json("similar", "--draft", name, "--min-score", 0.1)
    assert [entry["id"] for entry in alone["items"]] == ["choir"]
    if name == "draft.json":
        with command.serve():
            assert command.json("similar", "--draft", name, "--min-score", 0.1)["items"][0]["id"] == "choir"
