"""Reading a request's body within a limit, and streaming an answer."""

import json
from collections.abc import Iterator
from itertools import chain, islice

from fastapi import Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from schemas import limits
from schemas.errors import SeealsoError, TooLargeError, UsageError


async def read_body(request: Request, most: int = limits.REQUEST_BYTES) -> bytes:
    too_large = TooLargeError(f"a request may have {most // limits.MIB} MiB; no event was taken")
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    if request.headers.get("content-encoding", "identity") != "identity":
        raise HTTPException(415, "send the body without Content-Encoding")
    body = bytearray()
    try:
        async for piece in request.stream():
            body += piece
            if len(body) > most:
                raise too_large
    except ClientDisconnect:
        raise UsageError("the request ended early") from None
    if not body or body.isspace():
        raise UsageError("the request has no body; send one event, an array or JSON Lines")
    return bytes(body)


def json_lines(results: Iterator[BaseModel]) -> Response:
    results = chain(list(islice(results, 1)), results)  # so that an error at the start gets its own status

    def pieces() -> Iterator[str]:
        try:
            while some := list(islice(results, 20)):
                yield "".join(result.model_dump_json() + "\n" for result in some)
        except SeealsoError as error:
            yield json.dumps({"error": str(error)}) + "\n"
            raise  # which breaks the connection off, so that no client takes the part for the whole

    return StreamingResponse(pieces(), media_type="application/x-ndjson")
