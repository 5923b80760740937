"""Times as people, spreadsheets and feeds write them."""

import pytest

from streams.importers.values import written_time


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("2024/7/9", "2024-07-09T00:00:00"),
        ("2024/7/9 8:05", "2024-07-09T08:05:00"),
        ("9.7.2024", "2024-07-09T00:00:00"),
        ("9-Jul-2024", "2024-07-09T00:00:00"),
        ("July 9, 2024 8:05 PM", "2024-07-09T20:05:00"),
        ("Tue, 09 Jul 2024 08:05:00 GMT", "2024-07-09T08:05:00+00:00"),
        ("\n  Tue, 9 Jul 24 08:05 UT\n", "2024-07-09T08:05:00+00:00"),
        ("09 Jul 98 08:05:00 -0400", "1998-07-09T08:05:00-04:00"),
        ("Tue, 09 Jul 2024 08:05:00 +05:30", "2024-07-09T08:05:00+05:30"),
        ("Tue, 09 Jul 2024 08:05:00 GMT+2", "2024-07-09T08:05:00+02:00"),
        ("2024-07-09 08:05 UTC-3:30", "2024-07-09T08:05:00-03:30"),
        ("Tue Jul 09 2024 08:05:00 GMT+0800 (China Standard Time)", "2024-07-09T08:05:00+08:00"),
        ("2024-07-09 08:05:00 +0800 CST", "2024-07-09T08:05:00+08:00"),
        ("Tue, 09 Jul 2024 08:05:00 CEST", "2024-07-09T08:05:00+02:00"),
        ("Tue Jul  9 08:05:00 JST 2024", "2024-07-09T08:05:00+09:00"),
        ("Tue, 09 Jul 2024 08:05:00 EDT", "2024-07-09T08:05:00-04:00"),
    ],
)
def test_a_time_with_one_meaning_is_read(text: str, meant: str) -> None:
    assert written_time(text) == written_time(text, rfc822=True) == meant


@pytest.mark.parametrize(
    "text",
    [
        "07/09/2024",
        "07/09/2024 08:05 GMT +0100",
        "Tue, 07/09/2024",
        "2024/13/7",
        "7.13.2024",
        "July 2024",
        "9 Jul 24",
        "24 Jul 09 at 08:05 +0100",
        "Tue, 09 Jul 2024 08:05:00 IST",
        "Tue, 09 Jul 2024 08:05:00 BST",
        "Tue, 09 Jul 2024 08:05:00 EST+5",
        "Tue, 09 Jul 2024 08:05:00 +9900",
        "Tue, 31 Jun 2024 08:05:00 GMT",
    ],
)
def test_any_other_is_left_as_written(text: str) -> None:
    assert written_time(text) == written_time(text, rfc822=True) == text


@pytest.mark.parametrize(("zone", "offset"), [("CST", "-06:00"), ("PST", "-08:00")])
def test_some_zones_have_one_meaning_only_in_rfc_822(zone: str, offset: str) -> None:
    text = f"Tue, 09 Jan 2024 08:05:00 {zone}"
    assert written_time(text) == text
    assert written_time(text, rfc822=True) == f"2024-01-09T08:05:00{offset}"
