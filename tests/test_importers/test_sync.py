"""`import --sync`, `--dry-run` and `--kafka`."""

import os

import pytest

from tests.support.events import publish
from tests.support.redis_keys import listed
from tests.support.sources import wordpress_export, wordpress_post, write
from tests.support.topics import consume


def export(command, ids, day):
    text = wordpress_export(*map(wordpress_post, ids), written=f"{day} Jun 2020 08:00:00 +0000")
    return write(command.folder, {f"export-{day}.xml": text}).name


def visible(command):
    return command.json("status")["items"]


@pytest.fixture
def blog(command):
    command.run("import", export(command, range(10), day=1))
    return command


def test_sync_removes_only_what_this_source_has_lost(blog):
    blog.load(publish("from elsewhere"))
    later = export(blog, range(2, 10), day=2)
    assert "Would unpublish 0: A title" in blog.run("import", later, "--sync", "--dry-run").stderr
    assert visible(blog) == 11
    assert blog.json("import", later, "--sync") == {"accepted": 8, "rejected": 0, "unpublished": 2}
    assert "takedown is newer than their source: 2" in blog.run("import", "export-1.xml", "--sync").stderr
    assert visible(blog) == 9


def test_more_than_a_fifth_takes_force(blog):
    later = export(blog, range(3, 12), day=2)
    assert "3 of 10 items" in blog.run("import", later, "--sync", status=2).stderr and visible(blog) == 10
    blog.run("import", later, "--sync", "--force")
    assert visible(blog) == 9


def test_an_older_export_removes_nothing_that_came_later(blog):
    blog.run("import", export(blog, range(11), day=2))
    assert blog.json("import", "export-1.xml", "--sync")["unpublished"] == 0


def test_a_page_that_cannot_be_read_is_not_taken_for_deleted(command):
    folder = write(command.folder / "pages", {f"{n}.md": "Text" for n in range(6)})
    for path in folder.iterdir():
        os.utime(path, (1e9, 1e9))
    with command.serve():
        command.run("import", "pages")
        (folder / "0.md").unlink()
        (folder / "1.md").write_text("---\n")
        assert command.json("import", "pages", "--sync", status=1) == {
            "accepted": 4,
            "rejected": 1,
            "unpublished": 1,
        }
        assert visible(command) == 5


def test_an_event_without_a_readable_id_stops_a_sync(command):
    command.load(publish("a"))
    assert (
        "events.jsonl:1: without its id"
        in command.run("import", command.write("oops").name, "--sync", status=2).stderr
    )


def test_a_dry_run_makes_no_store(command):
    assert command.json("import", command.write(publish("a"), "{").name, "--dry-run", status=1) == {
        "accepted": 1,
        "rejected": 1,
    }
    assert not command.data.exists()


def test_a_backfill_goes_to_the_topics_with_its_time_and_source(command, kafka, redis):
    command.run(
        "import",
        export(command, range(6), day=1),
        command.write("oops").name,
        "--kafka",
        kafka.address,
        status=1,
    )
    assert not command.data.exists() and consume(kafka, f"{command.prefix}.dead", 1)[0].value() == b"oops"
    with command.serve("--kafka", kafka.address, "--redis", redis.url) as server:
        assert server.idle()["items"] == 6
        command.run("import", export(command, range(1, 6), day=2), "--sync", "--kafka", kafka.address)
        server.idle()
        assert sorted(listed(redis, command.prefix)) == list("12345")


def test_a_sync_keeps_to_the_types_and_folders_that_it_was_given(command):
    files = {f"site/content/{name}.md": "Text" for name in ("a", "posts/b", "posts/c")} | {
        "site/hugo.toml": ""
    }
    write(
        command.folder,
        files | {"all.xml": wordpress_export(wordpress_post(1), wordpress_post(2, type="page"))},
    )
    command.run("import", "site", "all.xml")
    (command.folder / "site/content/posts/c.md").unlink()
    parts = "site/content/posts", export(command, [1], day=2)
    assert command.json("import", *parts, "--sync", "--force")["unpublished"] == 1 and visible(command) == 4


def test_what_was_posted_for_a_source_is_synced_with_it(blog):
    with blog.serve() as server:
        server.client.post(
            "/events?source=wordpress:blog.example", json=publish(77, "2020-06-01T12:00Z", type="post")
        )
        server.idle()
        assert blog.json("import", export(blog, range(10), day=2), "--sync")["unpublished"] == 1


def test_a_draft_with_an_older_time_still_hides_its_page(command):
    command.run("import", write(command.folder, {"a.md": "Text"}))
    os.utime(write(command.folder, {"a.md": "---\ndraft: true\n---"}), (1e9, 1e9))
    command.run("import", "a.md")
    assert visible(command) == 0
