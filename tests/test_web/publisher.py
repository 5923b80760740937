"""A publisher's pages on one origin, and seealso on another."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from string import ascii_lowercase

from tests.support.events import MARKUP, context, did, publish

SIGNING_KEY = "a key for tests"
ASIDE = '<aside data-seealso data-item="{id}" hidden><h2>Read on</h2></aside>'
HEAD = '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'


class Publisher:
    def __init__(self, folder, origin, server):
        self.folder, self.origin, self.server = folder, origin, server
        self._languages = (f"q{one}{other}" for one in "abc" for other in ascii_lowercase)

    def page(self, id, options="", body=ASIDE, head="", story="<article>Text</article>"):
        script = f'<script src="{self.server.stranger.base_url}/seealso.js" defer {options}></script>'
        (self.folder / f"{id}.html").write_text(
            f"<!doctype html>{HEAD}{head}{script}{story}{body.replace('{id}', id)}", encoding="utf-8"
        )
        return f"{self.origin}/{id}.html"

    def stories(self, name, count, **fields):
        """Items in a language of their own, so that one test's lists hold no other test's items."""
        language, ids = next(self._languages), [f"{name}{number}" for number in range(count)]
        usual = {"labels": "x", "language": language}
        self.server.send(*(publish(id, **usual | {"title": id, "url": f"/{id}.html"} | fields) for id in ids))
        return language

    def trend(self, *ids):
        self.server.send(*(did(f"reader of {id}", id, at=None) for id in ids))

    def actions(self, page):
        reader = page.evaluate("localStorage.getItem('seealso-reader')") or "nobody"
        held = self.server.client.get("/reader", params={"id": reader}).json()
        return sorted((action["action"], action["item"]) for action in held["actions"])


@contextmanager
def publishing(command):
    (folder := command.folder / "pages").mkdir()
    pages = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
    threading.Thread(target=pages.serve_forever, args=[0.05]).start()
    origin = f"http://127.0.0.1:{pages.server_port}"
    command.configure(
        f'timezone = "Europe/Paris"\nhttp.allowed_origins = ["{origin}/"]\n'
        "pixel.visits_per_address_and_item = 1000\n"
        + context(labels=1, more="public = true\n[contexts.members]")
        + context("shop", labels=1, more="public = true")
    )
    server = command.serve()
    server.environment["SEEALSO_SIGNING_KEY"] = SIGNING_KEY
    try:
        with server:
            server.send(
                publish("a", labels="x", title="A", url="/a.html"),
                publish("b", labels="x", title=MARKUP, url="/b.html"),
                publish("c", labels="x", title="Runs a script", url=" java\nscript:alert(1)"),
                publish("d", labels="x", title="Has no url"),
            )
            yield Publisher(folder, origin, server)
    finally:
        pages.shutdown()
        pages.server_close()
