"""Corrects FastAPI's description of the API, so that it says what is sent and a generator can use it."""

from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic.json_schema import models_json_schema

from schemas.events import EVENT_TYPES
from streams.pixel import routes as pixel
from streams.server.guard import LIST_ROUTES, OPEN_PATHS

_Json = dict[str, Any]

_REFERENCE = "#/components/schemas/{model}"
_ERROR = {
    "type": "object",
    "title": "Error",
    "properties": {"error": {"type": "string", "description": "The cause."}},
    "required": ["error"],
}
_MEANINGS = {
    400: "A wrong parameter or body, or an unknown context.",
    401: "The token or key is wrong, or is needed and missing.",
    403: "The key's role does not allow this.",
    404: "An unknown or hidden item, or an unknown key.",
    413: "The body is past its limit.",
    415: "The body is compressed.",
    503: "The disk, Kafka or another worker does not answer. Try again later.",
}
_MAY_NOT_FIND = {"/similar", "/page", "/item", "/explain", "/preview"}
_SIGNED = "/webhooks/ghost"  # it takes no token or key


def describe_api(api: FastAPI) -> _Json:
    document = get_openapi(title=api.title, version=api.version, routes=api.routes)
    components = document["components"]
    components["securitySchemes"] = {"bearer": {"type": "http", "scheme": "bearer"}}
    schemas = components["schemas"]
    del schemas["HTTPValidationError"], schemas["ValidationError"]
    schemas["Error"] = _ERROR
    document["paths"]["/events"]["post"]["requestBody"] = _events_body(schemas)
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            _add_access(method.upper(), path, operation)
            _add_errors(method.upper(), path, operation)
            _add_bytes(operation)
    return document


def _reference(model: str) -> _Json:
    return {"$ref": _REFERENCE.format(model=model)}


def _events_body(schemas: _Json) -> _Json:
    """Their names end in `Event`, since a result may have the same name as an event."""
    _, found = models_json_schema([(model, "validation") for model in EVENT_TYPES.values()])
    events = {f"{name}Event": one | {"title": f"{name}Event"} for name, one in found["$defs"].items()}
    schemas |= events | {"Event": {"oneOf": [_reference(name) for name in events]}}
    one_or_more = {"oneOf": [_reference("Event"), {"type": "array", "items": _reference("Event")}]}
    return {"required": True, "content": {"application/json": {"schema": one_or_more}}}


def _add_access(method: str, path: str, operation: _Json) -> None:
    if (method, path) in LIST_ROUTES:
        operation["security"] = [{"bearer": []}, {}]
    elif path not in OPEN_PATHS and path != _SIGNED:
        operation["security"] = [{"bearer": []}]


def _add_errors(method: str, path: str, operation: _Json) -> None:
    responses = operation["responses"]
    if "HTTPValidationError" in str(responses.get("422")):
        del responses["422"]
    has_body, uses_store = "requestBody" in operation, path not in OPEN_PATHS
    is_sent = {
        400: uses_store and (has_body or "parameters" in operation or path in ("/train", "/evaluate")),
        401: True,
        403: uses_store and path != _SIGNED,
        404: path in _MAY_NOT_FIND or (path.startswith("/keys") and method == "DELETE"),
        413: has_body,
        415: has_body and path not in pixel.PATHS,
        503: uses_store,
    }
    content = {"application/json": {"schema": _reference("Error")}}
    for status, meaning in _MEANINGS.items():
        if is_sent[status]:
            responses.setdefault(str(status), {"description": meaning, "content": content})


def _add_bytes(operation: _Json) -> None:
    """Generators drop an answer whose media type they do not know, unless it may be taken as bytes."""
    content = operation["responses"].get("200", {}).get("content", {})
    if content.keys() & {"application/x-ndjson", "image/gif"}:
        content["application/octet-stream"] = {"schema": {"type": "string", "format": "binary"}}
