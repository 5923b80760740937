"""What a CMS marks as hidden or for members is never public, however the event spells it."""

import json

from tests.support.events import BY_LABELS, EARLIER, NOW, context, edit, publish, tagged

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
