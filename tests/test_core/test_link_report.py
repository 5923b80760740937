import csv

import pytest

from schemas.errors import UsageError
from streams.cli.editor_tables import print_csv, show_report
from tests.support.events import BY_LABELS, NOW, curate, edit, publish, unpublish


def article(id, age, labels="xy", **fields):
    return publish(
        id, NOW - 100 - age, **{"title": id.upper(), "url": f"/{id}", "labels": list(labels)} | fields
    )


def orphans(site, **query):
    report = site.report("links", **query)
    return [(orphan.id, [source.id for source in orphan.link_from]) for orphan in report.orphans]


def test_orphans_come_with_the_related_articles_of_their_context_and_language(site):
    site.open(BY_LABELS + "\n[contexts.staff]").send(
        article("a", 1, links=["/b", "/a", "/far", "/fr"]),
        article("b", 2, "x"),
        article("c", 3),
        article("far", 4, "z"),
        article("fr", 5, language="fr"),
        article("memo", 6, contexts="staff"),
        article("later", 7, links="/c", published_at=NOW + 500),
        curate("a", NOW, pinned=["fr", "far", "b"]),
    )
    assert orphans(site) == [("a", ["c", "b"]), ("c", ["a", "b"])]
    assert orphans(site, context="staff") == [("memo", [])]
    report = site.report("links", limit=1)
    assert (len(report.orphans), report.orphan_count, report.notes) == (1, 2, [])
    site.send(unpublish("a", NOW), edit("c", NOW, links=["far", "fr"]))
    assert orphans(site) == [("b", ["c"]), ("c", ["b"])]
    with pytest.raises(UsageError, match="no period"):
        site.report("links", days=7)


def test_it_says_what_a_site_lacks_and_prints_a_row_for_each_link(site, capsys):
    site.open(BY_LABELS).send(
        article("a", 1, url=None), article("b", 2, url=None), article("c", 3, "z", url=None)
    )
    assert "No item has a url" in site.report("links").notes[0]
    site.send(edit("b", NOW, url="/b"))
    show_report(report := site.report("links"))
    printed = capsys.readouterr().out
    assert "A  (no url)\n  from B  /b\n" in printed and "No link leads" in printed
    print_csv(report)
    rows = csv.DictReader(capsys.readouterr().out.splitlines())
    assert [(row["id"], row["from_id"], row["from_url"]) for row in rows] == [
        ("a", "b", "/b"),
        ("b", "a", ""),
        ("c", "", ""),
    ]
