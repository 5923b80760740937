import csv
import io

import pytest

from tests.support.command import BROWSER, anonymous
from tests.support.events import BY_LABELS, curate, did, publish, search, tagged, vote
from tests.support.redis_keys import listed
from tests.support.topics import produce

FORMULAS = ["=1+1", "+1", "-1", "@sum(a1)", "＝1", "plain"]


@pytest.fixture
def desk(command):
    command.configure(BY_LABELS)
    command.load(
        *tagged("a", "b", title="[red]Ferry"),
        vote("r", "a", "boats"),
        did("r", "a"),
        did("r", "b", "click", via="similar"),
        *(search(f"{query} shared", 9 - n) for n, query in enumerate(FORMULAS)),
    )
    return command


def test_item_and_reports_are_the_same_with_a_server_and_without(desk):
    def answers():
        return [
            desk.json("item", "a"),
            *(desk.json("report", name) for name in ("flow", "views", "clicks", "searches")),
        ]

    item, flow, *_ = alone = answers()
    assert item["labels"][1] == {"label": "boats", "sources": ["readers"], "active": False, "votes": 1}
    assert item["searches"][0] == "=1+1 shared" and flow["visits"] == [1, 1, 0]
    with desk.serve() as server:
        assert answers() == alone
        assert {server.stranger.get(path).status_code for path in ("/item?id=a", "/report/flow")} == {401}
        assert server.client.get("/item?id=nobody").status_code == 404


def test_tables_for_people(desk):
    assert "[red]Ferry" in desk.run("item", "a").stdout and "100.0%" in desk.run("report", "flow").stdout
    assert "Views: 2. Finishes: 0. Finish rate: 0.0%." in desk.run("report", "views").stdout
    assert "Every show was clicked" in desk.run("report", "clicks").stdout
    assert "no article answers" in desk.run("report", "searches").stdout
    assert "there are flow, views, clicks, searches" in desk.run("report", "sales", status=2).stderr


def test_in_csv_a_cell_that_starts_like_a_formula_stays_text(desk):
    rows = list(csv.DictReader(io.StringIO(desk.run("report", "searches", "--csv").stdout)))
    queries = [row["query"].removesuffix(" shared") for row in rows if row["table"] == "queries"]
    assert queries == [*(f"'{formula}" for formula in FORMULAS[:-1]), "plain"] and rows[0]["clicks"] == "9"


@pytest.mark.parametrize(
    ("allowed", "drop"), [("false", "anonymous_vote"), ("true", "voters_per_address_and_item")]
)
def test_votes_through_the_pixel(command, allowed, drop):
    command.configure(f"tags.anonymous_votes = {allowed}")
    with command.serve() as server:
        server.send(publish("a"))
        for number in range(3):
            hit = {"event": "tag", "reader": anonymous(number), "item": "a", "label": "boats", "vote": "1"}
            server.stranger.get("/pixel.gif", params=hit, headers=BROWSER)
        counted = int(allowed == "true")
        assert server.idle()["pixel_drops"] == {drop: 3 - counted}
        assert [label["votes"] for label in command.json("item", "a")["labels"]] == [1] * counted


def test_picks_votes_and_searches_reach_redis_through_kafka(command, kafka, redis):
    command.configure("tags.votes = 1\n" + BY_LABELS)
    with command.serve("--kafka", kafka.address, "--redis", redis.url) as server:
        server.send(publish("a", labels=["shared", "rare"]), *tagged("b", "c"), publish("d"))
        produce(kafka, f"{command.prefix}.content", [curate("b", pinned="d", blocked="a"), search("rare", 9)])
        produce(kafka, f"{command.prefix}.feedback", [vote("r", "d", "rare")])
        server.idle()
        assert listed(redis, command.prefix)["b"] == ["d", "c"]
        assert listed(redis, command.prefix, kind="tagged")["a"] == ["d"]
