"""Seeded streams of events over few values, so that ties, overlaps and conflicts are common."""

from schemas.settings import SIGNALS
from tests.support.events import NOW, context, curate, erase, search, vote

WORDS = ["harbour", "ferry", "storm", "council", "school", "budget", "river", "bridge", "港口", "渡轮", "C++"]
FIELDS = {
    "title": lambda rng: " ".join(rng.sample(WORDS, 2)),
    "text": lambda rng: " ".join(rng.choices(WORDS, k=rng.randrange(12))),
    "url": lambda rng: (
        rng.choice(["/", "/", "https://example.org/", "//example.net/"])
        + "news/" * ((n := rng.randrange(9)) % 2)
        + str(n)
    ),
    "links": lambda rng: [
        rng.choice(["/", "https://example.org/"]) + "news/" * (n % 2) + str(n)
        for n in rng.sample(range(11), rng.randrange(4))
    ],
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
    "group": lambda rng: rng.choice([None, None, "g", "h", "i", 7]),
    "authors": lambda rng: rng.sample(["Desk", "Staff", "Wire"], rng.randrange(3)),
    "summary": lambda rng: rng.choice(WORDS),
    "extra": lambda rng: {"minutes": rng.randrange(3)},
}


def random_event(rng, ids, at):
    kind = rng.choices(["publish", "edit", "unpublish", "steer"], [6, 3, 2, 5])[0]
    if kind == "steer":
        return random_steering(rng, ids, at)
    event = {"event": kind, "id": f"n{rng.randrange(ids)}", "at": at}
    if kind == "publish":
        event |= {name: make(rng) for name, make in FIELDS.items() if rng.random() < 0.7}
    if kind == "edit":
        event |= {name: rng.choice([None, FIELDS[name](rng)]) for name in rng.sample(sorted(FIELDS), 2)}
    return event


def random_steering(rng, ids, at):
    """Picks, votes, an erased voter, or search statistics."""

    def some(most):
        return [f"n{rng.randrange(ids)}" for _ in range(rng.randrange(most + 1))]

    id, reader, label = f"n{rng.randrange(ids)}", f"voter{rng.randrange(3)}", rng.choice("pqrStuV")
    options = [
        curate(id, at, pinned=some(3), blocked=some(12)),
        curate(id, at, blocked=some(3), with_labels=label, without_labels=rng.choice("pqr")),
        vote(reader, f"n{rng.randrange(min(ids, 6))}", label, rng.choice([1, 1, -1, -1, 0]), at),
        erase(reader, at),
        search(f"{label} {rng.choice(WORDS)}", rng.randrange(6), at=at, url=rng.choice([None, "/1", "/2"])),
    ]
    return rng.choices(options, [3, 1, 6, 0.5, 3])[0]


def random_settings(rng, most_per_collection=2):
    def weights():
        return {
            signal: rng.choice([1, 2, 0.3])
            for signal in rng.sample(SIGNALS, rng.choice([1, 2, len(SIGNALS)]))
        }

    def rules():
        options = [
            f"max_age_days = {rng.choice([70 / 86400, 1.2, 100])}",
            "not_types = ['Photo']",
            "not_categories = ['A']",
            "not_labels = ['p']",
            "min_score = 0.2",
            "boost_labels = { q = 3, R = 0.5 }",
            "boost_categories = { b = 100 }",
        ]
        return "rules = { " + ", ".join(rng.sample(options, rng.choice([0, 0, 1, 3]))) + " }\n"

    has_paid = rng.random() < 0.8
    teasers = "teasers = ['paid']\n" if has_paid and rng.random() < 0.5 else ""
    spread = teasers + rules() + f"max_per_collection = {rng.randint(0, most_per_collection)}\n"
    paid = (
        rules()
        + f"includes = {rng.choice([[], ['default']])}\ncontent_weight = {rng.choice([0.7, 1e-5, 900])}"
    )
    return (
        f"top_k = {rng.choice([1, 2, 5])}\ndefault_language = '{rng.choice(['en', 'en', 'fr'])}'\n"
        f"search.weight = {rng.choice([0, 0.3, 0.75, 1])}\n"
        f"tags = {{ votes = {rng.choice([1, 1, 2])}, top_k = {rng.choice([1, 3])} }}\n"
        + context(more=spread + "type_preference = { brief = 0, essay = 1 }", **weights())
        + (context("paid", paid, **weights()) if has_paid else "")
    )


def random_events(rng, count, ids):
    """In the order of their distinct times."""
    return [random_event(rng, ids, NOW - 100_000 + n) for n in range(count)]
