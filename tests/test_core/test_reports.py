import random

import pytest

from benchmarks.intervals import AUDIENCES, coverage
from recsys_core.reports.intervals import ClusteredRate, difference
from schemas.errors import UsageError
from schemas.times import DAY
from tests.support.events import BY_LABELS, EARLIER, NOW, context, curate, did, erase, publish, search, tagged

SPLIT = '[split]\nname = "dates"\ncontexts = ["default", "trial"]\n'
TRIAL = context("trial", 'includes = ["default"]', type=1)


def walk(reader, items, start=EARLIER, **fields):
    return [did(reader, item, at=start + step, **fields) for step, item in enumerate(items)]


def test_flow_counts_different_pages_in_each_visit(site):
    site.open().send(*walk("one", "aaa"), *walk("two", "aba"), *walk("four", "abcd"), *walk("four", "a", NOW))
    site.send(did("one", "b", "seen"), did("idle", "b", "seen"))
    report = site.report("flow")
    assert report.visits == [4, 2, 1, 1]
    assert [(step.rate, step.onward_rate) for step in report.steps[:3]] == [
        (1, None),
        (0.5, 0.5),
        (0.25, 0.5),
    ]
    site.send(erase("four"))
    assert site.report("flow").visits == [2, 1, 0]


def test_a_session_is_one_visit_however_long(site):
    site.open().send(
        *walk("r", "a", session="1"), *walk("r", "b", session="2"), *walk("r", "c", NOW, session="1")
    )
    assert site.report("flow").visits == [2, 1, 0]


def test_a_period_is_in_the_sites_zone_and_includes_its_last_day(site):
    site.open('timezone = "Asia/Tokyo"')
    site.send(*(did(f"r{day}", "a", at=f"2025-06-{day}T16:00:00Z") for day in (10, 11, 12, 13)))
    report = site.report("flow", since="2025-06-12", until="2025-06-13")
    assert [(day.day, day.visits) for day in report.days] == [("2025-06-12", 1), ("2025-06-13", 1)]
    assert (
        site.report("flow", days=2).visits[0] == 1
        and site.report("flow", since="2030-01-01").steps[0].rate is None
    )


@pytest.mark.parametrize(
    ("name", "query", "cause"),
    [
        ("flow", {"since": "last week"}, "since: 'last week' is not a time"),
        ("flow", {"since": "2025-02-01", "until": "2025-01-01"}, "before until"),
        ("clicks", {"since": "2025-02-01", "days": 3}, "not both"),
        ("searches", {"days": 3}, "no period"),
    ],
)
def test_a_period_that_makes_no_sense_is_refused(site, name, query, cause):
    with pytest.raises(UsageError, match=cause):
        site.open().report(name, **query)


def test_clicks_by_kind_of_list_and_by_item(site):
    site.open(BY_LABELS).send(
        *tagged(*"abc", title="T"), publish("lonely"), publish("pinned"), curate("a", pinned="pinned")
    )
    for reader in "rs":
        site.send(
            *(
                did(reader, item, "seen", EARLIER + n, source="a", via="similar")
                for item in "bc"
                for n in (0, 1)
            )
        )
    site.send(
        did("r", "b", "click", source="a", via="Similar"), did("s", "c", "click", via="feed"), did("s", "a")
    )
    report = site.report("clicks")
    assert [(row.via, row.shows, row.clicks, row.rate) for row in report.kinds] == [
        ("similar", 4, 1, 0.25),
        ("feed", 1, 1, 1),
    ]
    assert [(row.id, row.title, row.shows, row.clicks) for row in report.items] == [
        ("c", "T", 3, 1),
        ("b", "T", 2, 1),
    ]
    assert [row.id for row in report.unlisted] == ["lonely"]


def test_a_click_that_names_no_list_belongs_to_the_latest_show(site):
    site.open().send(did("r", "b", "seen", EARLIER, source="a", via="similar"), did("r", "b", "click"))
    assert [(row.via, row.shows, row.clicks) for row in site.report("clicks").kinds] == [("similar", 1, 1)]


def test_a_querys_figures_come_from_its_pages_when_those_have_more(site):
    site.open().send(search("x", 1, 10, position=30), search("x", 50, 500, position=2, url="/x"))
    assert [(row.clicks, row.impressions, row.position) for row in site.report("searches").queries] == [
        (50, 500, 2)
    ]


def test_clicks_whose_shows_were_dropped_do_not_raise_the_rate(site):
    shows = [did("keen", n, "seen", EARLIER + n) for n in range(3000)]
    site.open().send(*shows, *(did("keen", n, "click", EARLIER + n) for n in range(0, 3000, 10)))
    assert site.report("clicks").kinds[0].rate == pytest.approx(0.1, abs=0.002)


def test_a_split_answers_each_reader_from_one_arm_and_compares_them(site):
    site.open(BY_LABELS).send(
        *tagged("a", "b", type="x"), publish("c", type="x"), *walk("before", "ab", NOW - DAY)
    )
    site.now = EARLIER
    site.open(SPLIT + BY_LABELS + TRIAL).send()
    site.now = NOW
    site.send(*walk("late arrival", "ab", EARLIER - 9))
    readers = [f"reader{n}" for n in range(400)]
    trial = [reader for reader in readers if site.similar("a", reader=reader) == ["b", "c"]]
    assert 170 < len(trial) < 230 and site.similar("a") == ["b"]
    site.send(*(event for reader in readers for event in (did(reader, "a"), did(reader, "b", "seen"))))
    site.send(*(did(reader, "b", "click") for reader in trial[:60]))
    rows = site.report("clicks").split
    assert [(row.arm, row.count, row.out_of) for row in rows[3:5]] == [
        ("default", 0, 400 - len(trial)),
        ("trial", 60, len(trial)),
    ]
    assert rows[2].arm == "trial - default" and 0 < rows[2].low < 60 / len(trial) < rows[2].high


def test_the_interval_is_wilsons_when_each_reader_has_one_trial():
    rate = ClusteredRate()
    for number in range(1000):
        rate.add(number < 100, 1)
    assert rate.estimate() == pytest.approx((0.1, 0.0829, 0.1202), abs=0.0001)


def test_equal_arms_differ_in_about_one_trial_of_twenty_however_unlike_the_readers():
    rng = random.Random(1)

    def arm():
        rate = ClusteredRate()
        for _ in range(150):
            shows, keenness = rng.choice([2, 5, 40]), rng.choice([0.01, 0.05, 0.5])
            rate.add(sum(rng.random() < keenness for _ in range(shows)), shows)
        return rate.estimate()

    gains = [difference(arm(), arm()) for _ in range(400)]
    assert 8 <= sum(not gain.low <= 0 <= gain.high for gain in gains) <= 32


@pytest.mark.parametrize("readers", [10, 30])
@pytest.mark.parametrize("audience", AUDIENCES)
def test_intervals_hold_the_truth_with_few_readers(audience, readers):
    assert min(coverage(audience, readers, trials=500)) > 0.9


def test_searches_in_demand_poorly_placed_and_unanswered(site):
    site.open().send(
        publish("ferry", title="Island ferry timetable", labels="Ferry", url="https://example.org/ferry"),
        publish("bus", title="Night bus fares", text="The island has one bus."),
        search("ferry timetables", 40, 100, position=2),
        search("how much are the bus fares", 1, 900, position=14.5),
        search("island dentist emergency", 0, 300, position=60),
        search("boat times", 3, 20, position=4, url="http://example.org/ferry/"),
    )
    report = site.report("searches")
    assert [(row.clicks, row.id) for row in report.queries] == [
        (40, "ferry"),
        (3, "ferry"),
        (1, "bus"),
        (0, None),
    ]
    assert [row.impressions for row in report.poorly_placed] == [900, 300]
    assert [row.query for row in report.unanswered] == ["island dentist emergency"]
    assert dict(report.labels[0]) == {"label": "ferry", "items": 1, "clicks": 40, "impressions": 100}
