"""A report counts what belongs to its context, and claims no more certainty than it has."""

import time

import pytest

from tests.support.command import Command
from tests.support.events import EARLIER, did, publish, search, unpublish

SETTINGS = """
[contexts.sport]
[contexts.members]
includes = ["default"]
[contexts.trial]
includes = ["default"]
"""
SPLIT = '[split]\nname = "t"\ncontexts = ["default", "trial"]\n'


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    command = Command(tmp_path_factory.mktemp("site"))
    command.configure(SETTINGS + SPLIT)
    with command.serve() as server:
        server.send(
            *(publish(id, labels="ferry") for id in ("news", "more news", "old news")),
            *(publish(id, contexts="Sport", labels=["ferry", "cup"]) for id in ("match", "old match")),
            publish("over", contexts="sport", expires_at=EARLIER + 1),
            publish("paid", contexts="members"),
            unpublish("old news"),
            unpublish("old match"),
        )
        now = time.time()
        server.send(
            did("local", "news", at=now),
            *(did("local", id, "seen", now, source="news") for id in ("more news", "old news", "never")),
            did("fan", "match", at=now),
            did("fan", "old match", "click", now, source="match"),
            did("late", "over", "click", now),
            did("member", "paid", at=now),
            did("member", "news", "click", now, source="paid"),
            search("ferry cup", 3, 10),
        )
        yield server


def report(server, name, context="default"):
    return server.client.get(f"/report/{name}", params={"context": context}).raise_for_status().json()


@pytest.mark.parametrize(
    ("context", "items", "rate", "visits"),
    [
        ("default", {"more news", "old news", "never"}, 0, [2, 0, 0]),
        ("sport", {"old match", "over"}, 1, [2, 1, 0]),
        ("members", {"news", "more news", "old news", "never"}, 0.25, [2, 1, 0]),
    ],
)
def test_clicks_and_flow_keep_to_the_context(server, context, items, rate, visits):
    clicks = report(server, "clicks", context)
    assert ({row["id"] for row in clicks["items"]}, clicks["kinds"][0]["rate"]) == (items, rate)
    assert report(server, "flow", context)["visits"] == visits


def test_flow_refuses_an_unknown_context(server):
    assert server.client.get("/report/flow?context=sprot").status_code == 400


def test_the_labels_in_demand_keep_to_the_context(server):
    def labels(context):
        return {row["label"]: row["items"] for row in report(server, "searches", context)["labels"]}

    assert (labels("default"), labels("sport")) == ({"ferry": 2}, {"ferry": 1, "cup": 1})


def test_a_split_counts_only_its_own_contexts(server):
    arms = report(server, "clicks", "sport")["split"][:2]
    assert [sum(arm[field] for arm in arms) for field in ("count", "out_of")] == [0, 3]


def test_a_few_readers_who_agree_do_not_make_a_narrow_interval(command):
    command.configure(SETTINGS + SPLIT)
    with command.serve() as server:
        now = time.time()
        server.send(
            *(
                did(f"r{reader}", item, "click" if item < 2 + reader % 2 else "seen", now)
                for reader in range(10)
                for item in range(50)
            )
        )
        # Five readers may well miss the one in ten who clicks most of what is shown.
        assert all(arm["rate"] < 0.07 < 0.15 < arm["high"] for arm in report(server, "clicks")["split"][:2])


def test_what_is_gone_stays_in_the_reports_of_a_site_with_one_context(command):
    command.configure("[contexts.site]")
    items = [publish(id, contexts="site") for id in ("here", "gone")]
    command.load(*items, unpublish("gone"), did("r", "gone", "click"), did("s", "never", "seen"))
    assert command.json("report", "clicks", "--context", "site")["kinds"][0]["rate"] == 0.5
