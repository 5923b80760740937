"""Seeded streams of events over few values, so that ties, overlaps and conflicts are common."""

from tests.support.events import NOW

WORDS = ["harbour", "ferry", "storm", "council", "school", "budget", "river", "bridge", "港口", "渡轮", "C++"]
FIELDS = {
    "title": lambda rng: " ".join(rng.sample(WORDS, 2)),
    "text": lambda rng: " ".join(rng.choices(WORDS, k=rng.randrange(12))),
    "url": lambda rng: f"/{rng.randrange(9)}",
    "language": lambda rng: rng.choice(["en", "en", "en-GB", "fr"]),
    "mime": lambda rng: rng.choice(["text/html", "audio/mpeg"]),
    "type": lambda rng: rng.choice(["Brief", "essay", "photo"]),
    "categories": lambda rng: rng.sample("ABCD", rng.randrange(3)),
    "labels": lambda rng: rng.sample("pqrstu", rng.randrange(4)),
    "collections": lambda rng: rng.sample("xyz", rng.randrange(2)),
    "contexts": lambda rng: rng.choice([[], [], ["paid"], ["default", "paid"], ["nowhere"]]),
    "embedding": lambda rng: [rng.choice([-1, 0, 1, rng.gauss(0, 1)]) for _ in range(5)],
    "published_at": lambda rng: NOW + rng.choice([-9e7, -4e6, -50, -50, 30]),
    "expires_at": lambda rng: NOW + rng.choice([9e9, 9e9, 9e9, 60, -1]),
}


def random_event(rng, ids, at):
    kind = rng.choices(["publish", "edit", "unpublish"], [6, 3, 2])[0]
    event = {"event": kind, "id": f"n{rng.randrange(ids)}", "at": at}
    if kind == "publish":
        event |= {name: make(rng) for name, make in FIELDS.items() if rng.random() < 0.7}
    if kind == "edit":
        event |= {name: rng.choice([None, FIELDS[name](rng)]) for name in rng.sample(sorted(FIELDS), 2)}
    return event


def random_events(rng, count, ids):
    """In the order of their distinct times."""
    return [random_event(rng, ids, NOW - 100_000 + n) for n in range(count)]
