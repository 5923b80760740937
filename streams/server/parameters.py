"""Reading a request's parameters. One that is given twice is refused; FastAPI would take the last."""

from collections.abc import Iterator
from functools import cache
from typing import Any, TypeVar, get_args, get_origin
from urllib.parse import unquote_plus

from fastapi import Request
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError

from schemas.errors import UsageError, describe

_Model = TypeVar("_Model", bound=BaseModel)


def query_of(request: Request, kind: type[_Model]) -> _Model:
    """The query string as a model, for a route that FastAPI does not answer."""
    repeatable, given = _repeatable(kind), dict[str, Any]()
    for pair in filter(None, request.scope["query_string"].decode("latin-1").split("&")):
        name, _, value = pair.partition("=")
        if "%" in pair or "+" in pair:
            name, value = unquote_plus(name), unquote_plus(value)
        if name in repeatable:
            given.setdefault(name, []).append(value)
        elif name in given and name in kind.model_fields:
            raise _repeated(name)
        else:
            given[name] = value
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        raise UsageError(describe(error.errors(include_input=False))) from None


def json_as(kind: type[_Model], body: bytes) -> _Model:
    try:
        return kind.model_validate_json(body)
    except ValidationError as error:
        raise UsageError(describe(error.errors(include_input=False))) from None


async def refuse_repeats(request: Request) -> None:
    given = request.query_params
    if len(given.multi_items()) > len(given):
        for name in _single_valued(request.scope["route"]):
            if len(given.getlist(name)) > 1:
                raise _repeated(name)


def _repeated(name: str) -> UsageError:
    return UsageError(f"{name}: takes one value, and was given more than once")


@cache
def _repeatable(kind: type[BaseModel]) -> frozenset[str]:
    return frozenset(name for name, field in kind.model_fields.items() if _is_list(field.annotation))


def _is_list(kind: object) -> bool:
    return any(get_origin(one) is list for one in (kind, *get_args(kind)))


def _single_valued(route: APIRoute) -> Iterator[str]:
    for parameter in route.dependant.query_params:
        kind = parameter.field_info.annotation
        is_model = isinstance(kind, type) and issubclass(kind, BaseModel)
        fields = kind.model_fields if kind and is_model else {parameter.alias: parameter.field_info}
        yield from (name for name, field in fields.items() if not _is_list(field.annotation))
