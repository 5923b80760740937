"""A page can stop being one while its file stays, which changes no folder's time."""

import os

import pytest

from streams.cli.importing.sync import removals
from streams.importers.files import open_source
from streams.service.operations import ImportPart
from tests.support.events import NOW
from tests.support.markdown import page
from tests.support.pages import SONGS, STORM, article, meta
from tests.support.sources import load, write

BUILT = {"a.html": article("A", STORM), "b.html": article("B", SONGS)}
JEKYLL = {"_config.yml": "", "a.md": page(), "old/b.md": page()}


@pytest.mark.parametrize(
    ("files", "change"),
    [
        (BUILT, {"b.html": meta("robots", "noindex") + BUILT["b.html"]}),
        (JEKYLL, {"old/b.md": "No front matter"}),
        (JEKYLL, {"_config.yml": "exclude: [old]"}),
    ],
)
def test_a_sync_removes_the_newest_page_once_it_is_left_out(site, tmp_path, files, change):
    folder = write(tmp_path / "pages", files)
    for path in (folder, *folder.rglob("*")):
        os.utime(path, (NOW - 30, NOW - (20 if path.stem == "b" else 30)))
    kept, _ = load(site.open(), folder)
    os.utime(write(folder, change), (NOW - 10, NOW - 10))
    gone = removals(site.service, [open_source(folder)], None, force=True, dry_run=False)
    site.service.import_part(ImportPart(gone, more=False))
    assert load(site, folder) == [kept]
