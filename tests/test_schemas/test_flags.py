"""How flags, and the other spellings of a field, are read."""

import random
from contextlib import suppress

import pytest
from hypothesis import given

from recsys_core.catalogue.record import Record, Stamp, merge
from schemas.parsing import BadEventError, parse_event
from tests.support.events import NOW, as_bytes
from tests.test_schemas.test_events import ANY_JSON, parsed

LATER = "2999-01-01T00:00:00Z"


def test_a_leading_underscore_makes_another_field_but_the_same_flag():
    assert parsed(event="unpublish", _id="65f0", _type="post").id == "a"
    assert parsed(_type="post").type is None
    assert parsed(_status="draft").event == "unpublish"


def test_the_exact_spelling_wins_and_the_other_is_counted():
    event = parse_event(as_bytes({"Event": "x", "ID": "b", "event": "publish", "id": "a", "URL": "/a"}))
    assert (event.id, event.url, set(event.model_extra)) == ("a", "/a", {"Event", "ID"})


@pytest.mark.parametrize("exact", [[], None, "", "x", ["x"]])
def test_two_spellings_that_do_not_disagree(exact):
    assert parsed(contexts=exact, Contexts=["x"]).contexts == ("x",)
    assert parsed(Contexts=exact, contexts=["x"]).contexts == ("x",)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"Context": "a", "CONTEXT": "b"}, "context: is given twice"),
        ({"expires_at": LATER, "expiresAt": "2001-01-01"}, "expires_at: is given twice"),
        ({"published": "01/02/2999"}, "published: '01/02/2999' is not a time"),
        ({"publish": 2999, "event": "edit"}, "publish: '2999' is not a time"),
        ({"published": [LATER, LATER]}, "published: must be a single value"),
        ({"members": "only"}, "members: must be true or false"),
    ],
)
def test_what_is_unclear_is_rejected_unless_a_flag_hides_the_post(fields, cause):
    with pytest.raises(BadEventError, match=cause):
        parsed(**fields)
    assert parsed(**fields, draft=True).event == "unpublish"


@pytest.mark.parametrize(
    "status",
    [
        *("archived", "Trashed", "in_review", "in-review", "inReview", "inactive", "auto-draft"),
        *("pending approval", "not_published", False, 0, 0.0),
        *(["news", "draft"], {"id": 3, "name": "Draft"}, {"published": False}, {"isDraft": True}),
    ],
    ids=str,
)
def test_statuses_that_hide(status):
    assert parsed(status=status).event == parsed(event="edit", status=status).event == "unpublish"


@pytest.mark.parametrize(
    "fields",
    [
        *({"members": people} for people in (42, "42", ["Ann"], ["Ann", "Bo"])),
        *({"status": status} for status in ({}, None, True, {"id": 0, "name": "Live", "draft": False})),
        *({"draft": 0.0}, {"published": 1.0}, {"visibility": True}, {"visibility": "Visible"}),
    ],
    ids=str,
)
def test_flags_that_restrict_nothing(fields):
    assert parsed(**fields) == parsed()


def test_a_status_that_means_something_else_is_counted_by_its_word():
    event = parsed(status="Final")
    assert (event.event, list(event.model_extra)) == ("publish", ["status=final"])


@pytest.mark.parametrize(
    "fields", [{"publish": LATER}, {"published": [LATER]}, {"published": LATER, "published_at": "2001-01-01"}]
)
def test_a_date_in_a_flag_is_the_items_date(fields):
    assert parsed(**fields) == parsed(published_at=LATER)


def test_a_hash_may_be_in_upper_case():
    assert parse_event(as_bytes({"event": "erase", "reader_hash": "AB" * 16})).reader_hash == "ab" * 16


@pytest.mark.parametrize("flag", ["status", "published", "members", "paid_only", "Contexts", "keep_fields"])
@given(value=ANY_JSON)
def test_any_value_is_taken_or_refused(flag, value):
    with suppress(BadEventError):
        parsed(paywall=True, **{flag: value})


@pytest.mark.parametrize("seed", range(20))
def test_flags_and_kept_fields_give_one_record_in_any_order(seed):
    rng = random.Random(seed)
    options = [
        *({"contexts": name} for name in ("default", "staff", "members", "paid")),
        *({"paywall": True}, {"visibility": "paid"}, {"published": LATER}, {"published": "2001-01-01"}),
        *[{"keep_fields": ["contexts", "published_at"]}] * 4,
    ]

    def merged(events):
        record = Record()
        for at, event in events:
            record = merge(record, event, Stamp(NOW + at, NOW, 0, at))
        return record

    for _ in range(50):
        kinds = rng.choices(["publish", "edit", "unpublish"], k=5)
        events = [*enumerate(parsed(event=k, **rng.choice(options) | rng.choice(options)) for k in kinds)]
        assert merged(rng.sample(events * 2, 10)) == merged(events)
