"""Requests that are ambiguous, broken or never finished."""

import resource
import socket
import time
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection

import psutil
import pytest

from tests.servers.processes import wait_for
from tests.support.command import TOKEN, Command
from tests.support.events import BY_LABELS, as_bytes, did, erase, publish, tagged

FILES = 1_024
HALF_A_HEAD = b"GET /pixel.gif HTTP/1.1\r\nHost: localhost\r\n"
GET_SCRIPT = b"GET /seealso.js HTTP/1.1\r\nHost: localhost\r\n\r\n"
CHUNKED = b"POST /pixel HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n"
HALF_A_BODY = b"POST /pixel HTTP/1.1\r\nHost: localhost\r\nContent-Length: 5000\r\n\r\n["


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    command = Command(tmp_path_factory.mktemp("site"))
    command.configure(BY_LABELS)
    server = command.serve()
    server.command = ["sh", "-c", f'ulimit -n {FILES} && exec "$@"', "sh", *server.command]
    with server:
        server.send(*tagged(*"abcd"), did("r", "a"))
        yield server


@pytest.fixture
def connect(server):
    before = soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2 * FILES), hard))
    with ExitStack() as opened:

        def connect(data):
            connection = opened.enter_context(socket.create_connection(("127.0.0.1", server.port), 10))
            connection.sendall(data)
            return connection

        yield connect
    resource.setrlimit(resource.RLIMIT_NOFILE, before)


def post_head(length, path="/events"):
    head = f"Host: localhost\r\nAuthorization: Bearer {TOKEN}\r\nContent-Length: {length}"
    return f"POST {path} HTTP/1.1\r\n{head}\r\n\r\n".encode()


@pytest.mark.parametrize(
    ("method", "path", "name"),
    [
        ("GET", "/similar?id=a&id=b", "id"),
        ("GET", "/similar?id=a&exclude=b&exclude=c&limit=1&limit=2", "limit"),
        ("GET", "/feed?reader=r&reader=s", "reader"),
        ("GET", "/item?id=a&id=b", "id"),
        ("GET", "/report/flow?days=1&days=2", "days"),
        ("GET", "/rejected?limit=1&limit=2", "limit"),
        ("POST", "/events?source=x&source=y", "source"),
    ],
)
def test_a_repeated_parameter_is_refused_by_name(server, method, path, name):
    reply = server.client.request(method, path, json=publish("other"))
    assert reply.status_code == 400 and reply.json()["error"].startswith(f"{name}: ")


def test_a_list_parameter_may_be_repeated(server):
    assert server.similar("a", exclude=["b", "c"], label=["shared", "other"]) == ["d"]


def test_broken_requests_do_not_fill_the_log(server, connect):
    before = server.log.read_text()
    for path in (b"/pixel", b"/events"):
        chunked = b"POST %s HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\nno\r\n" % path
        for request in (b"nonsense\r\n\r\n", chunked):
            with suppress(ConnectionResetError):
                connect(request).recv(1_000)
    assert server.answers() and server.log.read_text() == before


def answers_on(connection):
    """All that comes until the server closes it."""
    received = b""
    with suppress(ConnectionResetError):
        while piece := connection.recv(65_536):
            received += piece
    return received


@pytest.mark.parametrize(
    "start",
    [b"GET /healthz?", HALF_A_HEAD + b"Cookie: ", CHUNKED + b"0\r\nTrailer: "],
    ids=["url", "header", "trailer"],
)
def test_an_endless_head_is_cut_off(connect, start):
    connection = connect(start)
    with pytest.raises(ConnectionError):
        for _ in range(1_000):
            connection.sendall(b"x" * 65_536)


def test_a_trailer_is_not_a_header(connect):
    body = b"2\r\n{}\r\n0\r\nContent-Encoding: gzip\r\n\r\n"
    assert connect(CHUNKED.replace(b"/pixel", b"/page") + body).recv(100).startswith(b"HTTP/1.1 400")


def test_pipelined_requests_are_answered_up_to_a_limit(server, connect):
    before, last = server.log.read_text(), HALF_A_HEAD + b"Connection: close\r\n\r\n"
    assert answers_on(connect(GET_SCRIPT * 20 + last)).count(b"HTTP/1.1 200") == 21
    assert answers_on(connect(GET_SCRIPT * 500 + last)).count(b"HTTP/1.1 200") < 500
    assert server.answers() and server.log.read_text() == before


def test_a_kept_alive_connection_is_closed_when_idle(connect):
    connection = connect(HALF_A_HEAD + b"\r\n")  # which times out before the limit for stalled ones
    assert answers_on(connection).startswith(b"HTTP/1.1 200")


def test_an_offer_of_another_protocol_loses_no_body(server):
    headers = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": "AAMAAABk"}
    for _ in range(2):
        assert server.client.post("/events", json=did("r", "b"), headers=headers).json()["accepted"] == 1


def test_an_answer_that_is_only_a_head_is_not_held_back(connect):
    assert connect(GET_SCRIPT.replace(b"GET", b"HEAD")).recv(100).startswith(b"HTTP/1.1 ")
    waiting = connect(post_head(2).replace(b"\r\n\r\n", b"\r\nExpect: 100-continue\r\n\r\n"))
    assert waiting.recv(100).startswith(b"HTTP/1.1 100")


def test_a_body_that_fastapi_reads_has_a_limit_too(connect):
    assert connect(post_head(2**30, "/preview")).recv(100).startswith(b"HTTP/1.1 413")


@pytest.fixture
def long_training(server, connect):
    """The connection of a `POST /train` whose trainer stands still."""
    connection = connect(post_head(0, "/train"))
    (trainer,) = wait_for(psutil.Process(server.process.pid).children, "the trainer")
    wait_for(lambda: "recsys_core.training" in trainer.cmdline(), "the trainer's program")
    trainer.suspend()
    yield connection
    trainer.kill()


@pytest.mark.slow
def test_a_stalled_request_is_closed_but_not_a_slow_upload_or_answer(server, connect, long_training):
    def is_open(connection):
        ends = (("127.0.0.1", server.port), connection.getsockname())
        return any((one.laddr, one.raddr) == ends for one in process.net_connections())

    process = psutil.Process(server.process.pid)
    with closing(HTTPConnection("127.0.0.1", server.port)) as kept_alive:
        kept_alive.request("GET", "/healthz")
        kept_alive.getresponse().read()
        kept_alive.sock.sendall(HALF_A_HEAD)
        dribbling = {
            "dribbled head": connect(HALF_A_HEAD),
            "dribbled body": connect(HALF_A_BODY),
            "dribbled body with the token": connect(post_head(5_000)),
            "dribbled body after a 401": connect(HALF_A_BODY.replace(b"/pixel", b"/events")),
            "dribbled second request": kept_alive.sock,
        }
        stalled = dribbling | {
            "silent": connect(b""),
            "half a head": connect(HALF_A_HEAD),
            # More than the kernel holds, in no more requests than may be pipelined.
            "answers never read": connect(GET_SCRIPT.replace(b"seealso.js", b"openapi.json") * 64),
        }
        event, piece, seconds = as_bytes(publish("slow")), b" " * 4_000, 28
        upload = connect(post_head(len(event) + seconds * len(piece)))
        for second in range(seconds):
            assert second != 10 or is_open(stalled["answers never read"])  # past the time for an idle one
            time.sleep(1)
            upload.sendall(piece)
            for connection in dribbling.values():
                with suppress(ConnectionError):
                    connection.send(b"x")
        assert [name for name, connection in stalled.items() if is_open(connection)] == []
    upload.sendall(event)
    assert upload.recv(100).startswith(b"HTTP/1.1 202") and is_open(long_training)


def test_more_stalled_requests_than_descriptors_stop_nothing(server, connect):
    event = as_bytes(erase("r"))
    upload, logged = connect(post_head(len(event))), server.log.stat().st_size
    for number in range(1_100):
        connect((HALF_A_HEAD, HALF_A_BODY, b"")[number % 3])
    assert connect(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n").recv(100).startswith(b"HTTP/1.1 200")
    assert psutil.Process(server.process.pid).num_fds() < FILES - 256
    upload.sendall(event)
    assert upload.recv(100).startswith(b"HTTP/1.1 202")
    assert server.idle()["readers"] == 0 and server.log.stat().st_size < logged + 1_000
