"""What a CMS marks as hidden or for members is never public, however the event spells it."""

import json

import pytest

from tests.support.events import BY_LABELS, EARLIER, NOW, context, edit, publish, tagged, unpublish

SETTINGS = BY_LABELS + context("members", labels=1) + context("paid", labels=1)


def placed(command):
    """The ids in each context."""
    return {
        name: sorted(
            json.loads(line)["id"] for line in command.run("export", "--context", name).stdout.split()
        )
        for name in ("default", "members", "paid")
    }


def test_flags_and_other_letter_cases_hold_on_a_publish(command):
    command.configure(SETTINGS)
    command.load(
        *tagged("open", draft=False, status="Published", visibility="public", published=True, password=""),
        *tagged("withdrawn", at=EARLIER - 1),
        *tagged("withdrawn", isDraft="yes", title="Embargoed", premium="perhaps"),
        *tagged("private", status="private"),
        *tagged("later", published="2999-01-01"),
        *tagged("over", expiresAt="2001-01-01"),
        *tagged("club", visibility="members", contexts=["default"]),
        *tagged("walled", paywall=True, context="default"),
        *tagged("cased", Contexts=["members"]),
        {"Event": "publish", "ID": "tiers", "Visibility": "paid"},
    )
    assert placed(command) == {"default": ["open"], "members": ["cased", "club", "walled"], "paid": ["tiers"]}
    assert command.json("status")["ignored_fields"] == {}
    assert "Embargoed" not in command.run("export", "--events").stdout


def test_on_an_edit_they_only_restrict_also_after_an_export(command):
    command.configure(SETTINGS)
    command.load(
        *tagged("drafted", "walled", "freed"),
        *tagged("hidden", draft=True),
        *tagged("club", paywall=True),
        *tagged("tiers", visibility="paid"),
        edit("drafted", NOW, draft=True),
        edit("walled", NOW, paywall=True, contexts="default"),
        edit("freed", NOW - 1, paywall=True),
        edit("freed", NOW, contexts="default"),
        edit("hidden", NOW, draft=False, status="published"),
        edit("club", NOW, paywall=False, visibility="public"),
        edit("tiers", NOW, paywall=True),
    )
    moved = command.beside("moved")
    moved.load(*command.run("export", "--events").stdout.splitlines())
    expected = {"default": ["freed"], "members": ["club", "walled"], "paid": ["tiers"]}
    assert placed(command) == placed(moved) == expected


def test_what_can_be_read_in_two_ways_is_rejected_by_name(command):
    unclear = [
        publish("a", draft="perhaps"),
        publish("b", contexts="default", CONTEXTS="members"),
        publish("c", status="scheduled"),
    ]
    said = command.load(*unclear, status=1).stderr
    assert ":1: draft: must be true or false" in said and ":2: contexts: is given twice" in said
    assert ":3: status: it is scheduled, and has no date" in said


def placed_also_after_an_export(command):
    moved = command.beside("moved")
    moved.load(*command.run("export", "--events").stdout.splitlines())
    assert placed(moved) == placed(command)
    return placed(moved)


def test_a_flag_never_widens_the_audience(command):
    command.configure(SETTINGS)
    command.load(
        *tagged("staff-1", "staff-2", "staff-3", contexts="staff"),
        *tagged("club", contexts="members"),
        *tagged("open"),
        *tagged("explicit", contexts=["Paid"], paywall=True),
        edit("staff-1", NOW, paywall=True),
        edit("staff-2", NOW, visibility="paid"),
        publish("staff-3", NOW, paywall=True, keep_fields=["contexts"]),
        edit("club", NOW, visibility="paid"),
        edit("open", NOW - 1, visibility="paid"),
        edit("open", NOW, paywall=True),
    )
    expected = {"default": [], "members": [], "paid": ["club", "explicit", "open"]}
    assert placed_also_after_an_export(command) == expected
    assert command.json("status")["unknown_contexts"] == {"staff": 3}


def test_statuses_and_dates_hide_and_an_edits_date_shows_nothing(command):
    command.configure(SETTINGS)
    command.load(
        *tagged("final", status="Final"),
        *tagged("archived", status="archived"),
        *tagged("listed", published=["2999-01-01"]),
        *tagged("postponed", "waiting", "gone", "dated"),
        edit("postponed", NOW, published="2999-01-01"),
        edit("waiting", NOW, status="future"),
        edit("listed", NOW, published="2001-01-01"),
        edit("dated", NOW, published="2001-01-01"),
        {"event": "unpublish", "id": "gone", "_id": "65f0c2"},
    )
    assert placed_also_after_an_export(command)["default"] == ["dated", "final"]
    assert "status=final (1)" in command.run("status").stdout


def test_front_matter_and_tables_read_dates_and_statuses_alike(command):
    command.configure(SETTINGS)
    (posts := command.folder / "posts").mkdir()
    flags = ["status: Accepted", "status: in_review", "publish: 2999-01-01", "published: [2999-01-01]"]
    for number, flag in enumerate(flags):
        (posts / f"{number}.md").write_text(f"---\n{flag}\n---\nText")
    rows = ["id,title,status,publish", "a,A,live,2001-01-01", "b,B,live,2999-01-01", "c,C,trashed,"]
    command.run("import", "posts", command.write(*rows, name="posts.csv"))
    assert placed(command)["default"] == ["0.md", "a"]
    assert command.json("status")["ignored_fields"] == {"status=accepted": 1}


@pytest.mark.parametrize("order", [1, -1])
def test_a_publish_that_keeps_fields_keeps_the_restrictions_from_before_a_takedown(command, order):
    command.configure(SETTINGS)
    ids = ["open", "club", "walled", "embargoed", "over"]
    before = [
        *tagged("open", "walled"),
        *tagged("club", contexts="members"),
        *tagged("embargoed", published_at="2999-01-01"),
        *tagged("over", expires_at="2001-01-01"),
        edit("walled", NOW - 2, visibility="paid"),
        *(unpublish(id, NOW - 1) for id in ids),
    ]
    after = [publish(id, NOW, keep_fields=["contexts", "published_at", "expires_at"]) for id in ids]
    first, second = [before[::order], after][::order]
    command.load(*first)
    moved = command.beside("moved")
    moved.load(*command.run("export", "--events").stdout.splitlines(), *second)
    command.load(*second)
    assert placed(command) == placed(moved) == {"default": ["open"], "members": ["club"], "paid": ["walled"]}
