"""Refusing a query parameter that is given twice, of which FastAPI would silently take the last."""

from collections.abc import Iterator
from typing import get_origin

from fastapi import Request
from fastapi.routing import APIRoute
from pydantic import BaseModel

from schemas.errors import UsageError


async def refuse_repeats(request: Request) -> None:
    given = request.query_params
    if len(given.multi_items()) > len(given):
        for name in _single_valued(request.scope["route"]):
            if len(given.getlist(name)) > 1:
                raise UsageError(f"{name}: takes one value, and was given more than once")


def _single_valued(route: APIRoute) -> Iterator[str]:
    for parameter in route.dependant.query_params:
        kind = parameter.field_info.annotation
        is_model = isinstance(kind, type) and issubclass(kind, BaseModel)
        fields = kind.model_fields if kind and is_model else {parameter.alias: parameter.field_info}
        yield from (name for name, field in fields.items() if get_origin(field.annotation) is not list)
