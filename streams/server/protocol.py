"""uvicorn's fast protocol, with the checks that its slow one makes and it leaves out."""

import asyncio

import httptools
from uvicorn._types import ASGI3Application
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

_HEAD_BYTES = 128 * 1024
_PIPELINED = 64


class _HeadWithBody:
    """Stands in for one answer's transport. It saves a write, which costs as much as making a list."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._write, self.close, self.is_closing = transport.write, transport.close, transport.is_closing
        self._head: bytes | None = None

    def write(self, data: bytes) -> None:
        if self._head is None:
            self._head = data
        else:
            self._write(self._head + data)
            self._head = b""


class BoundedProtocol(HttpToolsProtocol):
    """A parser's callback refuses a request by raising."""

    answering: RequestResponseCycle | None = None  # `cycle` is the one being read, which may be a later one
    _held_bytes = 0  # that the parser keeps, of a head or of trailers

    def data_received(self, data: bytes) -> None:
        self._held_bytes += len(data)
        try:
            while data:
                data = self._parse(data)
        except httptools.HttpParserError:
            self.send_400_response("Invalid HTTP request received.")
        else:
            if self._held_bytes > _HEAD_BYTES:
                self.send_400_response(f"The head of a request may have {_HEAD_BYTES // 1024} KiB.")

    def _parse(self, data: bytes) -> bytes:
        """Return what is left to parse.

        The parser skips the body of a request that offers another protocol, as Java's client does with
        `Upgrade: h2c`. Such a request is parsed again without the offer.
        """
        try:
            self.parser.feed_data(data)
        except httptools.HttpParserUpgrade as upgrade:
            start = b"%b %b HTTP/%b" % (
                self.parser.get_method(),
                self.url,
                self.parser.get_http_version().encode(),
            )
            headers = [b"%b: %b" % header for header in self.headers if header[0].strip() != b"upgrade"]
            self.parser = httptools.HttpRequestParser(self)
            return b"\r\n".join([start, *headers, b"", data[upgrade.args[0] :]])
        return b""

    def on_headers_complete(self) -> None:
        self._held_bytes = 0
        if len(self.pipeline) >= _PIPELINED or self.parser.get_method() == b"CONNECT":
            raise ValueError
        if not self.parser.should_upgrade():
            super().on_headers_complete()
            self.headers = []  # trailers must not join the request's headers

    def on_body(self, body: bytes) -> None:
        self._held_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_message_complete()

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: ASGI3Application) -> None:
        self.answering = cycle
        if cycle.scope["method"] != "HEAD" and not cycle.waiting_for_100_continue:
            cycle.transport = _HeadWithBody(self.transport)  # type: ignore[assignment]
        super()._start_asgi_task(cycle, app)

    def on_response_complete(self) -> None:
        """As uvicorn's, without a timer for each answer: `Connection` closes those that are idle."""
        if not self.transport.is_closing():
            self.flow.resume_reading()
            if self.pipeline:
                self._start_asgi_task(*self.pipeline.pop())

    def connection_lost(self, exc: Exception | None) -> None:
        self.abandon_answer()
        super().connection_lost(exc)

    def abandon_answer(self) -> None:
        if self.answering:
            self.answering.disconnected = True
            self.answering.message_event.set()
