"""The lists against the manual's formula, worked out here with none of the product's code."""

import json
import random

import numpy as np
import pytest

from tests.support.events import EARLIER, context, edit, publish, unpublish
from tests.support.redis_keys import values

DAY, TOP_K = 86400, 5
WEIGHTS = {
    "default": {"semantic": 3, "labels": 2, "date": 2, "collections": 1.5, "categories": 1}
    | {"type": 0.7, "mime": 0.4, "language": 0.2},
    "club": {"categories": 2, "collections": 1},  # most scores are equal, or 0
}
SCALES, LIKED = {"default": 1, "club": 0.6}, {"essay": 0.9, "brief": 0}
SETTINGS = f"top_k = {TOP_K}\n" + "".join(
    context(
        name,
        f"content_weight = {SCALES[name]}\nmax_per_collection = 0\ndate_scale_days = 200\n"
        "type_preference = { essay = 0.9, brief = 0 }",
        **weights,
    )
    for name, weights in WEIGHTS.items()
)


def fields(rng):
    return {
        "embedding": [rng.uniform(-1, 1) for _ in range(6)],
        "labels": rng.sample("abcdefghijkl", rng.randrange(5)),
        "categories": rng.sample("mnopq", rng.randrange(3)),
        "collections": rng.sample("rstuvwxyz", rng.randrange(3)),
        "type": rng.choice(["essay", "brief", "photo", None]),
        "mime": rng.choice(["text/html", "audio/ogg", None]),
        "language": rng.choice(["en", "en", "fi"]),
        "contexts": rng.sample(sorted(WEIGHTS), rng.randint(1, 2)),
        "published_at": EARLIER - rng.randrange(900) * DAY,
    }


def history(rng):
    """Events in disorder, some of them twice, and the items that they leave."""
    events, items = [], {}
    for at in range(int(EARLIER), int(EARLIER) + 600):
        id, new, chance = f"ö/{rng.randrange(90)}", fields(rng), rng.random()
        if id not in items or chance < 0.2:
            events.append(publish(id, at, **new))
            items[id] = new
        elif chance < 0.75:
            changed = dict(rng.sample(sorted(new.items()), 3))
            changed |= {rng.choice(["embedding", "labels", "type"]): None} if chance < 0.35 else {}
            events.append(edit(id, at, **changed))
            items[id] |= changed
        else:
            events.append(unpublish(id, at))
            del items[id]
    events += rng.choices(events, k=80)
    rng.shuffle(events)
    return events, items


def score(a, b, name):
    signals = {"date": np.exp(-abs(a["published_at"] - b["published_at"]) / DAY / 200), "semantic": 0}
    for field in ("type", "mime", "language"):
        signals[field] = a[field] is not None and a[field] == b[field]
    for field in ("labels", "categories", "collections"):
        ours, theirs = set(a[field] or ()), set(b[field] or ())
        signals[field] = len(ours & theirs) / max(1, len(ours) * len(theirs)) ** 0.5
    if (u := a["embedding"]) and (v := b["embedding"]):
        signals["semantic"] = max(0, np.dot(u, v) / np.linalg.norm(u) / np.linalg.norm(v))
    weights = WEIGHTS[name]
    similarity = sum(signals[signal] * weights[signal] for signal in weights) / sum(weights.values())
    return similarity * SCALES[name] * (1 + LIKED.get(b["type"], 0.5)) / 2


def check(lists, items, name):
    members = {id: item for id, item in items.items() if name in item["contexts"]}
    assert lists.keys() == members.keys() and len(members) > 20
    for id, item in members.items():
        rivals = (
            other for other in members if other != id and members[other]["language"] == item["language"]
        )
        ranking = sorted((-round(score(item, members[other], name), 9), other) for other in rivals)
        best = [(other, pytest.approx(-minus, abs=1e-5)) for minus, other in ranking[:TOP_K] if minus]
        assert [(entry["id"], entry["score"]) for entry in lists[id]] == best


def test_through_import_and_export(command):
    events, items = history(random.Random(0))
    command.configure(SETTINGS)
    for part in range(4):
        command.load(*events[part::4])
    for name in WEIGHTS:
        lines = command.run("export", "--context", name).stdout.splitlines()
        check({line["id"]: line["items"] for line in map(json.loads, lines)}, items, name)


@pytest.mark.parametrize("through_kafka", [False, True])
def test_in_redis_after_a_kill_behind_each_request(command, redis, request, through_kafka):
    events, items = history(random.Random(1 + through_kafka))
    command.configure(SETTINGS)
    source = ["--kafka", request.getfixturevalue("kafka").address] if through_kafka else []
    server = command.serve("--redis", redis.url, *source)
    for part in range(3):
        with server:
            server.idle()
            assert server.post(*events[part::3]).status_code == 202
    with server:
        server.idle()
    for name in WEIGHTS:
        check(values(redis, f"{command.prefix}:similar:{name}:"), items, name)
        assert values(redis, f"{command.prefix}:item:{name}:").keys() == {
            id for id, item in items.items() if name in item["contexts"]
        }
