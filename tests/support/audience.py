"""A made-up site whose readers each keep to one topic, which a model should be able to learn."""

import random

from tests.support.events import NOW, did, profile, publish

TOPICS = ["birds", "boats", "bread", "chess", "clocks", "ferns"]
START = NOW - 40 * 86400


def topic_of(id):
    return id.partition("-")[0]


def catalogue():
    return [
        publish(
            f"{topic}-{n}",
            START,
            categories=topic,
            labels=[f"{topic} {n % 3}"],
            collections=f"series {n % 4}",
            type=["essay", "brief"][n % 2],
            mime="text/html",
            embedding=[float(topic == other) for other in TOPICS] + [n / 40],
        )
        for topic in TOPICS
        for n in range(40)
    ]


def reading(readers=300, reads=16):
    """Within a topic, the first items are read most. A reader's club tells their topic."""
    rng, events = random.Random(0), []
    for number in range(readers):
        topic, reader = TOPICS[number % len(TOPICS)], f"reader{number}"
        events.append(profile(reader, START, signals=f"club:{topic}"))
        for _ in range(reads):
            item = f"{topic}-{int(40 * rng.random() ** 2)}"
            events.append(did(reader, item, "finish", rng.uniform(START + 1, NOW)))
        events.append(did(reader, f"{rng.choice(TOPICS)}-39", "dismiss", rng.uniform(START + 1, NOW)))
    return events
