"""The description of the API says what the server sends, in terms that client generators know."""

import json
import re

import jsonschema
import pytest

from schemas.events import EVENT_TYPES
from tests.support.command import BROWSER, Command, anonymous
from tests.support.events import BY_LABELS, did, publish, tagged

READABLE = {"application/json", "application/octet-stream", "text/plain"}
VALUES = {"id": "a", "other": "b", "reader": "r", "q": "a", "use": 1}
BODIES = {
    "/events": publish("c"),
    "/similar": {"item": {"labels": ["shared"]}},
    "/page": {"id": "a", "lists": [{"list": "similar"}]},
    "/preview": {"id": "a", "weights": {"labels": 1}},
    "/pixel": [{"reader": "r", "item": "a"}],
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    command = Command(tmp_path_factory.mktemp("site"))
    command.configure(BY_LABELS)
    with command.serve() as server:
        server.send(*tagged("a", "b"), did("r", "a"))
        yield server


@pytest.fixture(scope="module")
def document(server):
    return server.stranger.get("/openapi.json").raise_for_status().json()


def operations_in(document):
    return [(method, path, one) for path, own in document["paths"].items() for method, one in own.items()]


def check(document, content, value):
    jsonschema.validate(value, content["application/json"]["schema"] | {"components": document["components"]})


def test_a_generator_can_use_every_part(document):
    schemas, text = document["components"]["schemas"], json.dumps(document)
    assert set(re.findall(r'"\$ref": "(.*?)"', text)) == {f"#/components/schemas/{name}" for name in schemas}
    assert "$defs" not in text and "ValidationError" not in text
    names = [one["operationId"] for _, _, one in operations_in(document)]
    assert len(set(names)) == len(names)
    for _, path, operation in operations_in(document):
        for response in operation["responses"].values():
            assert "content" not in response or response["content"].keys() & READABLE, path
        assert ("422" in operation["responses"]) == path.startswith(("/events", "/webhooks/"))


def test_events_are_described(document):
    content = document["paths"]["/events"]["post"]["requestBody"]["content"]
    assert len(document["components"]["schemas"]["Event"]["oneOf"]) == len(EVENT_TYPES)
    check(document, content, publish("a"))
    check(document, content, [publish("a"), did("r", "a")])
    with pytest.raises(jsonschema.ValidationError):
        check(document, content, {"event": "publish"})


def test_the_pixel_takes_the_parameters_that_it_declares(server, document):
    declared = {one["name"] for one in document["paths"]["/pixel.gif"]["get"]["parameters"]}
    hit = {"reader": anonymous(1), "item": "a", "action": "rate", "value": 4, "source": "b", "via": "similar"}
    assert hit.keys() < declared
    server.stranger.get("/pixel.gif", params=hit, headers=BROWSER)
    server.idle()
    [action] = server.client.get("/reader", params={"id": hit.pop("reader")}).json()["actions"]
    assert hit.items() <= action.items()


def test_every_answer_is_declared(server, document):
    seen = set()
    for method, path, operation in operations_in(document):
        if path in ("/train", "/evaluate"):
            continue
        needed = {one["name"] for one in operation.get("parameters", ()) if one.get("required")}
        needed |= {"id"} if (method, path) == ("get", "/similar") else set()
        good = {
            "params": {name: VALUES[name] for name in needed & VALUES.keys()},
            "json": BODIES.get(path, {}),
        }
        for change in (
            {},
            {"params": {"limit": "x"}, "json": [1]},
            {"params": good["params"] | dict.fromkeys(needed & {"id"}, "never"), "json": {"id": "never"}},
            {"headers": {"Authorization": "Bearer wrong"}},
            {"headers": {"Content-Encoding": "gzip"}},
        ):
            reply = server.client.request(method, path.format(name="flow"), **good | change)
            seen.add(reply.status_code)
            assert str(reply.status_code) in operation["responses"], (method, path, reply.text)
            content = operation["responses"][str(reply.status_code)].get("content", {})
            assert not reply.content or reply.headers["content-type"].split(";")[0] in content, path
            if "application/json" in content:
                check(document, content, reply.json())
    assert seen == {200, 202, 204, 400, 401, 404, 415, 422}
