"""Characters that XML forbids, in a WordPress export."""

import tracemalloc

import pytest

from schemas.errors import TooLargeError, UsageError
from streams.importers.cms.xml_mending import mended
from streams.importers.files import open_source
from tests.support.sources import events_in, wordpress_export, wordpress_post, write


def export(title, body=""):
    posts = wordpress_post(1, title="TITLE", body=body), wordpress_post(2)
    return wordpress_export(*posts).replace("TITLE", title)


@pytest.mark.parametrize(
    ("written", "title", "warns"),
    [
        ("R&D & more&", "R&D & more&", False),
        ("Caf&eacute; &hellip; &unheard; &#;", "Café … &unheard; &#;", False),
        ("1 < 2 ]]> 0", "1 < 2 ]]> 0", False),
        ("<!-- <![CDATA[ -->A & B", "A & B", False),
        ("A <em>new</em> pier", "A new pier", False),
        ("&#X41;&#55357;&#56832;&#55357;&#1114112;", "A😀\ufffd\ufffd", False),
        ("Ti\x00d\x1be\uffff", "Tide", True),
        ("Ti&#0;d&#x0B;e", "Tide", True),
    ],
)
def test_one_bad_character_costs_no_post(tmp_path, written, title, warns):
    path = write(tmp_path, {"a.xml": export(written)})
    assert [event["title"] for event in events_in(path).values()] == [title, "A title"]
    source = open_source(path)
    list(source)
    assert ["control characters" in note for note in source.notes] == [True] * warns


def test_cdata_stays_as_it_is(tmp_path):
    body = "<p>a & b &nbsp; &#0; < c <!-- &#55357;&#56832; "
    path = write(tmp_path, {"a.xml": export("A & B", f"{body}]]]]><![CDATA[> &")})
    assert events_in(path)["1"]["html"] == f"{body}]]> &"


def test_an_export_that_is_cut_anywhere_is_refused(tmp_path):
    whole = export("A & B", "a\x00 & b")
    for end in range(whole.index("<channel>"), len(whole), 7):
        with pytest.raises(UsageError, match="cut short"):
            events_in(write(tmp_path, {"a.xml": whole[:end] + "\x00" * 9}))


def test_a_hole_does_not_join_two_posts(tmp_path):
    whole = wordpress_export(wordpress_post(1, body="FROM"), wordpress_post(2, body="TO"))
    start, end = whole.index("FROM"), whole.index("TO")
    with pytest.raises(UsageError, match="overwritten with NUL"):
        events_in(write(tmp_path, {"a.xml": whole[:start] + "\x00" * (end - start) + whole[end:]}))


def test_repairs_have_a_limit(monkeypatch):
    monkeypatch.setattr("streams.importers.cms.xml_mending._MOST_REPAIRS", 3)
    assert mended(b"&&&", "a.xml", set()) == b"&amp;" * 3
    with pytest.raises(TooLargeError, match="not escaped"):
        mended(b"&&&&", "a.xml", set())


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be"])
def test_utf_16_is_not_taken_for_nul_bytes(tmp_path, encoding):
    assert (
        events_in(write(tmp_path, {"a.xml": export("Фарватер").encode(encoding)}))["1"]["title"] == "Фарватер"
    )


def test_memory_follows_the_size_and_not_the_repairs():
    content = b"a & b " * 20_000
    tracemalloc.start()
    result = mended(content, "a.xml", set())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result == b"a &amp; b " * 20_000 and peak < 5 * len(content)


def test_the_escapes_of_iso_2022_are_no_control_characters(tmp_path):
    feed = "<rss><channel><item><guid>a</guid><title>港の船</title></item></channel></rss>"
    (tmp_path / "a.xml").write_text(f'<?xml version="1.0" encoding="ISO-2022-JP"?>{feed}', "iso-2022-jp")
    assert events_in(tmp_path / "a.xml")["a"]["title"] == "港の船"
