"""Writing links into built pages."""

import os
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streams.cli.exporting.built_pages import fill_pages
from streams.cli.exporting.slots import slots_in, with_lists
from tests.support.events import NOW, unpublish
from tests.support.pages import SLOT, SONGS, article, canonical, meta
from tests.support.sources import load, write

LIST = '<ul class="seealso-list"><li>A link</li></ul>'
NO_SLOTS = [
    "<!-- <div data-seealso></div> -->",
    "<script>'<div data-seealso></div>'</script>",
    "<TEXTAREA><div data-seealso></div></TEXTAREA>",
    '<a title="<div data-seealso></div>">',
    '<p>Write data-seealso, where a < b &amp; it\'s "fine".\r\n',
    "<div data-seealso-ignore>é\ufeff</div>",
    '<ul class="seealso-list"><li>Not in a slot</ul>',
]
SLOTS = {  # and what each becomes
    SLOT: f"<aside data-seealso><h2>Read on</h2>{LIST}</aside>",
    "<DIV\nHIDDEN='' DATA-SEEALSO=a><div></div></DIV >": f"<DIV DATA-SEEALSO=a><div></div>{LIST}</DIV >",
    '<div hidden=""data-seealso title="a>b"></div>': f'<div data-seealso title="a>b">{LIST}</div>',
    "<div data-seealso><ul class='x seealso-list'><ul></ul></ul>.</div>": f"<div data-seealso>{LIST}.</div>",
}


def filled(page, markup=LIST):
    return with_lists(page, [(slot, markup) for slot in slots_in(page)])


@given(st.lists(st.sampled_from([*NO_SLOTS, *SLOTS]), max_size=8))
def test_only_the_elements_change_and_only_once(pieces):
    once = filled("".join(pieces))
    assert once == "".join(SLOTS.get(piece, piece) for piece in pieces) == filled(once)
    assert filled(once, "").count("seealso-list") == pieces.count(NO_SLOTS[-1])


def fill(site, folder, **defaults):
    return fill_pages(site.service, folder, "default", {"list": "similar", "limit": None} | defaults)


def links(file):
    lists = re.findall('<ul class="seealso-list">(.*?)</ul>', file.read_text())
    return [re.findall('<a href="(.*?)"', one) for one in lists]


@pytest.fixture
def public(site, tmp_path):
    def with_pages(**pages):
        files = {f"{name}/index.html": page for name, page in pages.items()}
        for name in write(tmp_path / "public", files).parent.rglob("*.html"):
            os.utime(name, (NOW - 100, NOW - 100))
        load(site.open(), tmp_path / "public")
        return tmp_path / "public"

    return with_pages


def test_each_element_gets_its_own_list_and_no_link_repeats(site, public):
    slots = """<div data-seealso data-label='["Sea"]' data-limit=1></div><div data-seealso></div>"""
    folder = public(
        a=article("A", slot=slots), b=article("B"), c=article("C", SONGS, meta("article:tag", "Sea"))
    )
    assert fill(site, folder).changed == 3
    assert links(folder / "a/index.html") == [["../c/"], ["../b/"]]


def test_titles_stay_text_and_dates_are_in_the_items_language(site, public):
    slot = '<div data-seealso data-images data-show="date authors summary"></div>'
    head = canonical("https://example.org/b/") + meta("article:published_time", "2025-03-14")
    head += meta("description", "x &lt; y") + meta("author", "A &amp; B") + meta("og:image", "b.png?&quot;")
    folder = public(
        a=article("A", slot=slot, language="de"), b=article("&lt;b&gt;", head=head, language="de")
    )
    fill(site, folder)
    assert (
        '<ul class="seealso-list"><li><a href="https://example.org/b/">'
        '<img src="https://example.org/b/b.png?&quot;" alt="" loading="lazy">'
        '<span lang="de" dir="auto">&lt;b&gt;</span></a> '
        '<time class="seealso-date" datetime="2025-03-14T00:00:00Z">14. März 2025</time> '
        '<span class="seealso-authors" dir="auto">A &amp; B</span> '
        '<p class="seealso-summary" lang="de" dir="auto">x &lt; y</p></li></ul>'
    ) in (folder / "a/index.html").read_text()


def test_a_takedown_leaves_the_pages_as_they_were_built(site, public):
    folder = public(a=article("A"), b=article("B"))
    fill(site, folder)
    site.send(unpublish("/b/", NOW))
    assert fill(site, folder).no_items == ["b/index.html"]
    for name in "ab":
        assert (folder / name / "index.html").read_text() == article(name.upper(), slot=SLOT.replace(
            "data-seealso hidden", "hidden data-seealso"
        ))  # fmt: skip


@pytest.mark.parametrize(
    ("slot", "cause"),
    [
        ("<div data-seealso data-limit=-1></div>", "limit"),
        ("<div data-seealso=best></div>", "list"),
        ("<div data-seealso data-context=staff></div>", "staff"),
        ("<div data-seealso>", "no end tag"),
    ],
)
def test_a_bad_element_costs_only_its_page(site, public, slot, cause):
    folder = public(a=article("A", slot=slot), b=article("B"))
    [fault] = fill(site, folder).faults
    assert "a/index.html" in fault and cause in fault
    assert (folder / "a/index.html").read_text() == article("A", slot=slot)
    assert links(folder / "b/index.html") == [["../a/"]]


def test_nothing_outside_the_folder_is_written(site, public, tmp_path):
    folder, outside = (
        public(a=article("A"), b=article("B")),
        write(tmp_path, {"out/index.html": article("A")}),
    )
    (folder / "linked").symlink_to(outside.parent)
    (folder / "linked.html").symlink_to(outside)
    (folder / "b/.index.html.new").symlink_to(outside)
    (folder / "a/index.html").unlink()
    (folder / "a/index.html").hardlink_to(outside)
    assert fill(site, folder).changed == 2
    assert [file.read_text() for file in outside.parent.iterdir()] == [article("A")]


def test_an_interruption_leaves_whole_pages(site, public, monkeypatch):
    folder = public(a=article("A"), b=article("B"))
    (folder / "a/index.html").chmod(0o640)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        fill(site, folder)
    assert [file.read_text() for file in (folder / "a").iterdir()] == [article("A")]
    assert fill(site, folder).changed == 2 and (folder / "a/index.html").stat().st_mode & 0o777 == 0o640


def test_the_two_commands_follow_a_site_through_its_builds(command):
    def both(pages):
        write(folder, pages)
        command.run("import", "--sync", "--force", folder)
        return command.run("export", "--into", folder).stderr

    folder = command.folder / "public"
    pages = {"a.html": article("A"), "b.html": article("B"), "c.html": article("C", SONGS)}
    assert "of 3 pages" in both(pages) and links(folder / "a.html") == [["./b.html", "./c.html"]]
    assert "of 0 pages" in both({})
    (folder / "b.html").unlink()
    both({})
    assert links(folder / "a.html") == [["./c.html"]]
    both(pages)
    assert links(folder / "a.html") == [["./b.html", "./c.html"]]
    bare = write(command.folder / "bare", {"a.html": article("A", slot="")}).parent
    assert "<aside data-seealso" in command.run("export", "--into", bare, status=2).stderr
