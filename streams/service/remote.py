"""The service of a running server, over HTTP. Its methods are the declared operations."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from time import sleep
from typing import Any, get_args, get_origin

import httpx
from msgspec import Struct, json, msgpack
from pydantic import BaseModel, TypeAdapter

from schemas.errors import SeealsoError, UnavailableError, UsageError
from streams.service.declaring import OPERATIONS, Operation
from streams.service.folder import Address

_ERRORS = {error.http_status: error for error in SeealsoError.__subclasses__()}


class RemoteService:
    has_server = True

    def __init__(self, address: Address) -> None:
        self._client = httpx.Client(
            base_url=address.url,
            headers={"Authorization": f"Bearer {address.secret}"},
            timeout=httpx.Timeout(None, connect=5),  # verify and train may take minutes
            trust_env=False,  # the secret must not travel through a proxy
        )

    def __getattr__(self, name: str) -> Any:
        return partial(self._call, OPERATIONS[name])

    def let_work(self, seconds: float) -> None:
        sleep(seconds)

    def close(self) -> None:
        self._client.close()

    def _call(self, operation: Operation, *arguments: object, **named: object) -> object:
        given = operation.signature.bind(*arguments, **named).arguments
        result = operation.signature.return_annotation
        request: dict[str, Any] = {
            "method": operation.method,
            "url": operation.path.format(**given),
            "params": {},
        }
        for name, value in given.items():
            if isinstance(value, Struct):
                request["content"] = msgpack.encode(value)
            elif isinstance(value, BaseModel):
                is_body = operation.method == "POST" and name == list(operation.signature.parameters)[-1]
                request["json" if is_body else "params"] = value.model_dump(
                    mode="json", exclude_unset=True, exclude_none=True
                )
            elif value is not None and f"{{{name}}}" not in operation.path:
                request["params"][name] = value
        if get_origin(result) is Iterator:
            return self._lines(TypeAdapter(get_args(result)[0]), request)
        with self._reply(request) as reply:
            return TypeAdapter(result).validate_json(reply.read())

    def _lines(self, result: TypeAdapter[Any], request: dict[str, Any]) -> Iterator[object]:
        with self._reply(request) as reply:
            rest = b""
            for piece in reply.iter_bytes():  # iter_lines would also split at U+2028 inside a string
                *lines, rest = (rest + piece).split(b"\n")
                for line in lines:
                    if line.startswith(b'{"error":'):
                        raise UnavailableError(json.decode(line)["error"])
                    yield result.validate_json(line)

    @contextmanager
    def _reply(self, request: dict[str, Any]) -> Iterator[httpx.Response]:
        try:
            with self._client.stream(**request) as reply:
                if reply.status_code in _ERRORS and "json" in reply.headers.get("content-type", ""):
                    reply.read()
                    raise _ERRORS[reply.status_code](reply.json()["error"])
                yield reply.raise_for_status()
        except httpx.InvalidURL:
            raise UsageError("the options are too long to send to the server; the limit is 64 KiB") from None
        except httpx.HTTPError as error:
            raise UnavailableError(f"the server on this data folder did not answer: {error}") from error
