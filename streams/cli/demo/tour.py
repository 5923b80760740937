"""Loads the catalogue into a temporary folder, then sends an article and a reader to the running agents."""

import asyncio
import json
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from typer import confirm

from recsys_core.catalogue.incoming import Envelope
from recsys_core.content.reconfigure import GivenSettings
from recsys_core.warm_up import warm_up
from schemas.queries import ExplainQuery, FeedQuery, SimilarQuery
from schemas.settings import DEFAULT_CONTEXT, ContextSettings, Settings
from streams.cli import reader_tables, tables
from streams.cli.demo.sample_site import serve_sample_site
from streams.cli.importing.sending import send
from streams.cli.terminal import out, say
from streams.importers.files import EventFile
from streams.server.running import running
from streams.service.operations import Service
from streams.service.worker import Worker

CATALOGUE = Path(__file__).with_name("catalogue.jsonl")
NEW_ARTICLE = Path(__file__).with_name("new_article.json")
SEARCHES = Path(__file__).with_name("Queries.csv")
_SHOWN = 5
_READER, _READS = "visitor", ("flat-loaf", "puncture")


def run_demo(given: GivenSettings | None, serve: bool, port: int) -> None:
    """Of the user's settings only the model counts, for machines that cannot download the default one."""
    embedding = (given.settings if given else Settings()).embedding
    settings = Settings(embedding=embedding, contexts={DEFAULT_CONTEXT: ContextSettings(public=True)})
    if not settings.embedding.supplied:
        say(f"Loading the embedding model {settings.embedding.model}; the first run downloads it.")
    warm_up()
    with (
        TemporaryDirectory() as folder,
        Worker(Path(folder), GivenSettings(settings), will_embed=True) as worker,
    ):
        service, start = Service(worker), time.monotonic()
        send(service.import_part, [EventFile(CATALOGUE), EventFile(SEARCHES)])
        worker.catch_up()
        _heading(f"1. Loaded {service.status().items} articles in {time.monotonic() - start:.1f} s")
        known = {stored.id for stored in service.export("default")}
        seconds = asyncio.run(_publish_live(worker, Envelope(NEW_ARTICLE.read_bytes(), NEW_ARTICLE.name)))
        (new,) = {stored.id for stored in service.export("default")} - known
        titles = {id: item.display.title or "" for id, item in worker.catalogue().store.items.items()}
        _heading(f'2. Published "{titles[new]}"')
        out.print(f"Stored, embedded and in every list {seconds * 1000:.0f} ms later.")
        _show_outcome(service, new, titles)
        asyncio.run(_follow_a_reader(worker, titles))
        if serve or (
            sys.stdin.isatty() and out.is_terminal and confirm("\nOpen the console and a sample page?", True)
        ):
            serve_sample_site(worker, new, port)
        else:
            out.print("\n`seealso demo --serve` also opens the console and a sample page.")
        out.print("Next: `seealso import YOUR-CONTENT`, then `seealso serve`.")


async def _publish_live(worker: Worker, article: Envelope) -> float:
    async with running(worker) as failure:
        return await _send(Service(worker, has_server=True), article, failure)


async def _follow_a_reader(worker: Worker, titles: dict[str, str]) -> None:
    service, query = Service(worker, has_server=True), FeedQuery(reader=_READER, limit=3)
    _heading("7. The feed of a reader who has just come")
    reader_tables.show_feed(service.feed(query))
    async with running(worker) as failure:
        for step, item in enumerate(_READS, 8):
            event = {"event": "feedback", "reader": _READER, "item": item, "action": "finish"}
            seconds = await _send(service, Envelope(json.dumps(event).encode(), "demo"), failure)
            _heading(f'{step}. Their feed {seconds * 1000:.0f} ms after reading "{titles[item]}"')
            reader_tables.show_feed(service.feed(query))


async def _send(service: Service, event: Envelope, failure: "asyncio.Future[None]") -> float:
    """Return how long it took until all was applied."""
    start = time.monotonic()
    service.submit([event])
    while not service.status().idle:
        await asyncio.sleep(0.002)
        if failure.done():
            failure.result()
    return time.monotonic() - start


def _show_outcome(service: Service, new: str, titles: dict[str, str]) -> None:
    page = service.similar(SimilarQuery(id=new, limit=_SHOWN))
    _heading("3. Its own list")
    tables.show_page(page)

    _heading(f"4. The lists whose top {_SHOWN} it entered")
    places = sorted(
        (place, -entry.score, titles[stored.id])
        for stored in service.export("default")
        for place, entry in enumerate(stored.items[:_SHOWN], 1)
        if entry.id == new
    )
    tables.show_table(("Place", "Score", "In the list of"), ((str(n), f"{-s:.3f}", t) for n, s, t in places))

    best = page.items[0]
    _heading(f'5. Why it matches "{best.title}"')
    tables.show_explanation(service.explain(ExplainQuery(id=new, other=best.id)))

    verdict = service.verify(all=True)
    _heading("6. Against a plain computation from nothing")
    tables.show_verdict(verdict)


def _heading(text: str) -> None:
    out.print(f"\n{text}", style="bold")
