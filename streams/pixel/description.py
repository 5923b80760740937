"""The pixel in OpenAPI's terms. Its routes refuse no hit, so FastAPI cannot tell this from their code."""

_FIELDS = {
    "reader": ("string", "`anon-` and 32 hex digits, or any other id with its `signature`."),
    "item": ("string", "The item's id."),
    "action": ("string", "One of the actions in the settings. When left out, `view`."),
    "signature": ("string", "The HMAC-SHA256 of the reader's id, in hex."),
    "value": ("number", "For `rate`, from 1 to 5."),
    "session": ("string", "Names the visit."),
    "source": ("string", "The item whose list was clicked."),
    "via": ("string", "The kind of list that was clicked."),
    "event": ("string", "`feedback`, `tag` or `alias`. When left out, `feedback`."),
    "label": ("string", "For `tag`, the label that is voted on."),
    "vote": ("integer", "For `tag`: 1, -1, or 0 to withdraw a vote."),
    "was": ("string", "For `alias`, the anonymous id that the reader had."),
}
_SCHEMAS = {name: {"type": kind, "description": meaning} for name, (kind, meaning) in _FIELDS.items()}
_HIT = {"type": "object", "title": "Hit", "properties": _SCHEMAS, "required": ["reader"]}

IMAGE = {
    "parameters": [
        {"name": name, "in": "query", "required": name == "reader", "schema": schema}
        for name, schema in _SCHEMAS.items()
    ]
}
BEACON = {
    "requestBody": {"content": {"application/json": {"schema": {"type": "array", "items": _HIT}}}},
    "responses": {"413": {"description": "The body is past its limit. This answer has no body."}},
}
