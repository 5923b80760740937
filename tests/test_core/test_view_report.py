"""Views and finishes: worked examples, and random streams against a plain count."""

import random
from collections import defaultdict
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from schemas.times import DAY
from tests.support.events import EARLIER, NOW, alias, did, erase, publish, unpublish

MEMBERS = '[contexts.members]\nincludes = ["default"]\n'
OWN_ACTIONS = """
[feedback.actions]
impression = { outcome = 0 }
pageview = { outcome = 0.5 }
read = { outcome = 1 }
like = { outcome = 1 }
finish = { outcome = 0.9 }
"""


def figures(rows, name):
    return [(getattr(row, name), row.views, row.finishes) for row in rows]


def test_an_item_counts_once_in_a_visit_and_a_finish_is_a_view_too(site):
    site.open().send(
        *(did("keen", "a", action, EARLIER + n) for n, action in enumerate(["view", "finish"] * 3)),
        did("keen", "a", at=NOW),
        did("quiet", "b", "finish"),
        *(did("idle", "c", action) for action in ("seen", "dismiss")),
    )
    report = site.report("views")
    assert figures(report.items, "id") == [("a", 2, 1), ("b", 1, 1)] and report.notes == []
    report = site.report("views", limit=1)
    assert (report.views, report.finishes, report.rate) == (3, 2, 0.666667)
    assert (len(report.items), report.item_count) == (1, 2)


def test_a_finish_after_midnight_belongs_to_the_day_of_its_view(site):
    site.open('timezone = "Asia/Tokyo"').send(
        did("r", "a", "view", "2025-06-09T23:55:00+09:00"),
        did("r", "a", "finish", "2025-06-10T00:05:00+09:00"),
        did("r", "b", "view", "2025-06-10T00:06:00+09:00"),
    )
    monday, tuesday = ("2025-06-09", 1, 1), ("2025-06-10", 1, 0)
    assert figures(site.report("views").days, "day") == [monday, tuesday]
    until, since = site.report("views", until="2025-06-09"), site.report("views", since="2025-06-10")
    assert figures(until.days, "day") == [monday] and "Every view was finished" in until.notes[0]
    assert figures(since.days, "day") == [tuesday] and "No view was finished" in since.notes[0]
    empty = site.report("views", since="2025-06-11")
    assert (empty.views, empty.rate, empty.notes) == (0, None, [])


def test_a_sites_own_actions_count_by_their_outcome(site):
    actions = ("impression", "pageview", "read", "like", "finish")
    site.open(OWN_ACTIONS).send(*(did("r", action, action) for action in actions))
    report = site.report("views")
    assert figures(report.items, "id") == [
        ("finish", 1, 1),
        ("read", 1, 1),
        ("like", 1, 0),
        ("pageview", 1, 0),
    ]
    assert report.notes == ["These actions have the outcome 1, so they count as finishes too: read."]


def test_a_members_item_keeps_to_its_context_and_a_hidden_one_has_no_title(site):
    site.open(MEMBERS).send(
        publish("free", title="Free"),
        publish("later", title="Embargoed", published_at=NOW + DAY),
        *(publish(id, title="Paid", contexts="members") for id in ("paid", "withdrawn")),
        unpublish("withdrawn"),
        *(did("r", id) for id in ("free", "later", "paid", "withdrawn")),
    )
    public, members = (site.report("views", context=name) for name in ("default", "members"))
    assert [(row.id, row.title) for row in public.items] == [("free", "Free"), ("later", None)]
    assert [row.title for row in members.items] == ["Free", None, "Paid", None]
    assert (public.views, public.days[0].views, members.views) == (2, 2, 4)


def plain_views(events):
    """The time, item and whether it was finished, of each view."""
    visits, runs = defaultdict(list), {}
    for event in sorted(events, key=lambda event: event["at"]):
        reader, visit = event["reader"].removeprefix("was-"), event["session"]
        if not visit:
            visit, end = runs.get(reader, (0, 0))
            visit += event["at"] - end > 1800
            runs[reader] = visit, event["at"]
        if event["action"] not in ("seen", "dismiss", "impression"):
            visits[reader, visit, event["item"]].append(event)
    return [
        (found[0]["at"], item, any(event["action"] in ("finish", "read") for event in found))
        for (_, _, item), found in visits.items()
    ]


def counted(pairs):
    groups = defaultdict(list)
    for name, is_finished in pairs:
        groups[name].append(is_finished)
    return sorted((name, len(group), sum(group)) for name, group in groups.items())


@pytest.mark.parametrize("seed", range(4))
def test_the_figures_equal_a_plain_count(site, seed):
    rng = random.Random(seed)
    zone = ZoneInfo(["UTC", "America/St_Johns", "Asia/Kathmandu", "Pacific/Kiritimati"][seed])
    actions = ["view", "view", "finish", "seen", "click", "dismiss", "like", "impression", "pageview", "read"]
    midnight = datetime(2025, 6, 10, tzinfo=zone).timestamp()
    events = [
        did(
            f"{rng.choice(['', 'was-'])}r{rng.randrange(8)}",
            rng.choice(["a", "b", "c", "paid"]),
            rng.choice(actions),
            midnight + rng.randrange(4) * DAY + rng.randrange(-40, 40) * 100,
            session=rng.choice([None, None, None, "s1", "s2"]),
        )
        for _ in range(600)
    ]
    stream = [*events, *events[:50], *(alias(f"r{n}", f"was-r{n}") for n in range(8)), erase("r0")]
    rng.shuffle(stream)
    site.open(f'timezone = "{zone}"\n{MEMBERS}{OWN_ACTIONS}')
    site.send(*map(publish, "abc"), publish("paid", contexts="members"), *stream)
    views = plain_views(event for event in events if not event["reader"].endswith("r0"))
    for context in ("default", "members"):
        for since, until in [("2025-06-01", "2025-06-30"), ("2025-06-10", "2025-06-11"), ("2025-06-12",) * 2]:
            expected = [
                (day, item, is_finished)
                for at, item, is_finished in views
                if since <= (day := f"{datetime.fromtimestamp(at, zone):%F}") <= until
                and (item != "paid" or context == "members")
            ]
            report = site.report("views", context=context, since=since, until=until)
            assert figures(report.days, "day") == counted((day, done) for day, _, done in expected)
            assert sorted(figures(report.items, "id")) == counted((item, done) for _, item, done in expected)
            assert (report.views, report.finishes) == (len(expected), sum(done for *_, done in expected))
            for row in (report, *report.days, *report.items):
                assert row.rate == round(row.finishes / row.views, 6) <= 1
