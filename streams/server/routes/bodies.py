"""Reading a request's body within a limit, and streaming an answer."""

import json
from collections.abc import Iterator
from itertools import chain, islice

from fastapi import Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from schemas import limits
from schemas.errors import SeealsoError, TooLargeError, UsageError


class JsonLines(StreamingResponse):
    media_type = "application/x-ndjson"


async def read_events(request: Request, most: int = limits.REQUEST_BYTES) -> bytes:
    if (body := await _read(request, most)) is None:
        raise TooLargeError(f"a request may have {_size(most)}; no event was taken")
    if not body or body.isspace():
        raise UsageError("the request has no body; send one event, an array or JSON Lines")
    return body


async def read_json(request: Request, most: int, what: str) -> bytes:
    """Under any Content-Type, since a browser needs no preflight for `text/plain`."""
    if (body := await _read(request, most)) is None:
        raise TooLargeError(f"{what} may have {_size(most)}")
    if not body or body.isspace():
        raise UsageError("the request has no body; send a JSON object")
    return body


async def _read(request: Request, most: int) -> bytes | None:
    """None as soon as it is known to be too large."""
    headers = dict(request.scope["headers"])
    if int(headers.get(b"content-length", 0)) > most:
        return None
    if headers.get(b"content-encoding", b"identity") != b"identity":
        raise HTTPException(415, "send the body without Content-Encoding")
    body, more = bytearray(), True
    while more:
        if (message := await request.receive())["type"] == "http.disconnect":
            raise UsageError("the request ended early")
        body += message.get("body", b"")
        if len(body) > most:
            return None
        more = message.get("more_body", False)
    return bytes(body)


def _size(size: int) -> str:
    return f"{size // limits.MIB} MiB" if size >= limits.MIB else f"{size // 1024} KiB"


def json_lines(results: Iterator[BaseModel]) -> Response:
    results = chain(list(islice(results, 1)), results)  # so that an error at the start gets its own status

    def pieces() -> Iterator[str]:
        try:
            while some := list(islice(results, 20)):
                yield "".join(result.model_dump_json() + "\n" for result in some)
        except SeealsoError as error:
            yield json.dumps({"error": str(error)}) + "\n"
            raise  # which breaks the connection off, so that no client takes the part for the whole

    return JsonLines(pieces())
