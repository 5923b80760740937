"""The demo's catalogue as a site with the page script, served beside the console."""

import asyncio
import json
import random
import secrets
import time
from collections.abc import Iterator
from html import escape
from pathlib import Path
from string import Template

from fastapi import FastAPI, HTTPException
from fastapi.responses import HTMLResponse, RedirectResponse

from recsys_core.catalogue.incoming import Envelope
from schemas.errors import UnknownItemError
from schemas.queries import SimilarQuery
from schemas.times import DAY
from streams.cli.terminal import out
from streams.server.api import build_api
from streams.server.listening import listen, web_server
from streams.server.running import running
from streams.service.operations import ImportPart, Service
from streams.service.worker import Worker

_PAGE = Template(Path(__file__).with_name("sample_page.html").read_text(encoding="utf-8"))
_VISITS, _DAYS = 400, 21


def serve_sample_site(worker: Worker, first_page: str, port: int) -> None:
    service, token = Service(worker), secrets.token_urlsafe(16)
    events = [*_simulated_links(service), *_simulated_visits(service)]
    service.import_part(
        ImportPart([Envelope(json.dumps(event).encode(), "demo") for event in events], more=False)
    )
    worker.catch_up()
    site = FastAPI(openapi_url=None)

    @site.get("/")
    def home() -> RedirectResponse:
        return RedirectResponse(f"/articles/{first_page}")

    @site.get("/articles/{id}")
    def article(id: str) -> HTMLResponse:
        try:
            item = service.item(id)
        except UnknownItemError:
            raise HTTPException(404) from None
        return HTMLResponse(
            _PAGE.substitute(id=escape(id), title=escape(item.title or ""), text=escape(item.text or ""))
        )

    site.mount("/", build_api(worker, [token]))

    async def run() -> None:
        with listen("127.0.0.1", port) as listener:
            server, url = web_server(site), f"http://127.0.0.1:{listener.getsockname()[1]}"
            async with running(worker) as failure:
                failure.add_done_callback(lambda _: setattr(server, "should_exit", True))
                out.print(f"\nThe console:   {url}/console#token={token}", soft_wrap=True)
                out.print(f"A sample page: {url}/articles/{first_page}", soft_wrap=True)
                out.print(
                    "Its links, visits and searches are simulated. Ctrl-C ends it, and nothing is kept."
                )
                await server.serve([listener])
            if failure.done():
                failure.result()

    asyncio.run(run())


def _simulated_links(service: Service) -> Iterator[dict[str, object]]:
    """Each article links to its nearest, which leaves some for the report on links."""
    for stored in service.export("default"):
        nearest = service.similar(SimilarQuery(id=stored.id, limit=1)).items
        yield {"event": "edit", "id": stored.id, "links": [entry.url for entry in nearest]}


def _simulated_visits(service: Service) -> Iterator[dict[str, object]]:
    """So that the reports have something to draw."""
    rng = random.Random(0)
    ids = [stored.id for stored in service.export("default")]
    for _ in range(_VISITS):
        reader = f"anon-{rng.getrandbits(128):032x}"
        page = rng.choice(ids)
        at = time.time() - rng.uniform(0.1, _DAYS) * DAY
        while page:
            via = rng.choice(["similar", "similar", "tags"])
            query = SimilarQuery(id=page, by="tags" if via == "tags" else "content", limit=3)
            links = [entry.id for entry in service.similar(query).items]
            chosen = next((link for link in links if rng.random() < 0.14), "")
            actions = [
                ("view", page),
                *[("finish", page)] * (rng.random() < 0.4),
                *(("seen", link) for link in links),
                *[("click", chosen)] * bool(chosen),
            ]
            for action, item in actions:
                at += 10
                event = {"event": "feedback", "reader": reader, "item": item, "action": action, "at": at}
                yield event if item == page else event | {"source": page, "via": via}
            page = chosen
