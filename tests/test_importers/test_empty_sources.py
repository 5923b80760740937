"""An import that finds nothing."""

from tests.support.sources import wordpress_export, write


def test_finding_nothing_fails_and_says_why(command):
    files = {
        "notes/README.md": "Text",
        "photos/a.png": "x",
        "export.xml": wordpress_export(),
        "feed.json": "",
        "quiet.jsonl": "",
        "a.md": "Text",
    }
    write(command.folder, files)
    done = command.run("import", "notes", "photos", *list(files)[2:], status=2)
    said = " ".join(done.stderr.split())
    for words in (
        "notes: all that it holds was left out",
        "READMEs: 1 (README.md)",
        "photos: it has no Markdown",
        "export.xml: it has no posts",
        "feed.json: it is empty",
    ):
        assert words in said
    assert "import in quiet.jsonl" not in said and "visible items: 1" in done.stdout


def test_a_sync_of_an_emptied_folder_takes_force(command):
    file = write(command.folder, {"docs/a.md": "Text"})
    command.run("import", "docs")
    file.unlink()
    assert "Nothing was changed" in " ".join(command.run("import", "--sync", "docs", status=2).stderr.split())
    assert command.json("import", "--sync", "--force", "docs")["unpublished"] == 1
