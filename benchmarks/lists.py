"""Each kind of list over HTTP and as a command, also under a filter that matches almost nothing."""

import random
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from benchmarks.catalogue import Catalogue
from benchmarks.load import Readership
from benchmarks.service import idle, imported
from benchmarks.timing import Result, duration, each, progress, seconds, spread
from tests.support.command import Command

_REQUESTS, _FEEDBACK, _NEWSLETTER = 300, 100_000, 1_000
_KINDS = ("similar", "readers", "feed", "trending")


def measure(catalogue: Catalogue, work: Path) -> Iterator[Result]:
    folder, readership, size = work / "running", Readership(catalogue), catalogue.size
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(imported(catalogue, work)[0], folder / "data")
    command = Command(folder)
    command.configure("train.every_minutes = 0\n")
    with command.serve() as server:
        progress(f"{_FEEDBACK:,} feedback events")
        server.client.post(
            "/events", content="\n".join(event for _, event in readership.feedback(_FEEDBACK)), timeout=None
        )
        idle(server)
        rare = min(
            catalogue.event(0)["labels"], key=lambda label: len(server.similar("1", label=label, limit=1000))
        )
        for name, ask in _requests(server.client, catalogue, readership).items():
            usual, filtered = (
                spread(
                    each(
                        lambda _, ask=ask, filters=filters: ask(filters).raise_for_status(), range(_REQUESTS)
                    )
                )
                for filters in ({}, {"label": rare})
            )
            yield Result(f"`{name}`", size, usual, f"with a rare label: {filtered}")
        (folder / "readers.txt").write_text("\n".join(readership.readers[:_NEWSLETTER]))
        (folder / "draft.txt").write_text(catalogue.event(size)["text"])
        for line in (
            ("search", catalogue.event(0)["title"]),
            ("similar", "--draft", "draft.txt"),
            ("export", "--feeds", "--readers", "readers.txt", "--limit", "10"),
        ):
            taken = seconds(lambda line=line: command.run(*line))
            yield Result(
                f"`seealso {line[0]}{f' {line[1]}' * line[1].startswith('-')}`, beside the server",
                size,
                duration(taken),
            )


def _requests(
    client: Any, catalogue: Catalogue, readership: Readership
) -> dict[str, Callable[[dict[str, str]], Any]]:
    rng = random.Random(0)
    drafts = [catalogue.event(catalogue.size + number) for number in range(50)]
    titles = [catalogue.event(rng.randrange(catalogue.size))["title"].split() for _ in range(200)]

    def id() -> str:
        return str(int(catalogue.size * rng.random() ** 3))

    def get(path: str, given: Callable[[], dict[str, object]]) -> Callable[[dict[str, str]], Any]:
        return lambda filters: client.get(path, params=given() | filters)

    def page(filters: dict[str, str]) -> Any:
        lists = [{"list": kind, "limit": 5} | filters for kind in _KINDS]
        return client.post(
            "/page", json={"id": id(), "reader": rng.choice(readership.regulars), "lists": lists}
        )

    return {
        "GET /similar": get("/similar", lambda: {"id": id()}),
        "GET /similar?url=": get("/similar", lambda: {"url": f"/articles/{id()}?utm_source=mail"}),
        "GET /similar?by=readers": get("/similar", lambda: {"id": id(), "by": "readers"}),
        "GET /similar?by=blend": get("/similar", lambda: {"id": id(), "by": "blend"}),
        "GET /feed": get("/feed", lambda: {"reader": rng.choice(readership.regulars)}),
        "GET /trending?unread=true": get(
            "/trending", lambda: {"reader": rng.choice(readership.regulars), "unread": True}
        ),
        "GET /search": get("/search", lambda: {"q": " ".join(rng.sample(rng.choice(titles), 3))}),
        "POST /similar": lambda filters: client.post(
            "/similar", params=filters, json={"item": rng.choice(drafts)}
        ),
        "POST /page": page,
    }
