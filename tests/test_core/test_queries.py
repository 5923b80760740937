import pytest

from schemas.errors import UsageError
from schemas.times import DAY
from tests.support.events import BY_LABELS, NOW, context, publish, tagged, unpublish

PAID = BY_LABELS + context("paid", 'includes = ["default"]', labels=1)


def test_the_context_decides_what_may_appear(site):
    site.open(PAID).send(
        *tagged("a", "b"), *tagged("premium", context="Paid"), *tagged("lost", contexts=["piad"])
    )
    assert site.lists() == {"a": ["b"], "b": ["a"]}
    assert site.similar("a", context="paid") == ["b", "premium"]
    assert site.similar("premium") == site.similar("lost") == ["a", "b"]
    assert site.status().unknown_contexts == {"piad": 1}
    with pytest.raises(UsageError, match="unknown context 'piad'"):
        site.similar("a", context="piad")


def test_a_list_keeps_to_one_language_unless_asked(site):
    site.open('default_language = "nl"\n' + BY_LABELS)
    site.send(
        *tagged("a"),
        *tagged("b", language="nl-BE"),
        *tagged("c", language="zh"),
        *tagged("d", language="zh-HK"),
    )
    assert site.lists() == {"a": ["b"], "b": ["a"], "c": [], "d": []}
    assert site.similar("a", language="zh-TW") == ["d"]
    assert site.similar("a", language="any") == ["b", "c", "d"]


@pytest.fixture
def long_tail(site):
    """Twenty items; lists of two."""
    site.open("top_k = 2\n" + BY_LABELS).send(*tagged(*"abcdefghijklmnop", published_at=NOW - 9 * DAY))
    site.send(
        publish("w", labels=["shared", "rare"]),
        *tagged("x", type="Video"),
        *tagged("y", categories="Art"),
        *tagged("z", categories="Music", type="audio", published_at=NOW - 3 * DAY),
    )
    return site


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"limit": 10}, "bcdefghijk"),
        ({"limit": 3, "offset": 14}, "pxy"),
        ({"offset": 19}, ""),
        ({"limit": 3, "exclude": [*"bce", "unknown"]}, "dfg"),
        ({"type": ["VIDEO"]}, "x"),
        ({"type": ["video", "audio"]}, "xz"),
        ({"category": ["art"]}, "y"),
        ({"label": ["Rare"]}, "w"),
        ({"category": ["art"], "type": ["audio"]}, ""),
        ({"max_age_days": 2}, "xyw"),
        ({"max_age_days": 2, "min_score": 0.75}, "xy"),
    ],
)
def test_filters_and_pages_reach_past_top_k(long_tail, query, expected):
    assert "".join(long_tail.similar("a", **query)) == expected


def test_lists_refill_however_many_items_go(long_tail):
    long_tail.send(*(unpublish(id) for id in "bcdefghijklmn"))
    assert long_tail.lists()["a"] == ["o", "p"]
    assert long_tail.faults() == []


def test_status_counts_what_events_carried_in_vain(site):
    site.open().send(publish("a", titel="x"), publish("b", titel="y", autor="z"))
    assert site.status().ignored_fields == {"titel": 2, "autor": 1}
    assert "titel (2), autor (1)" in site.status().notes[0]


def test_made_up_field_names_take_bounded_room(site):
    site.open().send(publish("a", **{f"field{n}": n for n in range(5000)}))
    assert len(site.status().ignored_fields) == 201
