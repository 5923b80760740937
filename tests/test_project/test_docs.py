"""The manual's examples run, and its tables agree with the code."""

import hashlib
import hmac
import json
import os
import re
import sys
import tomllib
from pathlib import Path

import pytest
from pydantic import BaseModel

from schemas import limits
from schemas.parsing import parse_event
from schemas.settings import DEFAULT_WEIGHTS, ContextSettings, RuleSettings, Settings
from streams.kafka.topics import Topics
from streams.pixel.identity import may_speak_for
from streams.service.worker import Connections
from tests.support.command import SEEALSO, run
from tests.support.events import did, publish, tagged

ROOT = Path(__file__).parents[2]
LIMITS = {
    "EVENT_BYTES": "An event | {}",
    "REQUEST_BYTES": "A request over {}",
    "REQUEST_EVENTS": "or {} events",
    "WEBHOOK_BYTES": "A webhook's request | {}",
    "BEACON_BYTES": "{} bytes",
    "DOCUMENT_CHARS": "indented objects | {}",
    "PROFILE_BYTES": "together | {kib} KiB",
    "PAGE_BYTES": "UTF-8, and may have {}",
    "TABLE_BYTES": "unpacked | {}",
    "ID_BYTES": "`id` | {} bytes",
    "TEXT_CHARS": "`html` | {} characters",
    "LINE_CHARS": "`image` | {} characters",
    "NAME_CHARS": "`query` | {} characters",
    "NAMES": "ids | {} entries",
    "PINS": "; {} `pinned`",
    "LINKS": "| {} different ones",
    "LINK_CHARS": "ones of {} characters",
    "MARKUP_DEPTH": "{} deep",
    "VECTOR_LENGTH": "of {} numbers",
    "VECTOR_CHUNKS": "| {} chunks",
    "PAGE_SIZE": "`--limit` goes up to {}",
    "PAGE_OFFSET": "`--offset` up to {}",
    "EXTRA_BYTES": "{kib} KiB",
    "DRAFT_BYTES": "A draft may have {}",
    "PAGE_QUERY_BYTES": "`POST /page` {kib} KiB",
    "SEARCH_CHARS": "{} characters",
    "LISTS_ON_A_PAGE": "Up to {} objects",
    "ENTRIES_ON_A_PAGE": "a `limit` of up to {}",
    "EXPORTED_READERS": "up to {} of them",
    "REPORT_ROWS": "up to {}",
}


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def examples(name, language):
    return re.findall(rf"```{language}\n(.*?)```", page(name), re.DOTALL)


def test_the_readmes_first_steps(tmp_path):
    path = f"{Path(SEEALSO).parent}{os.pathsep}{os.environ['PATH']}"
    shown = run(["bash", "-ec", examples("README.md", "sh")[2]], cwd=tmp_path, env={"PATH": path}).stdout
    assert re.search(r"^1 .* boats ", shown, re.MULTILINE) and "island" in shown.partition("Shared")[2]


def test_the_example_events_and_settings():
    events = [parse_event(line.encode()) for line in examples("docs/events.md", "json")[0].splitlines()]
    assert [event.event for event in events if not event.model_extra] == ["publish", "edit", "unpublish"]
    assert Settings.model_validate(tomllib.loads(examples("docs/settings.md", "toml")[0])).top_k == 20


def test_the_examples_of_readers_events_and_signatures(monkeypatch):
    assert not any(
        parse_event(line.encode()).model_extra for line in examples("docs/readers.md", "json")[0].splitlines()
    )
    monkeypatch.setenv("SEEALSO_SIGNING_KEY", "key")
    names = {"hmac": hmac, "key": "key", "reader": "user-7"}
    exec(examples("docs/pixel.md", "python")[0], names)
    assert may_speak_for("user-7", names["signature"])
    caps = re.findall(r"^\| `(\w+_per_\w+)` \| ([\d,]+) \|", page("docs/pixel.md"), re.MULTILINE)
    assert dict(caps) == {name: f"{cap:,}" for name, cap in Settings().pixel if name != "trusted_proxies"}


def test_the_examples_for_editors():
    assert not any(
        parse_event(line.encode()).model_extra for line in examples("docs/editors.md", "json")[0].splitlines()
    )
    own, settings = (
        Settings.model_validate(tomllib.loads(text)) for text in examples("docs/reports.md", "toml")
    )
    assert own.feedback.actions["read"].outcome == 1
    for reader in "abcdefgh":
        names = {"hashlib": hashlib, "reader": reader, **dict(settings.split)}
        exec(examples("docs/reports.md", "python")[0], names)
        assert names["context"] == settings.context_for("default", reader)


def test_the_front_page_has_four_widgets_and_no_repeats(command):
    stories = [
        publish(
            n,
            title=f"<Story> {n}",
            url=f"/{n}",
            categories=["Sport"] * (n % 3 == 0),
            labels=["long read"] * (n % 2),
        )
        for n in range(40)
    ]
    command.load(*stories, *(did(reader, n) for reader in range(3) for n in range(40)), did("user-7", 1))
    key = command.json("keys", "add", "front-page", "--role", "read")["key"]
    with command.serve() as server:
        given = {"SEEALSO_URL": str(server.client.base_url).rstrip("/"), "SEEALSO_KEY": key}
        shown = run([sys.executable, "-c", examples("docs/lists.md", "python")[0]], env=given).stdout
    widgets = [[*map(int, re.findall(r'href="/(\d+)">&lt;Story', part))] for part in shown.split("<h2>")[1:]]
    assert [*map(len, widgets)] == [3, 5, 5, 10] and len({n for widget in widgets for n in widget}) == 23
    assert all(n % 3 == 0 for n in widgets[0]) and all(n % 2 and n != 1 for n in widgets[3])


def test_the_examples_of_rules_teasers_and_a_split_of_feeds():
    rules, teasers = (
        Settings.model_validate(tomllib.loads(text)) for text in examples("docs/lists.md", "toml")
    )
    assert rules.contexts["default"].rules.model_fields_set == RuleSettings.model_fields.keys()
    assert teasers.contexts_with_a_list(("paid",)) == {"default", "paid"}
    assert (
        not Settings.model_validate(tomllib.loads(examples("docs/feeds.md", "toml")[0]))
        .contexts["untrained"]
        .use_model
    )


def test_the_example_of_reading_redis(site, redis):
    site.open("", Connections(redis=redis.url)).send(*tagged("a"), *tagged("b", title="B"))
    names = {"json": json, "redis": redis.client, "id": "a"}
    exec(examples("docs/recipes.md", "python")[0], names)
    assert [link["title"] for link in names["links"]] == ["B"]


def test_every_setting_weight_limit_and_topic_is_documented():
    for name, value in [*Settings(), *ContextSettings()]:
        section = isinstance(value, BaseModel) and name not in (
            "pixel",
            "rules",
        )  # these have their own pages
        for key in [f"{name}.{key}`" for key, _ in value] if section else [name]:
            assert f"`{key}" in page("docs/settings.md") or name == "contexts"
    weights = re.findall(r"^\| `(\w+)` \|.*\| ([\d.]+) \|$", page("docs/scoring.md"), re.MULTILINE)
    assert {signal: float(weight) for signal, weight in weights} == DEFAULT_WEIGHTS
    stated = " ".join("".join(map(page, (ROOT / "docs").glob("*.md"))).split())
    for name, limit in vars(limits).items():
        if name.isupper() and name != "MIB":
            figure = f"{limit:,}" if limit % limits.MIB else f"{limit // limits.MIB} MiB"
            assert LIMITS[name].format(figure, kib=limit // 1024) in stated
    topics, lines = Topics("<prefix>"), page("docs/kafka-and-redis.md").splitlines()
    for topic in (topics.content, topics.feedback, topics.dead, *topics.shared):
        (row,) = (line for line in lines if line.startswith(f"| `{topic.name}` |"))
        assert dict(re.findall(r"`([a-z.]+)=(\S+?)`", row)) == topic.config
        assert ("DescribeConfigs" in row) == topic.is_checked
        assert topic in topics.shared or f"| {topic.partitions} |" in row
    assert all(f"exactly {topic.partitions} partitions" in stated for topic in topics.shared)


@pytest.mark.parametrize(
    "path",
    [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))],
    ids=lambda path: path.name,
)
def test_links_lead_somewhere(path):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"`\[.*?`", "", page(path))):
        target = path.parent / file if file else path
        assert target.exists()
        if anchor:
            assert anchor in (
                title.lower().replace(",", "").replace(" ", "-")
                for title in re.findall(r"^#+ (.*)", page(target), re.MULTILINE)
            )
